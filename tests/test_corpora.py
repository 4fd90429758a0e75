"""Windows, batches and the vocabulary."""

import random

from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from hf_mhnmt.corpora.examples import contested_positions
from hf_mhnmt.corpora.records import Pair
from hf_mhnmt.corpora.sampler import TokenBatchSampler
from hf_mhnmt.corpora.windows import Window, document_windows, with_distractors


@given(st.integers(1, 8), st.integers(0, 4))
def test_a_window_holds_the_sentences_just_before_it(length, size):
    document = [Pair(f"s{index}", f"t{index}") for index in range(length)]
    windows = list(document_windows(document, size))
    assert [(window.source, window.target) for window in windows] == document
    for index, window in enumerate(windows):
        assert window.context == [pair for other, pair in enumerate(document) if index - size <= other < index]


def test_distractors_fill_free_slots_and_only_interjections_follow_the_true_context():
    contexts = [Pair(f"Oh {n}" if n % 2 else f"A longer sentence, number {n}", "t") for n in range(200)]
    filled = list(with_distractors((Window("s", "t", [pair]) for pair in contexts), 3, random.Random(0)))
    assert {len(window.context) for window in filled} == {1, 2, 3}
    assert any(window.context[:2] == [pair, ("s", "t")] for window in filled for pair in contexts)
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


def test_a_trained_vocabulary_spells_any_text_and_loads_with_the_auto_class(smoke_transformer):
    tokenizer, text = AutoTokenizer.from_pretrained(smoke_transformer), "Łódź, 山田 and ½ a 🎂 {name}"
    encoded = tokenizer(text)
    assert set(encoded) == {"input_ids", "attention_mask"}
    assert encoded["input_ids"][-1] == tokenizer.eos_token_id
    assert tokenizer.decode(encoded["input_ids"], skip_special_tokens=True) == text
