"""`pipeline("translation")` on a tiny model that knows the example corpus by heart."""

import pytest
import torch
from families import original
from hypothesis import given
from hypothesis import strategies as st
from tiny import multihop
from transformers import AutoModelForSeq2SeqLM, GenerationConfig, pipeline

from hf_mhnmt import InputError, TransformerForConditionalGeneration
from hf_mhnmt.decoding.decoder import TunedDecoder
from hf_mhnmt.portable.pipeline_base import SentencePipeline
from hf_mhnmt.portable.sentence_decoder import Hypothesis
from hf_mhnmt.portable.vocabulary import MAX_SENTENCE_TOKENS
from hf_mhnmt.translation import default_models

LAMP, LAMPE = "I bought a lamp.", "Ich habe eine Lampe gekauft."
ROOF, DACH = "The roof is green.", "Das Dach ist grün."


@pytest.fixture(scope="module")
def pipe(smoke_transformer):
    return pipeline("translation", model=str(smoke_transformer))


def text_of(result):
    return result[0]["translation_text"]


def echo(decoder, examples, advance):
    """Stands in for the search: the translation is the source."""
    return [[Hypothesis(decoder.codec.decode(example["input_ids"]), [], False)] for example in examples]


def test_result_shapes_of_version_4(pipe):
    assert pipe(LAMP) == [{"translation_text": LAMPE}]
    assert pipe([LAMP, ROOF]) == [{"translation_text": LAMPE}, {"translation_text": DACH}]
    assert list(pipe(text for text in (LAMP, ROOF))) == [[{"translation_text": LAMPE}], [{"translation_text": DACH}]]

    best, second = pipe(f"{LAMP} {ROOF}", num_return_sequences=2)
    assert best["translation_text"] == f"{LAMPE} {DACH}" != second["translation_text"]
    assert [len(result) for result in pipe([LAMP, ""], num_return_sequences=3)] == [3, 3]

    (result,) = pipe(LAMP, return_tensors=True)
    assert list(result) == ["translation_token_ids"]
    assert pipe.tokenizer.decode(result["translation_token_ids"], skip_special_tokens=True) == LAMPE


def test_arguments_of_version_4(pipe):
    options = {"truncation": True, "clean_up_tokenization_spaces": True, "return_text": True, "batch_size": 1}
    assert text_of(pipe(LAMP, src_lang="en", tgt_lang="de", max_length=400, num_beams=1, **options)) == LAMPE
    assert text_of(pipe(LAMP, stop_sequence="habe", num_beams=1)) == "Ich habe"
    short = text_of(pipe(LAMP, generation_config=GenerationConfig(max_new_tokens=2, num_beams=1)))
    assert LAMPE.startswith(short) and 0 < len(short) < len(LAMPE)
    with pytest.raises(ValueError, match="num_bemas"):
        pipe(LAMP, num_bemas=2)


def test_options_given_at_the_start_are_defaults(smoke_transformer):
    pipe = pipeline("translation_en_to_de", model=str(smoke_transformer), num_return_sequences=2)
    assert len(pipe(LAMP)) == 2
    assert len(pipe(LAMP, num_return_sequences=1)) == 1


def test_a_string_is_a_document_that_keeps_its_layout(pipe):
    layout = "\n  {0}  {1}\r\n\r\n\t- {1}\n12345\n* * *\n{0}"
    assert text_of(pipe(layout.format(LAMP, ROOF))) == layout.format(LAMPE, DACH)


def test_documents_that_are_already_split(pipe):
    assert pipe.translate_documents([[LAMP, "", f"{ROOF} {LAMP}"], [], [ROOF]]) == [
        [LAMPE, "", f"{DACH} {LAMPE}"],
        [],
        [DACH],
    ]
    with pytest.raises(TypeError, match="list of sentences"):
        pipe.translate_documents([LAMP])
    with pytest.raises(TypeError, match="Item 2 is of type bytes"):
        pipe([LAMP, b"The roof is green."])


@pytest.mark.parametrize("missing", [None, float("nan")])
def test_a_missing_value_stays_missing(pipe, missing):
    assert [each["translation_text"] for each in pipe([LAMP, missing, ROOF])] == [LAMPE, None, DACH]
    assert list(pipe(iter([missing]))) == [[{"translation_text": None}]]
    assert pipe.translate_documents([[missing, LAMP]]) == [[None, LAMPE]]
    ranked = pipe([missing, LAMP], num_return_sequences=2)
    assert ranked[0] == [{"translation_text": None}] * 2 and len(ranked[1]) == 2


def test_empty_input_gives_empty_output(pipe):
    assert pipe([]) == pipe.translate_documents([]) == []
    assert [text_of(pipe(text)) for text in ("", " \n", "42")] == ["", " \n", "42"]


@given(
    st.lists(st.sampled_from([LAMP, "Łódź", "and", "42", "?", "- ", " ", "\n", "\r\n\r\n", "\t"]), max_size=30).map(
        " ".join
    )
)
def test_with_a_model_that_echoes_only_white_space_can_change(pipe, text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TunedDecoder, "__call__", echo)
        assert "".join(text_of(pipe(text)).split()) == "".join(text.split())


def test_an_over_long_sentence_is_split_and_not_truncated(pipe, monkeypatch):
    lengths = []

    def measuring_echo(decoder, examples, advance):
        lengths.extend(len(example["input_ids"]) for example in examples)
        return echo(decoder, examples, advance)

    monkeypatch.setattr(TunedDecoder, "__call__", measuring_echo)
    text = " ".join(f"word{number}" for number in range(600))
    assert text_of(pipe(text)) == text
    assert pipe.translate_documents([[text]], split_sentences=False) == [[text]]
    assert max(lengths) <= MAX_SENTENCE_TOKENS + 1


def test_a_cut_or_empty_translation_is_reported(pipe, caplog):
    pipe(LAMP, max_new_tokens=2)
    assert "reached the length limit" in caplog.text
    assert text_of(pipe(LAMP, forced_bos_token_id=pipe.tokenizer.eos_token_id, num_beams=1)) == LAMP
    assert "the source was kept" in caplog.text


def test_the_base_pipeline_copies_empty_sentences(smoke_transformer):
    base = pipeline("translation", model=str(smoke_transformer), pipeline_class=SentencePipeline)
    assert base.translate_documents([["", LAMP, " "]]) == [["", LAMPE, " "]]


def test_neither_the_batch_size_nor_other_documents_change_a_translation(tokenizer):
    pipe = pipeline("translation", model=multihop(vocab_size=len(tokenizer)), tokenizer=tokenizer, num_beams=2)
    documents = [[LAMP, "It is red.", "Yes."], [ROOF, "No."]]
    together = pipe.translate_documents(documents)
    assert together == [pipe.translate_documents([document], batch_size=1)[0] for document in documents]


@pytest.mark.parametrize(("family", "imported"), [("bart", True), ("pegasus", False)])
def test_any_seq2seq_model_gives_what_its_own_generate_gives(family, imported, tokenizer):
    model = original(family, vocab_size=len(tokenizer), pad_token_id=0, eos_token_id=1, decoder_start_token_id=0)
    expected = model.generate(**tokenizer(LAMP, return_tensors="pt"), num_beams=4, max_new_tokens=8)[0]
    pipe = pipeline("translation_en_to_de", model=model.train(), tokenizer=tokenizer)
    assert isinstance(pipe.model, TransformerForConditionalGeneration) == imported
    assert torch.equal(pipe(LAMP, max_new_tokens=8, return_tensors=True)[0]["translation_token_ids"], expected)
    assert model.training


@pytest.mark.parametrize("precision", ["fp32", "bf16", "int8"])
def test_precisions_leave_the_users_model_alone(smoke_transformer, pipe, precision):
    model = AutoModelForSeq2SeqLM.from_pretrained(smoke_transformer)
    converted = pipeline("translation", model=model, tokenizer=pipe.tokenizer, precision=precision, device="cpu")
    assert text_of(converted(LAMP)) == LAMPE
    assert (converted.model is model) == (precision != "bf16")
    assert model.dtype == torch.float32 and type(model.lm_head) is torch.nn.Linear


def test_a_direction_that_the_model_lacks_fails_at_once(smoke_transformer):
    with pytest.raises(InputError, match="target language is de, not fr"):
        pipeline("translation_en_to_fr", model=str(smoke_transformer))


def test_a_saved_pipeline_loads_without_remote_code(pipe, tmp_path):
    pipe.save_pretrained(tmp_path)
    assert text_of(pipeline("translation", model=str(tmp_path))(LAMP)) == LAMPE


@pytest.mark.parametrize(
    ("available", "target", "chosen"),
    [
        ("opus|t5", "ro", "Helsinki-NLP/opus-mt-en-ro"),
        ("t5", "ro", "google-t5/t5-base"),
        ("t5", "fi", None),
        ("", "ro", None),
    ],
)
def test_fallback_for_a_pair_with_no_bundled_model(available, target, chosen, monkeypatch, caplog):
    monkeypatch.setattr(default_models, "_is_available", lambda name: ("opus" if "opus" in name else "t5") in available)
    if chosen is None:
        with pytest.raises(InputError, match=f"no bundled model for en-{target}.*--model"):
            default_models.default_model("en", target)
    else:
        assert default_models.default_model("en", target) == chosen
        assert f"Using {chosen}" in caplog.text and ("without context" in caplog.text) == ("opus" in chosen)


@pytest.mark.parametrize("name", ["text", "html", "markdown"])
def test_a_lone_surrogate_is_copied(pipe, name):
    assert text_of(pipe(f"{LAMP}\n\n\ud83d", format=name)) == f"{LAMPE}\n\n\ud83d"
    assert text_of(pipe("The roof\udc80 is green.", format=name)).count("\udc80") == 1
