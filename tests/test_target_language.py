"""A model is told the target language in its own way, or refused. It never writes another one in silence."""

from dataclasses import replace

import pytest
from families import family_tokenizer, original
from stand_in import decoder_of, scripted_pipeline
from tiny import CORPUS
from transformers import AutoConfig, FSMTConfig, MarianConfig, T5Config, pipeline

from hf_mhnmt import InputError, import_model, prepare_dataset, set_direction
from hf_mhnmt.backbones.codec import Codec
from hf_mhnmt.cli import main
from hf_mhnmt.languages import standard_tag
from hf_mhnmt.portable.sentence_decoder import Hypothesis, SentenceDecoder

TEXT = "The train was late today."
OPUS_CODES = ["cmn", "cmn_Hans", "cmn_Hant", "yue", "pob", "por", "nno", "nob", "fra", "srp_Cyrl", "zsm_Latn"]
MADLAD_TAGS = ["<2de>", "<2fr>", "<2fr_CA>", "<2no>", "<2zh>", "<2zh_Hant>", "<2translate>"]


@pytest.fixture
def make(example_sentences, tmp_path):
    return lambda kind, tags=(), **options: family_tokenizer(kind, example_sentences, tmp_path, tags, **options)


@pytest.fixture
def opus(make):
    return make("marian", [f">>{code}<<" for code in OPUS_CODES], source_lang="eng")


def saved(family, tokenizer, folder):
    original(family, vocab_size=len(tokenizer)).save_pretrained(folder / "model")
    tokenizer.save_pretrained(folder / "model")
    return str(folder / "model")


def test_each_code_finds_its_marian_tag(opus):
    expected = {"zh": "cmn_Hans", "zh-CN": "cmn_Hans", "zh-TW": "cmn_Hant", "zh-Hant": "cmn_Hant", "yue": "yue"}
    expected |= {"pt": "por", "pt-PT": "por", "pt-BR": "pob", "pt_br": "pob", "no": "nob", "nb": "nob", "nn": "nno"}
    expected |= {"fr-CA": "fra", ">>fra<<": "fra", "sr": "srp_Cyrl", "ms": "zsm_Latn"}
    found = {asked: Codec(MarianConfig(), opus, "en", asked).prefix for asked in expected}
    assert found == {asked: f">>{code}<< " for asked, code in expected.items()}
    for lacking in ("de", "sr-Latn"):
        with pytest.raises(InputError, match=f"no target language '{lacking}'. It knows: cmn, "):
            Codec(MarianConfig(), opus, "en", lacking)


def test_a_marian_with_two_vocabularies_gets_its_tag(make, tmp_path):
    tokenizer = make("marian-multi", separate_vocabs=True, target_vocab_file=str(tmp_path / "pieces.json"))
    assert Codec(MarianConfig(), tokenizer, "en", "fr").prefix == ">>fra<< "


@pytest.mark.parametrize("prefix", [">>fr<<", ">>fr<< ", ">>fra<< "])
@pytest.mark.parametrize("target", [None, "fr"])
def test_a_tag_as_the_prefix(opus, prefix, target):
    codec = Codec(MarianConfig(), opus, None, target, prefix)
    assert codec.encode_sources([TEXT]) == [opus(">>fra<< " + TEXT)["input_ids"]]
    assert standard_tag(codec.tgt_lang) == "fr"


@pytest.mark.parametrize("task", ["translation", "translation_en_to_zh"])
def test_a_tag_that_starts_a_text_holds_for_all_its_sentences(opus, task):
    class NamingTheTag(SentenceDecoder):
        def __call__(self, examples, advance):
            tags = [
                [token for token in opus.convert_ids_to_tokens(each["input_ids"]) if ">>" in token] for each in examples
            ]
            return [[Hypothesis(f"Le {''.join(found).strip('<>')} est ici.", [], False)] for found in tags]

    pipe = pipeline(task, model=original("marian", vocab_size=len(opus)), tokenizer=opus)
    pipe.translator = replace(pipe.translator, decoder_class=NamingTheTag)
    results = pipe([f">>fr<< {TEXT} {TEXT}", f">>por<<{TEXT}"])
    assert [each["translation_text"] for each in results] == ["Le fra est ici. Le fra est ici.", "Le por est ici."]
    assert pipe([None, "", f">>fr<< {TEXT}"]) == [{"translation_text": text} for text in (None, "", "Le fra est ici.")]
    assert pipe([TEXT, f">>fra<< {TEXT}"], tgt_lang="no")[0]["translation_text"] == "Le nob est ici."


def test_a_tag_that_is_not_the_target_or_not_the_models_is_refused(opus):
    with pytest.raises(InputError, match="tag asks for fra, but the target language is pt"):
        Codec(MarianConfig(), opus, "en", "pt", ">>fra<< ")
    with pytest.raises(InputError, match="no target language 'deu'"):
        Codec(MarianConfig(), opus, prefix=">>deu<< ")


def test_a_marian_pair_in_three_letters(make, tmp_path):
    tokenizer = make("marian", source_lang="zho", target_lang="deu")
    assert Codec(MarianConfig(), tokenizer, None, "de").src_lang == "zh"
    assert Codec(MarianConfig(), tokenizer, "yue", None, ">>de<<").prefix == ""
    for direction in (("zh", "fr"), ("fr", "de"), ("zh", None, ">>fr<<")):
        with pytest.raises(InputError, match=r"not fr|asks for fr"):
            Codec(MarianConfig(), tokenizer, *direction)
    assert main(["convert", saved("marian", tokenizer, tmp_path), "-o", str(tmp_path / "ours")]) == 0
    config = AutoConfig.from_pretrained(tmp_path / "ours")
    assert (config.source_lang, config.target_lang) == ("zh", "de")


@pytest.mark.parametrize("group", ["roa", "mul", "ROMANCE"])
def test_a_group_is_any_source_but_no_target(make, group):
    assert Codec(MarianConfig(), make("marian", source_lang=group), "fr", "de").src_lang == "fr"
    with pytest.raises(InputError, match="--prefix"):
        Codec(MarianConfig(), make("marian", target_lang=group), "en", "fr")


def test_the_pair_of_an_fsmt_model(tokenizer):
    with pytest.raises(InputError, match="target language is de, not fr"):
        Codec(FSMTConfig(langs=["en", "de"]), tokenizer, "en", "fr")


def test_madlad(make, tmp_path):
    tokenizer = make("t5", MADLAD_TAGS)
    pipe = pipeline("translation", model=saved("t5", tokenizer, tmp_path))
    for asked, tag in {"de": "<2de>", "fr": "<2fr>", "fr-CA": "<2fr_CA>", "nb": "<2no>", "zh-TW": "<2zh_Hant>"}.items():
        (ids,) = decoder_of(pipe, tgt_lang=asked).codec.encode_sources([TEXT])
        assert ids == tokenizer(f"{tag} {TEXT}")["input_ids"] and tokenizer.convert_tokens_to_ids(tag) in ids
    for target, message in ((None, "needs a target language"), ("es", "no target language 'es'")):
        with pytest.raises(InputError, match=message):
            pipe(TEXT, tgt_lang=target)
    set_direction(pipe.model, pipe.tokenizer, "en", "fr")
    assert decoder_of(pipe).codec.prefix == "<2fr> "


def test_a_t5_without_tasks_needs_a_prefix(make, tmp_path, capsys):
    folder, source = saved("mt5", make("t5"), tmp_path), tmp_path / "a.txt"
    source.write_text(TEXT)
    command = ["translate", str(source), "--to", "es", "--model", folder, "--beams", "1"]
    assert main(command) == 2 and "--prefix" in capsys.readouterr().err
    assert main([*command, "--prefix", ""]) == 0
    pipe = pipeline("translation_en_to_es", model=folder, prefix="translate English to Spanish: ")
    assert decoder_of(pipe).codec.prefix == "translate English to Spanish: "


def test_a_t5_without_tasks_can_be_given_a_direction_to_learn(tokenizer):
    model = import_model(original("mt5"))
    assert len(prepare_dataset(CORPUS / "validation.en-de.jsonl", model, tokenizer, tgt_lang="de"))
    set_direction(model, tokenizer, "en", "es")
    assert Codec(model.config, tokenizer, "en", "es").prefix == ""


def test_a_stored_prefix_serves_only_its_own_language(tokenizer):
    german, french = "translate English to German: ", "translate English to French: "
    assert Codec(T5Config(prefix=german), tokenizer, "en", "de").prefix == german
    with pytest.raises(InputError, match="how to ask it for fr"):
        Codec(T5Config(prefix=german), tokenizer, "en", "fr")
    tasks = {"summarization": {"prefix": "summarize: "}, "translation_en_to_fr": {"prefix": french}}
    for stored in (german, "summarize: "):
        assert Codec(T5Config(prefix=stored, task_specific_params=tasks), tokenizer, "en", "fr").prefix == french


@pytest.mark.parametrize(
    ("target", "word"), [("de", "große"), ("de-AT", "große"), ("de-CH", "grosse"), ("de_LI", "grosse")]
)
def test_swiss_spelling_leaves_literals_and_names(tokenizer, target, word):
    pipe = scripted_pipeline(tokenizer, lambda text: "Herr Weiß hat die große Datei ZXA gelesen.")
    (result,) = pipe("Mr Weiß has read the big file `maß.txt`.", tgt_lang=target)
    assert result["translation_text"] == f"Herr Weiß hat die {word} Datei `maß.txt` gelesen."


def test_standard_tags():
    expected = {"deu_Latn": "de", "de_ch": "de-CH", "pob": "pt-BR", "cmn_Hant": "zh-Hant", "fr_XX": "fr"}
    assert {code: standard_tag(code) for code in expected} == expected
