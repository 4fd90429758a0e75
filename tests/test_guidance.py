"""Context without training: the mix against the original models' own logits, and the search on a scripted model."""

from types import SimpleNamespace

import pytest
import torch
from families import family_tokenizer, original
from stand_in import decoder_of
from tiny import LIGHT, batch, multihop
from transformers import pipeline

from hf_mhnmt import MultiHopConfig
from hf_mhnmt.portable import guidance
from hf_mhnmt.portable.pipeline_base import SentencePipeline
from hf_mhnmt.portable.sentence_decoder import SentenceDecoder
from hf_mhnmt.portable.two_pass import context_inputs

EARLIER, SOURCE, TARGET = ("I bought a lamp.", "Ich habe eine Lampe gekauft."), "It is red.", "Sie ist rot."


def naive_score(base, alone, joined, labels, weight, head, end):
    """`joined` has a row for each word token. The end token and what follows it are the model's own business."""
    total = alone[end, labels[end]]
    for position in range(head, end):
        together = joined[position - head].index_fill(0, torch.tensor(labels[end]), -torch.inf).log_softmax(0)
        mixed = base[position] + weight * (together - alone[position]).clamp(-guidance.MOST_GAIN, guidance.MOST_GAIN)
        mixed[labels[end]] = -torch.inf
        total = total + mixed.log_softmax(0)[labels[position]]
    return float(total)


@pytest.mark.parametrize(
    ("family", "kind"), [("t5", "t5"), ("marian", "marian"), ("m2m100", "nllb"), ("mbart", "mbart"), ("pegasus", "t5")]
)
@torch.no_grad()
def test_the_score_is_the_mix_of_the_original_models_two_readings(family, kind, example_sentences, tmp_path):
    tokenizer = family_tokenizer(kind, example_sentences, tmp_path)
    ids = {"pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id}
    model = original(family, vocab_size=len(tokenizer), **ids)
    decoder = decoder_of(pipeline("translation_en_to_de", model=model, tokenizer=tokenizer, prefix="", guidance=3))
    codec = decoder.codec

    def reading(source, target):
        (inputs,), (labels,) = codec.encode_sources([source]), codec.encode_targets([target])
        return model(input_ids=torch.tensor([inputs]), labels=torch.tensor([labels])).logits[0].log_softmax(1), labels

    alone, labels = reading(SOURCE, TARGET)
    joined, joined_labels = reading(f"{EARLIER[0]} {SOURCE}", f"{EARLIER[1]} {TARGET}")
    head, end = int(kind == "nllb"), labels.index(tokenizer.eos_token_id)
    expected = naive_score(alone, alone, joined[len(joined_labels) - len(labels) + head :], labels, 3, head, end)

    example = codec.source_inputs([SOURCE])[0] | context_inputs(decoder, SOURCE, TARGET, [EARLIER])
    (scored,) = guidance.score(decoder, [example], [labels])
    assert scored.score == pytest.approx(expected, abs=1e-2) and abs(scored.score - scored.alone) > 0.05


@pytest.mark.parametrize("options", [{}, {"source_hops": False, "draft_attention": False}])
@torch.no_grad()
def test_trained_context_weights_take_the_place_of_the_reading_alone(options, tokenizer):
    model = multihop(**LIGHT, **options, vocab_size=len(tokenizer), guidance=2)
    tuned = decoder_of(pipeline("translation_en_to_de", model=model, tokenizer=tokenizer))
    example = tuned.codec.source_inputs([SOURCE])[0] | context_inputs(tuned, SOURCE, TARGET, [EARLIER])
    labels, before = example["draft_ids"], example["joined_labels"][:-1]
    rows = [
        example | {"labels": labels},
        {"input_ids": example["input_ids"], "labels": labels},
        {"input_ids": example["joined_ids"], "labels": before + labels},
    ]
    base, alone, joined = (model(**batch([row])).logits[0].log_softmax(1) for row in rows)
    expected = naive_score(base, alone, joined[len(before) :], labels, 2, 0, len(labels) - 1)
    for decoder in (tuned, SentenceDecoder(model, tuned.codec, guidance=2)):
        assert guidance.score(decoder, [example], [labels])[0].score == pytest.approx(expected, abs=1e-2)


WORDS = ["</s>", "der", "die", "Arzt", "Ärztin", "kommt", "heute", "morgen", "nicht", "bald"]


class Scripted:
    """Each reading gives the next word's logits by the word before it. Others are far behind."""

    guidance, margin, has_hops = 1.0, guidance.MARGIN, False
    codec = SimpleNamespace(
        label_ends=(0, 1),
        decode=lambda ids: " ".join(WORDS[id_] for id_ in ids if id_),
        encode_targets=lambda texts: [[*map(WORDS.index, text.split()), 0] for text in texts],
    )
    alone = {  # noqa: RUF012
        None: {"der": 0, "die": -1.5},
        "der": {"Arzt": 0},
        "die": {"Arzt": 0, "Ärztin": -1.5},
        **{word: {"kommt": 0} for word in ("Arzt", "Ärztin")},
        "kommt": {"heute": 0, "morgen": -3, "nicht": -1, "bald": -5},
        "nicht": {"heute": 0},
        **{word: {"</s>": 0} for word in ("heute", "morgen", "bald")},
    }

    def __init__(self, joined):
        self.joined = self.alone | joined

    def read(self, rows):
        for row in rows:
            table = self.joined if "skip" in row else self.alone
            before = [None, *(WORDS[id_] for id_ in row["labels"][row.get("skip", 0) : -1])]
            yield torch.tensor([[table[last].get(word, -30.0) for word in WORDS] for last in before]).log_softmax(1)

    def finish(self, rows):
        finished = [list(row["start_ids"]) for row in rows]
        for ids in finished:
            while ids[-1]:
                choices = self.alone[WORDS[ids[-1]]]
                ids.append(WORDS.index(max(choices, key=choices.get)))
        return finished


@pytest.mark.parametrize(
    ("joined", "expected"),
    [
        ({}, "der Arzt kommt heute"),
        ({None: {"der": -9, "die": 0}, "die": {"Arzt": -9, "Ärztin": 0}}, "die Ärztin kommt heute"),
        ({"kommt": {"heute": -9, "morgen": 0}}, "der Arzt kommt morgen"),
        ({"kommt": {"heute": -0.2, "morgen": 0}}, "der Arzt kommt heute"),
        ({"kommt": {"heute": -9, "nicht": 0}}, "der Arzt kommt heute"),
        ({"kommt": {"heute": -3, "</s>": 0}}, "der Arzt kommt heute"),
        ({"kommt": {"heute": -9, "bald": 0}}, "der Arzt kommt heute"),
    ],
    ids=[
        "no dispute",
        "an article and then its noun",
        "a word",
        "a close call",
        "an added word",
        "an early end",
        "a word that the sentence alone rules out",
    ],
)
def test_a_draft_changes_only_where_context_clearly_replaces_words(joined, expected):
    decoder, example = Scripted(joined), {"draft_ids": [1, 3, 5, 6, 0], "joined_ids": [1], "joined_labels": [5, 0]}
    settled = [best.labels for found in guidance.revise(decoder, [example]) for best in found.values()]
    assert list(map(decoder.codec.decode, settled)) == [expected]


def test_a_change_keeps_the_capital_at_the_start():
    assert guidance._replaces_a_few_words("Jede Angst zählt.", "Irgendeine Angst zählt.")
    assert not guidance._replaces_a_few_words("Jede Angst zählt.", "irgendeine Angst zählt.")


@pytest.mark.parametrize(("margin", "word"), [(1, "morgen"), (2, "heute")])
def test_a_model_may_ask_for_a_wider_margin(margin, word, tokenizer):
    model = multihop(**LIGHT, vocab_size=len(tokenizer), guidance=1, guidance_margin=margin)
    decoder = Scripted({"kommt": {"heute": -1.5, "morgen": 0}})
    decoder.margin = decoder_of(pipeline("translation_en_to_de", model=model, tokenizer=tokenizer)).margin
    example = {"draft_ids": [1, 3, 5, 6, 0], "joined_ids": [1], "joined_labels": [5, 0]}
    (best,) = [best.labels for found in guidance.revise(decoder, [example]) for best in found.values()]
    assert decoder.codec.decode(best) == f"der Arzt kommt {word}"


@pytest.mark.parametrize(("family", "is_on"), [("t5", True), ("marian", False), ("pegasus", False)])
def test_it_is_on_by_default_for_the_family_that_was_measured(family, is_on, tokenizer):
    pipe = pipeline("translation", model=original(family, vocab_size=len(tokenizer)), tokenizer=tokenizer)
    assert decoder_of(pipe).revises == is_on
    assert decoder_of(pipe, guidance=1).revises and not decoder_of(pipe, guidance=0).revises


def test_a_stored_list_of_revisable_tokens_becomes_guidance():
    config = MultiHopConfig.from_dict(MultiHopConfig().to_dict() | {"revisable_tokens": ["er", "▁sie"]})
    assert (config.guidance, config.revisable_tokens) == (guidance.WEIGHT, None)


def test_plain_t5_follows_context_alike_in_the_package_and_in_a_checkpoints_own_pipeline():
    documents = [
        ["This bottle is nearly empty.", "I'll refill it."],
        ["This carpet is covered in crumbs.", "I'll clean it later."],
    ]
    ours = pipeline("translation_en_to_de", model="google-t5/t5-small", precision="fp32")
    carried = SentencePipeline(ours.model, ours.tokenizer, "translation_en_to_de")
    in_context = ours.translate_documents(documents)
    assert in_context == carried.translate_documents(documents) != ours.translate_documents(documents, context=False)
    assert [second.split()[2] for _, second in in_context] == ["sie", "ihn"]
    assert len(ours(" ".join(documents[0]), num_return_sequences=3)) == 3


@pytest.mark.parametrize(
    ("draft", "new", "is_allowed"),
    [
        ("Es ist alt.", "Er ist alt.", True),
        ("Wir saßen an der Bank.", "Wir saßen am Ufer.", True),
        ("Ich sage, dass Unternehmertum zählt.", "Ich sage, dass es zählt.", False),
        ("Ich versuche, es zu richten.", "Ich versuche ihn zu richten.", False),
        ("Es ist sehr alt.", "Es ist alt.", False),
        ("Es ist alt.", "Es ist sehr alt.", False),
    ],
)
def test_context_replaces_words_and_neither_adds_nor_drops_any(draft, new, is_allowed):
    assert guidance._replaces_a_few_words(draft, new) == is_allowed
