"""Readers, windows, batches and the vocabulary."""

import gzip
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import examples
from transformers import AutoTokenizer

from hf_mhnmt import InputError
from hf_mhnmt.corpora.collator import DocumentCollator
from hf_mhnmt.corpora.examples import contested_positions
from hf_mhnmt.corpora.readers import Corpus, Pair
from hf_mhnmt.corpora.sampler import TokenBatchSampler
from hf_mhnmt.corpora.windows import Window, document_windows, with_distractors

sentences = (
    st.text(st.characters(codec="utf-8", exclude_characters="\r\n\0\ufeff"), min_size=1).map(str.strip).filter(bool)
)
corpora = st.lists(st.lists(st.builds(Pair, sentences, sentences), min_size=1, max_size=3), min_size=1, max_size=3)
savings = st.tuples(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]), st.booleans())


def save(path, lines, saving=("utf-8", "\n", False)):
    encoding, ending, zipped = saving
    data = ending.join(lines).encode(encoding)
    path.write_bytes(gzip.compress(data) if zipped else data)
    return path


def record(source="a", target="b", **fields):
    return json.dumps({"translation": {"en": source, "de": target}, **fields}, ensure_ascii=False)


@given(corpora, savings)
def test_json_lines_round_trip(tmp_path_factory, documents, saving):
    lines = [record(*pair, doc_id=index) for index, document in enumerate(documents) for pair in document]
    path = save(tmp_path_factory.mktemp("corpus") / "data.jsonl", lines, saving)
    assert list(Corpus(path, "en", "de").documents()) == documents


@given(corpora, savings, savings)
def test_aligned_files_round_trip(tmp_path_factory, documents, source_saving, target_saving):
    folder = tmp_path_factory.mktemp("corpus")
    rows = [row for document in documents for row in (*document, ("", ""))]
    source = save(folder / "text.en", [row[0] for row in rows], source_saving)
    target = save(folder / "text.de", [row[1] for row in rows[:-1]], target_saving)
    assert list(Corpus(source, "en", "de", target).documents()) == documents


def test_rows_without_an_id_are_separate_documents(tmp_path):
    assert len(list(Corpus(save(tmp_path / "data.jsonl", [record()] * 3), "en", "de").documents())) == 3


def test_unequal_files_are_refused_with_both_names_and_counts(tmp_path):
    source, target = save(tmp_path / "a.en", list("abc")), save(tmp_path / "a.de", list("ab"))
    with pytest.raises(InputError, match=r"a.en has 3 lines, but .*a.de has 2"):
        Corpus(source, "en", "de", target).check()


def test_pairs_with_an_empty_side_are_skipped_and_reported(tmp_path, caplog):
    corpus = Corpus(save(tmp_path / "data.jsonl", [record(), record(target=None), record(source=" ")]), "en", "de")
    corpus.check()
    assert "2 pairs with an empty side, the first on line 2" in caplog.text
    assert list(corpus.documents()) == [[("a", "b")]]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "is empty"),
        ([record(), "{broken"], "line 2: expected a JSON object"),
        ([record(), '{"translation": {"en": "a", "fr": "b"}}'], 'line 2: there is no "de", only en, fr'),
        ([record(target=7)], 'line 1: "de" must be a string'),
        (['{"source": "a", "correct": "b", "incorrect": []}'], 'line 1: "incorrect" has no translations'),
        (['{"source": "a", "correct": "b", "incorrect": "c"}'], "must be a list of strings"),
    ],
)
def test_bad_records_name_their_line(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        Corpus(save(tmp_path / "data.jsonl", lines), "en", "de").check()


def test_bad_bytes_name_their_line(tmp_path):
    path = save(tmp_path / "data.jsonl", [record(), record(target="Tür")], ("cp1252", "\n", False))
    with pytest.raises(InputError, match=r"data.jsonl, line 2: this is not utf-8"):
        Corpus(path, "en", "de").check()


@given(st.integers(1, 8), st.integers(0, 4))
def test_a_window_holds_the_sentences_just_before_it(length, size):
    document = [Pair(f"s{index}", f"t{index}") for index in range(length)]
    windows = document_windows(document, size)
    assert [(window.source, window.target) for window in windows] == document
    for index, window in enumerate(windows):
        assert window.context == [pair for other, pair in enumerate(document) if index - size <= other < index]


def test_distractors_fill_free_slots_and_only_interjections_follow_the_true_context():
    contexts = [Pair(f"Oh {n}" if n % 2 else f"A longer sentence, number {n}", "t") for n in range(200)]
    filled = list(with_distractors((Window("s", "t", [pair]) for pair in contexts), 3, random.Random(0)))
    assert {len(window.context) for window in filled} == {1, 2, 3}
    for true, window in zip(contexts, filled, strict=True):
        assert all(pair.source.startswith("Oh") for pair in window.context[window.context.index(true) + 1 :])


def test_contested_positions():
    assert contested_positions([5, 6, 7, 1], [[5, 8, 7, 1], [5, 9, 9, 7, 1]]) == {1}
    assert contested_positions([5, 6, 1], [[5, 6, 7, 1]]) == {2}


@given(st.lists(st.integers(1, 50), min_size=1, max_size=80), st.integers(1, 200), st.integers(0, 3))
def test_token_batches_cover_every_example_once_within_the_budget(lengths, budget, epoch):
    sampler = TokenBatchSampler(lengths, budget, seed=0)
    sampler.set_epoch(epoch)
    batches = list(sampler)
    assert len(batches) == len(sampler)
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= budget for batch in batches)


def test_context_dropout_removes_the_draft_and_the_context_together():
    batch = DocumentCollator(0, context_dropout=0.5)(examples(context_sizes=[2] * 40))
    kept = batch["draft_mask"].any(-1)
    assert 10 < kept.sum() < 30
    assert all(batch[f"{side}_context_mask"].flatten(1).any(-1).equal(kept) for side in ("source", "target"))


def test_a_trained_vocabulary_spells_any_text_and_loads_with_the_auto_class(smoke_transformer):
    tokenizer, text = AutoTokenizer.from_pretrained(smoke_transformer), "Łódź, 山田 and ½ a 🎂 {name}"
    encoded = tokenizer(text)
    assert set(encoded) == {"input_ids", "attention_mask"}
    assert encoded["input_ids"][-1] == tokenizer.eos_token_id
    assert tokenizer.decode(encoded["input_ids"], skip_special_tokens=True) == text
