"""Each family names the direction in its own way. The pipeline must do what that family's documentation does."""

import pytest
from families import family_tokenizer, original
from stand_in import decoder_of
from transformers import AutoTokenizer, T5Config, pipeline

from hf_mhnmt import InputError
from hf_mhnmt.backbones.codec import Codec
from hf_mhnmt.cli import main
from hf_mhnmt.languages import base_language, find_language

TEXT = "The train was late today."

# tokenizer: (model family, its codes for French and German, how generate() is told the target)
MULTILINGUAL = {
    "m2m100": ("m2m100", "fr", "__de__", "forced_bos_token_id"),
    "nllb": ("m2m100", "fra_Latn", "deu_Latn", "forced_bos_token_id"),
    "mbart50": ("mbart", "fr_XX", "de_DE", "forced_bos_token_id"),
    "mbart": ("mbart", "fr_XX", "de_DE", "decoder_start_token_id"),
}


def converted(model, tokenizer, folder):
    model.save_pretrained(folder / "theirs")
    tokenizer.save_pretrained(folder / "theirs")
    assert main(["convert", str(folder / "theirs"), "-o", str(folder / "ours")]) == 0
    assert type(AutoTokenizer.from_pretrained(folder / "ours")) is type(tokenizer)
    return str(folder / "ours")


def token_ids(pipe, **options):
    return pipe(TEXT, return_tensors=True, max_new_tokens=8, num_beams=2, **options)[0][
        "translation_token_ids"
    ].tolist()


@pytest.mark.parametrize("kind", MULTILINGUAL)
def test_language_tokens(kind, example_sentences, tmp_path):
    family, french, german, option = MULTILINGUAL[kind]
    tokenizer = family_tokenizer(kind, example_sentences, tmp_path)
    model = original(family, vocab_size=len(tokenizer) + 120, decoder_start_token_id=2)
    folder = converted(model, tokenizer, tmp_path)

    pipe = pipeline("translation", model=folder, src_lang="fr", tgt_lang="de")
    english = pipe.tokenizer.src_lang
    tokenizer.src_lang = french
    inputs, target = tokenizer(TEXT, return_tensors="pt"), tokenizer.convert_tokens_to_ids(german)
    assert target != tokenizer.unk_token_id
    assert decoder_of(pipe).codec.encode_sources([TEXT]) == inputs["input_ids"].tolist()
    assert token_ids(pipe) == model.generate(**inputs, max_new_tokens=8, num_beams=2, **{option: target})[0].tolist()
    assert german not in pipe(TEXT, max_new_tokens=8)[0]["translation_text"]
    assert pipe.tokenizer.src_lang == english

    with pytest.raises(InputError, match=f"no target language 'tlh'. It knows: .*{french}"):
        pipe(TEXT, tgt_lang="tlh")
    with pytest.raises(InputError, match="needs a target language"):
        pipeline("translation", model=folder)(TEXT)


@pytest.mark.parametrize(("kind", "tag"), [("marian", ""), ("marian-multi", ">>deu<< ")])
def test_marian_tags(kind, tag, example_sentences, tmp_path):
    tokenizer = family_tokenizer(kind, example_sentences, tmp_path)
    model = original("marian", vocab_size=len(tokenizer))
    pipe = pipeline("translation_en_to_de", model=converted(model, tokenizer, tmp_path))
    inputs = tokenizer(tag + TEXT, return_tensors="pt")
    assert decoder_of(pipe).codec.encode_sources([TEXT]) == inputs["input_ids"].tolist()
    assert token_ids(pipe) == model.generate(**inputs, max_new_tokens=8, num_beams=2)[0].tolist()
    with pytest.raises(InputError, match="target language"):
        pipe(TEXT, tgt_lang="es")


def test_t5_prefixes(tokenizer):
    tasks = {f"translation_en_to_{code}": {"prefix": f"to {code}: "} for code in ("de", "fr")}
    config = T5Config(task_specific_params={"summarization": {"prefix": "summarize: "}} | tasks)
    assert Codec(config, tokenizer, None, "fr").prefix == "to fr: "
    assert Codec(config, tokenizer, "eng", "de-AT").prefix == "to de: "
    assert Codec(config, tokenizer).prefix == "to de: "
    assert Codec(config, tokenizer, "en", "es", prefix="to es: ").prefix == "to es: "
    with pytest.raises(InputError, match="translates en to de, en to fr, not en to es"):
        Codec(config, tokenizer, "en", "es")


@pytest.mark.parametrize(
    ("asked", "found"),
    [("zh", "zho_Hans"), ("zh-TW", "zho_Hant"), ("ar", "arb_Arab"), ("DE", "de_DE"), ("en", "en_XX"), ("fi", None)],
)
def test_find_language(asked, found):
    assert find_language(asked, ["zho_Hant", "zho_Hans", "arb_Latn", "arb_Arab", "de_DE", "en_XX"]) == found


@pytest.mark.parametrize("code", ["german", "", "../de", "xx"])
def test_what_is_no_language_code_is_refused(code):
    with pytest.raises(InputError, match="not a language code"):
        base_language(code)
