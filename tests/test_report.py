"""The report: the attention and gates that it records, the words that it gives them to, and the page."""

import json
import os
import shutil
import subprocess

import pytest
import torch
from families import family_tokenizer, original
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html
from tiny import LIGHT, T5_LIKE, multihop, transformer

from hf_mhnmt.backbones.codec import Codec
from hf_mhnmt.decoding.precision import with_precision
from hf_mhnmt.models.multihop.hops import ContextGate
from hf_mhnmt.portable.sentence_decoder import reads_context
from hf_mhnmt.translation.report import SentenceRecord, Versions, page, report_page
from hf_mhnmt.translation.report.attention import read_context
from hf_mhnmt.translation.report.words import token_words

MODES = ["multihop", "concat", "hierarchical"]
EXAMPLE = {
    "input_ids": [5, 6, 1],
    "labels": [7, 8, 9, 1],
    "draft_ids": [7, 8, 9, 9, 9, 1],
    "source_context_ids": [[5, 1], [6, 7, 8, 9, 1], [9, 8, 1]],
    "target_context_ids": [[4, 5, 6, 1], [7, 1], [8, 9, 10, 11, 12, 13, 1]],
}
LAMP = ["Ich", "kaufte", "eine", "Lampe"]
STORY = [
    SentenceRecord("a.txt", 1, Versions("I bought a lamp.", "Ich kaufte eine Lampe.", "Ich kaufte eine Lampe.")),
    SentenceRecord("a.txt", 3, Versions("It is bright.", "Es ist hell.", "Sie ist hell."), warnings=["Look here."]),
]


def report(folder, model, tokenizer, documents=(STORY,), context=True):
    revises = context and reads_context(model.config)
    content = report_page(model, Codec(model.config, tokenizer, "en", "de"), documents, revises)
    (folder / "out.html").write_bytes(content)
    return html.fromstring((folder / "out.html").read_text(encoding="utf-8"))


def in_browser(path):
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={path.parent / 'profile'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags, "--virtual-time-budget=2000", "--dump-dom", path.as_uri()]
    return html.fromstring(subprocess.run(command, capture_output=True, check=True, timeout=120).stdout)


def texts(tree, path):
    return [element.text_content() for element in tree.xpath(path)]


@pytest.mark.parametrize("direction", ["left_to_right", "right_to_left"])
@pytest.mark.parametrize("mode", MODES)
def test_hops_with_no_query_spread_evenly_over_the_right_sentence(mode, direction):
    model = multihop(context_mode=mode, direction=direction, share_hops=False)
    for name, parameter in model.context_parameters().items():
        if "q_proj" in name:
            parameter.data.zero_()
    encoder, decoder = read_context(model, EXAMPLE)
    for reading, side, queries in ((encoder, "source", 3), (decoder, "target", 4)):
        lengths = list(map(len, EXAMPLE[f"{side}_context_ids"]))
        expected = torch.zeros(queries, 3, max(lengths))
        shares = reading.earlier.sum(-1, keepdim=True)
        assert torch.allclose(shares.sum(1), torch.ones(queries, 1))
        for k, length in enumerate(lengths):
            expected[:, k, :length] = {
                "multihop": shares[:, k],
                "concat": length / sum(lengths),
                "hierarchical": 1 / 3,
            }[mode] / length
        assert torch.allclose(reading.earlier, expected, atol=1e-6)
    assert encoder.draft is None and torch.allclose(decoder.draft, torch.full((4, 6), 1 / 6))


@pytest.mark.parametrize("mode", MODES)
def test_a_weight_stands_at_the_token_that_its_key_was_made_from(mode):
    """In a first layer a key depends on one token, so changing it leaves the others' ratios alone."""
    model = multihop(**T5_LIKE, **LIGHT, context_mode=mode, encoder_layers=1, decoder_layers=1)
    first = EXAMPLE | {"source_context_ids": [[5, 6, 7, 8, 1]], "target_context_ids": [[5, 6, 7, 8, 1]]}
    second = EXAMPLE | {"source_context_ids": [[5, 6, 30, 8, 1]], "target_context_ids": [[5, 6, 30, 8, 1]]}
    for layer in (*model.model.encoder.layers, *model.model.decoder.layers):
        layer.self_attn.head_dim = 16  # one head, or the mean would mix the ratios
    for stack in (model.model.encoder, model.model.decoder):
        stack.positions.add_to_bias = lambda bias, distance: bias
    for before, after in zip(read_context(model, first), read_context(model, second), strict=True):
        ratios = (after.earlier / before.earlier)[0, 0, :4]
        assert torch.isclose(ratios, ratios[0], rtol=1e-4).tolist() == [True, True, False, True]


@pytest.mark.parametrize("direction", ["left_to_right", "right_to_left"])
def test_a_hop_that_changes_nothing_has_no_share(direction):
    model = multihop(**LIGHT, share_hops=False, direction=direction)
    for layer in model.model.decoder.layers:
        layer.context.hops[0].scale.weight.data.zero_()  # the hop to the nearest sentence
    shares = read_context(model, EXAMPLE)[1].earlier.sum(-1)
    assert (shares[:, :2] > 0.01).all() and (shares[:, 2] < 1e-6).all()


def test_gates_are_given_by_layer():
    model = multihop()
    gates = [module for module in model.modules() if isinstance(module, ContextGate)]
    for gate, logit in zip(gates, (-2.0, -1.0, 1.0, 2.0), strict=True):
        gate.proj.register_forward_hook(lambda module, inputs, output, logit=logit: torch.full_like(output, logit))
    encoder, decoder = read_context(model, EXAMPLE)
    assert torch.allclose(encoder.gates, torch.tensor([[-2.0, -1.0]] * 3).sigmoid())
    assert torch.allclose(decoder.gates, torch.tensor([[1.0, 2.0]] * 4).sigmoid())


def test_the_model_is_left_as_it_was_even_after_a_failure():
    model = multihop(dropout=0.5).train()
    model.model.encoder.eval()

    def state():
        modules = [(module.training, len(module._forward_hooks)) for module in model.modules()]
        return model.config._attn_implementation, modules

    before = state()
    assert torch.equal(read_context(model, EXAMPLE)[1].earlier, read_context(model, EXAMPLE)[1].earlier)
    with pytest.raises(IndexError):
        read_context(model, EXAMPLE | {"input_ids": [999]})
    assert state() == before and before[0] == "sdpa"


@pytest.mark.parametrize("kind", [None, "marian"])
def test_tokens_find_their_words_through_prefix_masks_and_capitals(kind, tokenizer, example_sentences, tmp_path):
    tokenizer = family_tokenizer(kind, example_sentences, tmp_path) if kind else tokenizer
    ids = tokenizer("the task: the lamp is at X now.")["input_ids"]
    membership = token_words(tokenizer, ids, "THE LAMP is at www.b.org/7 now.", prefix="the task: ")
    pieces = [tokenizer.decode(torch.tensor(ids)[column.bool()]).strip() for column in membership.T]
    assert pieces[:4] + pieces[5:] == ["the", "lamp", "is", "at", "now", ""] and membership[:, 4].any()


@pytest.mark.parametrize(
    ("options", "precision"),
    [
        *(({"context_mode": mode}, "bf16") for mode in MODES),
        (T5_LIKE | LIGHT, "int8"),
        ({"source_hops": False, "draft_attention": False}, "fp32"),
    ],
)
def test_the_page_of_a_context_model(options, precision, tokenizer, tmp_path):
    tree = report(tmp_path, with_precision(multihop(vocab_size=len(tokenizer), **options), precision), tokenizer)
    assert texts(tree, "//thead//th") == ["Line", "Source", "Draft", "Final", "Confidence", "Attended to", "Gate"]
    assert (texts(tree, "//del"), texts(tree, "//td[@class='final']//ins")) == (["Es"], ["Sie"])
    assert texts(tree, "//*[@class='warning']") == ["Look here."]
    links, gates = json.loads(tree.xpath("//ins/@data-read")[0])
    strongest = [LAMP[word] for distance, word, _ in links if distance == 1][:3]
    assert texts(tree, "//td[@class='attended']//bdi") == strongest != []
    assert len(gates) == 2 and 0 < float(texts(tree, "//td[@class='gate']")[1]) < 1


@pytest.mark.parametrize(
    ("build", "options", "titles"),
    [
        (transformer, {}, ["Translation"]),
        (lambda **size: original("pegasus", **size), {}, ["Translation"]),
        (multihop, {"context": False}, ["Translation"]),
        (lambda **size: multihop(window=0, **size), {}, ["Draft", "Final"]),
        (lambda **size: multihop(context_gate=False, target_hops=False, **size), {}, ["Draft", "Final", "Attended to"]),
    ],
)
def test_only_the_columns_that_the_model_has(build, options, titles, tokenizer, tmp_path):
    tree = report(tmp_path, build(vocab_size=len(tokenizer)), tokenizer, **options)
    assert texts(tree, "//thead//th[not(@class='confidence')]") == ["Line", "Source", *titles]
    assert [len(row) for row in tree.xpath("//tbody/tr")] == [3 + len(titles)] * 2


def test_context_stays_within_a_document_and_the_model(tokenizer, tmp_path):
    model = multihop(vocab_size=len(tokenizer), max_position_embeddings=64)
    long = SentenceRecord("b.txt", 1, Versions("a b " * 50, "c", "d"))
    tree = report(tmp_path, model, tokenizer, [STORY[:1], [], STORY[1:], [long, long]])
    assert texts(tree, "//h2") == ["a.txt", "b.txt"] and len(tree.xpath("//tbody")) == 3
    assert not tree.xpath("//bdi") and len(tree.xpath("//tbody/tr")) == 4
    assert "no sentence" in report(tmp_path, model, tokenizer, []).text_content()


def test_a_copied_sentence_is_no_context(context_model, tokenizer, tmp_path):
    copied = SentenceRecord("a.txt", 2, Versions("Привет", "Привет", "Привет"), warnings=["Kept."])
    without = report(tmp_path, context_model, tokenizer).xpath("//@data-read")
    tree = report(tmp_path, context_model, tokenizer, [[STORY[0], copied, STORY[1]]])
    assert tree.xpath("//@data-read") == without != [] and texts(tree, "//tbody//th") == ["1", "2", "3"]


def test_past_the_limits_changes_and_warnings_are_kept(tokenizer, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MOST_ROWS", 4)
    monkeypatch.setattr(page, "MOST_INSPECTED", 1)
    records = [STORY[0]._replace(line=line) for line in range(1, 9)]
    records += [STORY[1]._replace(line=9, warnings=()), STORY[0]._replace(line=10, warnings=["Late."])]
    tree = report(tmp_path, multihop(vocab_size=len(tokenizer)), tokenizer, [records])
    assert texts(tree, "//tbody//th") == ["1", "2", "9", "10"] and texts(tree, "//tr[.//bdi]/th") == ["9"]
    assert "Only 4 of 10 sentences" in tree.text_content() and "shown for 1 sentences" in tree.text_content()


@pytest.fixture(scope="module")
def context_model(tokenizer):
    return multihop(vocab_size=len(tokenizer))


PIECES = [
    "<script>",
    "</td>",
    "&amp;",
    '"',
    "'",
    "$style",
    "<!--",
    " ",
    "a",
    "灯",
    "😀",
    "ß",
    "<img src=x onerror=f()>",
]


@settings(max_examples=20)
@given(
    st.booleans(),
    st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join).map(str.strip), min_size=5, max_size=5),
)
def test_text_stays_text(context_model, tokenizer, tmp_path_factory, context, given_texts):
    file, warning, *versions = given_texts
    record = SentenceRecord(file, 1, Versions(*versions), Versions(*versions[::-1]), [warning])
    tree = report(tmp_path_factory.getbasetemp(), context_model, tokenizer, [[record, record]], context=context)
    assert texts(tree, "//*[@class='text']") == (versions if context else versions[::2]) * 2
    assert texts(tree, "//h2 | //*[@class='warning']") == [file, warning, warning]
    assert len(tree.xpath("//script")) == 1 and not tree.xpath("//img | //comment() | //*[@src or @href]")


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_a_browser_lights_the_words_that_the_focused_one_read(context_model, tokenizer, tmp_path):
    links, _ = json.loads(report(tmp_path, context_model, tokenizer).xpath("//ins/@data-read")[0])
    path = tmp_path / "out.html"
    path.write_bytes(path.read_bytes().replace(b"<ins tabindex", b"<ins autofocus tabindex"))
    tree = in_browser(path)
    words = LAMP
    assert set(texts(tree, "//*[@id='s0-0']//*[@class='lit']")) == {words[word] for back, word, _ in links if back}
    assert "Gate by layer" in texts(tree, "//*[@id='tip']")[0]


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_a_browser_puts_the_least_confident_of_all_files_first_and_back_again(tokenizer, tmp_path):
    scores = {"a.txt": [0.9, 0.2], "b.txt": [0.5, 0.1]}
    documents = [[STORY[0]._replace(file=file, confidence=each) for each in own] for file, own in scores.items()]
    report(tmp_path, transformer(), tokenizer, documents)
    path = tmp_path / "out.html"
    clicks = """<script>const box = document.getElementById("order"); box.click();
        document.title = [...document.querySelectorAll("td.confidence")].map((cell) => cell.innerText); box.click();
    </script></body>"""
    path.write_text(path.read_text("utf-8").replace("Content-Security-Policy", "").replace("</body>", clicks), "utf-8")
    tree = in_browser(path)
    assert texts(tree, "//title") == ["0.10,0.20,0.50,0.90"]
    in_files = [texts(section, ".//td[contains(@class, 'confidence')]") for section in tree.xpath("//section")]
    assert in_files == [["0.90", "0.20"], ["0.50", "0.10"]]


def test_a_page_that_is_full_keeps_the_least_confident(tokenizer, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MOST_ROWS", 2)
    document = [STORY[0]._replace(confidence=each) for each in (0.3, 0.9, 0.2, 0.1)]
    tree = report(tmp_path, transformer(), tokenizer, [document])
    assert texts(tree, "//td[@class='confidence low']") == ["0.20", "0.10"]
