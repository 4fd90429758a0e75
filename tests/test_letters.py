"""Letters that the vocabulary lacks: the repair of output, and the tokens that training adds."""

import copy
import math

import pytest
import torch
from families import family_tokenizer, original
from hypothesis import given
from hypothesis import strategies as st
from tiny import transformer
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer, PreTrainedConfig

from hf_mhnmt.backbones.codec import Codec
from hf_mhnmt.backbones.letters.extension import add_missing_letters
from hf_mhnmt.backbones.loading import load_into_stack
from hf_mhnmt.portable.batching import pad_batch
from hf_mhnmt.portable.sentence_decoder import SentenceDecoder
from hf_mhnmt.prose.letter_repair import LetterRepair
from hf_mhnmt.prose.spelling import UNKNOWN, Spelling, shipped_spelling
from hf_mhnmt.prose.tables.spelling_tables import TABLES

T5 = "google-t5/t5-small"
POLISH = [("A small boat.", "Mała łódź."), ("The snake sleeps.", "Wąż śpi."), ("Five geese.", "Pięć gęsi.")]


@pytest.fixture(scope="module")
def t5_tokenizer():
    return AutoTokenizer.from_pretrained(T5)


@pytest.fixture(scope="module")
def t5():
    return load_into_stack(T5)[0]


def codec_for(tokenizer, language):
    return Codec(PreTrainedConfig(), tokenizer, "en", language)


def round_trip(codec, text):
    return codec.decode(codec.encode_targets([text])[0])


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Öffnen Sie die Tür, sagte die Ärztin aus Österreich nach der Übung."),
        ("de", "„Ähnliche Äpfel“ – Ägyptens Ölpreis und die Öko-Änderung."),
        ("de-AT", "ÄNDERUNG DER ÖFFNUNGSZEITEN"),
        ("fr", "Ça va ? À Noël, ma sœur naïve mange du maïs et des œufs."),
        ("fr", "Être égoïste. Œuvre de l'héroïne d'Israël. Il dit \"Ça suffit\"."),
        ("ro", "Știu. Țara mea e mare. Școala e aici."),
        ("es", "¿Dónde está el niño? Aquí, con su música."),
        ("nl", "Ze zijn geïnteresseerd in België."),
    ],
)
def test_lost_letters_come_back(t5_tokenizer, language, text):
    codec = codec_for(t5_tokenizer, language)
    assert t5_tokenizer.unk_token_id in codec.encode_targets([text])[0]
    assert round_trip(codec, text) == text


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Es kostet ¥300 ± 2, gut😀", "Es kostet \ufffd300 \ufffd 2, gut\ufffd"),
        ("fr", "Voir § 4 et 日本.", "Voir \ufffd 4 et \ufffd."),
        ("pl", "Mała", "Ma\ufffda"),
        ("not a code", "Öl", "\ufffdl"),
        (None, "Öl", "\ufffdl"),
    ],
)
def test_what_cannot_be_told_is_marked_and_read_back_as_it_was_written(t5_tokenizer, language, text, expected):
    codec = codec_for(t5_tokenizer, language)
    assert round_trip(codec, text) == expected
    assert codec.encode_targets([expected]) == codec.encode_targets([text])


def test_a_ligature_is_joined_in_words_but_not_in_names(t5_tokenizer, tokenizer):
    typed = "Oeuvre de ma soeur : un oeil, le coefficient, la moelle, Joe et Mme Leboeuf."
    joined = "Œuvre de ma sœur : un œil, le coefficient, la moelle, Joe et Mme Leboeuf."
    assert round_trip(codec_for(t5_tokenizer, "fr"), typed) == joined
    assert round_trip(codec_for(t5_tokenizer, "de"), typed) == typed
    assert round_trip(codec_for(tokenizer, "fr"), typed) == typed  # it could have written the ligature


def test_no_table_is_read_until_it_is_needed(t5_tokenizer):
    shipped_spelling.cache_clear()
    for language in ("de", "fr"):
        round_trip(codec_for(t5_tokenizer, language), "Die Tür est fermée.")
    assert shipped_spelling.cache_info().misses == 0
    assert sum(path.stat().st_size for path in TABLES.iterdir()) < 500_000


@given(st.text(alphabet=f'{UNKNOWN}aeflrİß .\n"é1', max_size=20))
def test_only_the_marks_change(text):
    repaired = LetterRepair("de", lambda runs: [run for run in runs if run in ("Ä", "Ö")])(text)
    assert all(new == old or (old == UNKNOWN and new in "ÄÖ") for old, new in zip(text, repaired, strict=True))


def test_the_model_is_a_distribution_and_learns_from_its_text():
    spelling = Spelling.from_bytes(Spelling.learn(["kåta tøka kåka tøta"] * 25).to_bytes())
    for start in (" ", " k", " kå", " tøk", "zz"):
        total = sum(spelling._next(start + character, len(start)) for character in spelling.followers[""])
        assert math.isclose(total, 1)
    assert spelling.chance("k", "å", "kata") > 10 * spelling.chance("k", "ø", "kata")
    assert spelling.chance("t", "ø", "kata") > 10 * spelling.chance("t", "å", "kata")


@pytest.mark.parametrize("kind", ["marian", "m2m100", "nllb", "mbart"])
def test_each_family_is_repaired_with_the_letters_that_it_lacks(kind, example_sentences, tmp_path):
    plain = [sentence.encode("ascii", "ignore").decode() for sentence in example_sentences]
    codec = codec_for(family_tokenizer(kind, plain, tmp_path), "de")
    text = "Die Ärztin öffnet die große Tür."
    assert round_trip(codec, text) == text
    assert codec.decode(codec.encode_targets(["Die Tür ."])[0], clean_up_spaces=True) == "Die Tür."


def test_what_t5_really_writes(t5, t5_tokenizer):
    def translate(language, sentence):
        codec = Codec(AutoConfig.from_pretrained(T5), t5_tokenizer, "en", language)
        return SentenceDecoder(t5, codec, num_beams=1).draft([sentence])[sentence]

    assert translate("de", "Austria is a beautiful country.").startswith("Österreich ")
    assert {"sœur", "cœur."} <= set(translate("fr", "My sister has a big heart.").split())


def test_a_fine_tuned_checkpoint_writes_a_language_that_has_no_table(t5, tmp_path):
    model, tokenizer = copy.deepcopy(t5).requires_grad_(True), AutoTokenizer.from_pretrained(T5)
    codec = Codec(model.config, tokenizer, "en", "pl", prefix="to Polish: ")
    untouched = "Ein Haus <extra_id_3> ist schön."
    before = codec.encode_targets([untouched])
    assert add_missing_letters(model, codec, POLISH) == "ąćęłśźż"
    assert codec.encode_targets([untouched]) == before

    sources, targets = zip(*POLISH, strict=True)
    rows = zip(codec.encode_sources(sources), codec.encode_targets(targets), strict=True)
    batch = pad_batch([{"input_ids": source, "labels": target} for source, target in rows], 0)
    model.requires_grad_(False).model.decoder.layers[-2:].requires_grad_(True)  # for speed
    optimiser = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], lr=1e-2)
    encoded = model.encode(batch["input_ids"], batch["attention_mask"])
    for _ in range(12):
        optimiser.zero_grad()
        model(**batch, encoder_outputs=encoded).loss.backward()
        optimiser.step()
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)

    model, tokenizer = AutoModelForSeq2SeqLM.from_pretrained(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    written = model.generate(batch["input_ids"], attention_mask=batch["attention_mask"], num_beams=1, max_new_tokens=12)
    assert tokenizer.batch_decode(written, skip_special_tokens=True) == list(targets)
    assert tokenizer(list(targets))["input_ids"] == codec.encode_targets(targets)


def test_new_rows_predict_their_letters_before_any_training(t5):
    model, tokenizer = copy.deepcopy(t5).requires_grad_(True), AutoTokenizer.from_pretrained(T5)
    codec = Codec(model.config, tokenizer, "en", "de")
    pairs = [("Austria is small.", "Österreich ist klein."), ("Doctors help.", "Ärzte helfen.")]
    assert add_missing_letters(model, codec, pairs) == "ÄÖ"
    decoder = SentenceDecoder(model, codec, num_beams=1)
    found = decoder(codec.source_inputs(["Austria is beautiful.", "Doctors work a lot."]))
    without_repair = [tokenizer.decode(best.ids, skip_special_tokens=True) for (best,) in found]
    assert [text.split()[0] for text in without_repair] == ["Österreich", "Ärzte"]
    assert codec.decode(tokenizer.convert_tokens_to_ids(["▁", "<unk>", "l"])) == "Öl"


@pytest.mark.parametrize("kind", ["nllb", "mbart"])
@pytest.mark.parametrize("options", [{}, {"tie_word_embeddings": False, "output_bias": True}])
def test_other_vocabularies_grow_and_keep_their_ids(kind, options, example_sentences, tmp_path):
    tokenizer = family_tokenizer(kind, example_sentences, tmp_path)
    before = tokenizer.get_vocab()
    model = transformer(vocab_size=len(tokenizer), **options).train()
    probe = {"input_ids": torch.tensor([[5, 6, 7]]), "decoder_input_ids": torch.tensor([[0, 8]])}
    logits = model(**probe).logits
    assert {"ł", "ź"} <= set(add_missing_letters(model, codec_for(tokenizer, "de"), POLISH))
    assert model.training
    model.save_pretrained(tmp_path / "saved")
    tokenizer.save_pretrained(tmp_path / "saved")

    model, tokenizer = (auto.from_pretrained(tmp_path / "saved") for auto in (AutoModelForSeq2SeqLM, AutoTokenizer))
    assert before.items() < tokenizer.get_vocab().items() and model.config.vocab_size == len(tokenizer)
    assert torch.allclose(model(**probe).logits[..., : len(before)], logits, atol=1e-5)
    assert tokenizer.decode(tokenizer("Mała łódź.")["input_ids"], skip_special_tokens=True) == "Mała łódź."


def test_nothing_is_added_when_frozen_or_rare_or_impossible(t5_tokenizer, example_sentences, tmp_path, caplog):
    model, codec = transformer(), codec_for(t5_tokenizer, "pl")
    assert add_missing_letters(model, codec, [*POLISH, *[("Yes.", "Tak.")] * 20_000]) == ""
    assert add_missing_letters(model, codec, []) == ""
    assert add_missing_letters(model.requires_grad_(False), codec, POLISH) == ""
    assert len(t5_tokenizer) == 32100 and not caplog.text
    marian = codec_for(family_tokenizer("marian", example_sentences, tmp_path), "de")
    assert add_missing_letters(original("marian"), marian, POLISH) == ""
    assert "ł" in caplog.text and "cannot be extended" in caplog.text
