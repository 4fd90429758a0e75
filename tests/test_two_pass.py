"""The draft and revision loop, with a scripted decoder that records what it is shown."""

from types import SimpleNamespace

from hf_mhnmt import MultiHopConfig
from hf_mhnmt.portable.sentence_decoder import Hypothesis
from hf_mhnmt.portable.two_pass import Observer, two_passes


class ScriptedDecoder:
    """Text stands for its own ids. A draft is the source in capitals, and `revise` writes the revision."""

    def __init__(self, revise=lambda example: example["draft_ids"], **options):
        self.model = SimpleNamespace(config=MultiHopConfig(**options))
        self.codec = SimpleNamespace(
            source_inputs=lambda texts: [{"input_ids": ids} for ids in texts], encode_sources=list, encode_targets=list
        )
        self.revises, self.guidance, self.window = True, 0, self.model.config.window
        self.revise = revise
        self.rounds = []

    def __call__(self, examples, advance):
        self.rounds.append(examples)
        texts = [
            self.revise(example) if "draft_ids" in example else example["input_ids"].upper() for example in examples
        ]
        return [[Hypothesis(text, [], unfinished=text.endswith("..."))] for text in texts]


def translate(decoder, documents, context=True):
    return [
        [found.final[0].text for found in document] for document in two_passes(decoder, documents, context, Observer())
    ]


def test_each_sentence_sees_its_draft_and_the_drafts_before_it_in_its_own_document():
    decoder = ScriptedDecoder(window=2)
    assert translate(decoder, [list("abcd"), [], list("ef")]) == [list("ABCD"), [], list("EF")]
    shown = [["".join(value) for value in example.values()] for example in decoder.rounds[1]]
    assert shown == [
        ["a", "A", "", ""],
        ["b", "B", "a", "A"],
        ["c", "C", "ab", "AB"],
        ["d", "D", "bc", "BC"],
        ["e", "E", "", ""],
        ["f", "F", "e", "E"],
    ]


def test_without_context_there_is_one_pass():
    decoder = ScriptedDecoder(lambda example: "revised")
    assert translate(decoder, [list("ab")], context=False) == [list("AB")]
    assert len(decoder.rounds) == 1


def test_further_rounds_redo_only_the_sentences_whose_context_changed():
    def revise(example):
        source, context = example["input_ids"], example["target_context_ids"]
        return {"noun": "OTHER", "it": f"refers to {context}"}.get(source, source.upper())

    document = ["noun", "it", "x", "y", "z"]
    assert translate(ScriptedDecoder(revise, window=1), [document])[0][:2] == ["OTHER", "refers to ['NOUN']"]
    decoder = ScriptedDecoder(revise, window=1, revision_rounds=9)
    assert translate(decoder, [document])[0][:2] == ["OTHER", "refers to ['OTHER']"]
    assert [[example["input_ids"] for example in found] for found in decoder.rounds[2:]] == [["it", "x"], ["x"]]


def test_an_empty_or_runaway_revision_leaves_the_draft():
    decoder = ScriptedDecoder(lambda example: {"a": "", "b": "and on and on..."}[example["input_ids"]])
    assert translate(decoder, [list("ab")]) == [list("AB")]
