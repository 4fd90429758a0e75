"""GraphSeq2Seq against its equations, and what follows from them. The contract suite has the rest."""

import naive_graph
import pytest
import torch
from graphs import graph, random_tree, with_trees
from tiny import batch, examples, logits, same, without

from hf_mhnmt.models.graph.configuration_graph import GraphSeq2SeqConfig
from hf_mhnmt.models.graph.graph_state import neighbour_lists
from hf_mhnmt.models.graph.relations import SELF, SUBWORD

ROWS = with_trees(examples(with_context=False))
WORDS = list(range(5, 14))
TREE = random_tree(len(WORDS))


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


@pytest.fixture(params=["weighted", "plain"])
def sums(request):
    return {"neighbour_sum": request.param}


def steps(model, words, edges):
    """The graph states of one sentence."""
    encoder, mask = model.model.encoder, torch.ones(1, len(words), dtype=torch.bool)
    return encoder.graph(encoder.embed_tokens(torch.tensor([words])), torch.tensor(edges).view(1, -1, 3), mask)


def final(model, words, edges):
    return steps(model, words, edges)[-1].hidden[0]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"variant": "separate", "encoder_layers": 2},
        {"neighbour_sum": "plain", "max_neighbours": None},
        {"max_neighbours": 2, "initial_graph_state": 0.5},
        {"encoder_layers": 0, "highway_layers": 0, "decoder_layers": 1},
        {"use_graph": False, "tie_word_embeddings": True},
        {"use_graph": False, "variant": "separate"},
    ],
    ids=str,
)
def test_a_padded_batch_equals_the_naive_loops(options):
    model = graph(**options)
    expected = [naive_graph.logits(model, row["input_ids"], row["edges"], row["labels"]) for row in ROWS]
    assert same(logits(model, ROWS), torch.cat(expected))


@pytest.mark.parametrize("reach", [1, 2, 3])
def test_a_word_is_seen_from_as_many_edges_away_as_there_are_steps(sums, reach):
    model = graph(**sums, graph_steps=reach, encoder_layers=0).double()  # with no BiLSTM the memory is r
    chain = [[k, k + 1, 3] if k % 2 else [k + 1, k, 3] for k in range(len(WORDS) - 1)]

    def first_node(words):
        output = model.model.encoder(torch.tensor([words]), edges=torch.tensor([chain]), output_hidden_states=True)
        return [states[0, 0] for states in output.hidden_states[-2:]]  # h_T and r

    for distance in range(len(WORDS)):
        changed = first_node([30 if k == distance else word for k, word in enumerate(WORDS)])
        for before, after in zip(first_node(WORDS), changed, strict=True):
            assert torch.equal(before, after) == (distance > reach)


def test_renumbering_the_nodes_permutes_their_states(sums):
    model, new = graph(**sums, max_neighbours=None), torch.randperm(len(WORDS)).tolist()
    words = [WORDS[new.index(k)] for k in range(len(WORDS))]
    edges = [[new[head], new[dependent], relation] for head, dependent, relation in TREE]
    assert same(final(model, words, edges)[new], final(model, WORDS, TREE))


@pytest.mark.parametrize("cap", [None, 2])
def test_the_order_of_the_edges_does_not_matter_even_under_the_cap(sums, cap):
    model = graph(**sums, max_neighbours=cap)
    assert same(final(model, WORDS, TREE[::-1]), final(model, WORDS, TREE))


def test_the_cap_keeps_the_self_loop_and_then_the_nearest_arcs():
    edges = torch.tensor([[[3, 0, 5], [3, 4, SUBWORD], [3, 5, 6], [3, 1, 7], [3, 2, 8]]])
    for cap in range(1, 7):
        _, outgoing = neighbour_lists(edges, torch.ones(1, 6, dtype=torch.bool), cap)
        assert outgoing.nodes[0, 3].tolist() == [3, 2, 1, 5, 0, 4][:cap]
        assert outgoing.relations[0, 3].tolist() == [SELF, 8, 7, 6, 5, SUBWORD][:cap]


def test_the_number_of_weights_does_not_depend_on_steps_or_cap(sums):
    sizes = {graph(**sums, graph_steps=t, max_neighbours=m).num_parameters() for t, m in [(1, 1), (9, 5), (4, None)]}
    assert len(sizes) == 1


def test_with_self_loops_only_a_state_depends_on_its_word_alone(sums):
    model = graph(**sums)
    alone = torch.cat([final(model, [word], []) for word in WORDS])
    assert same(final(model, WORDS, []), alone)
    assert not same(alone[0], alone[1])


def test_relabelling_or_reversing_an_edge_changes_both_its_ends(sums):
    model = graph(**sums, graph_steps=1, max_neighbours=None)
    (head, dependent, relation), *rest = TREE
    for edge in ([head, dependent, relation + 1], [dependent, head, relation]):
        moved = (final(model, WORDS, [edge, *rest]) - final(model, WORDS, TREE)).abs().amax(-1) > 1e-5
        assert moved.nonzero().flatten().tolist() == sorted([head, dependent])


def test_states_start_at_zero_stay_bounded_and_are_zero_at_padding(sums):
    encoder, inputs = graph(**sums, graph_steps=9).model.encoder, batch(ROWS)
    mask = inputs["attention_mask"].bool()
    states = encoder.graph(100 * encoder.embed_tokens(inputs["input_ids"]), inputs["edges"], mask)
    assert not states[0].incoming.any() and not states[0].outgoing.any() and states[1].incoming.any()
    assert not mask.all()
    for state in states:
        assert state.hidden.abs().max() <= 1
        assert not state.hidden[~mask].any() and not state.cell[~mask].any()


def test_weights_sum_to_one_over_neighbours_and_over_the_source():
    inputs = batch(ROWS)
    output = graph(max_neighbours=None)(**inputs, output_attentions=True)
    real = inputs["attention_mask"].bool()
    incoming = torch.diag_embed(real)
    for number, row in enumerate(ROWS):
        for head, dependent, _ in row["edges"]:
            incoming[number, dependent, head] = True

    assert len(output.encoder_attentions) == 3
    for weights in output.encoder_attentions:
        assert torch.equal(weights > 0, torch.stack([incoming, incoming.mT], 1))
        assert same(weights.sum(-1), real[:, None].float())
    (weights,) = output.cross_attentions
    assert same(weights.sum(-1), torch.tensor(1.0)) and torch.equal(weights > 0, real[:, None, None].expand_as(weights))


def test_a_shut_highway_and_no_highway_pass_the_words_on():
    shut, inputs = graph(), without(batch(ROWS), "labels")
    for layer in shut.model.encoder.highway:
        layer.gate.bias.fill_(-1e4)
    for model, passes in ((shut, True), (graph(highway_layers=0), True), (graph(), False)):
        words = model.model.encoder(**inputs, output_hidden_states=True).hidden_states[0]
        assert torch.equal(words, model.get_input_embeddings()(inputs["input_ids"])) == passes


def test_truncation_drops_dangling_edges():
    model, kept = graph(max_neighbours=2), [edge for edge in TREE if max(edge[:2]) < 5]
    cut = [{"input_ids": WORDS[:5], "labels": [4, 1], "edges": edges} for edges in (TREE, kept)]
    assert kept != TREE and same(logits(model, [cut[0], ROWS[0]]), logits(model, [cut[1], ROWS[0]]))


def test_beams_reorder_every_layer_and_the_context():
    model, inputs = graph(), without(batch(ROWS[:1] * 3), "labels")
    prefixes, beams, last = torch.tensor([[0, 5], [0, 6], [0, 7]]), torch.tensor([2, 0, 0]), torch.full((3, 1), 9)
    cache = model(**inputs, decoder_input_ids=prefixes).cache
    cache.reorder_cache(beams)
    expected = model(**inputs, decoder_input_ids=torch.cat([prefixes[beams], last], 1)).logits[:, 2:]
    assert same(model(**inputs, decoder_input_ids=last, cache=cache).logits, expected)
    assert cache.get_seq_length() == 3


def test_generate_feeds_the_decoder_one_token_a_step():
    model, lengths = graph(), []
    model.model.decoder.register_forward_pre_hook(lambda _, inputs: lengths.append(inputs[0].shape[1]))
    model.generate(**without(batch(ROWS), "labels"), num_beams=2, min_new_tokens=5, max_new_tokens=5)
    assert lengths == [1] * 5


def test_masked_decoder_inputs_are_skipped():
    model, inputs = graph(), without(batch(ROWS[:1]), "labels")
    padded = {"decoder_input_ids": torch.tensor([[9, 0, 5]]), "decoder_attention_mask": torch.tensor([[0, 1, 1]])}
    assert same(
        model(**inputs, **padded).logits[:, 1:], model(**inputs, decoder_input_ids=torch.tensor([[0, 5]])).logits
    )


def test_missing_edges_are_an_error_unless_the_graph_is_off():
    inputs = batch(ROWS)
    with pytest.raises(ValueError, match=r"no `edges`.*parse_and_tokenize"):
        graph().generate(inputs["input_ids"])
    with pytest.raises(ValueError, match=r"shape \[3, edges, 3\]"):
        graph()(**inputs | {"edges": inputs["edges"][..., :2]})
    assert same(graph(use_graph=False)(**inputs).logits, graph(use_graph=False)(**without(inputs, "edges")).logits)


def test_the_default_is_the_published_size():
    with torch.device("meta"):
        encoder = type(graph())(GraphSeq2SeqConfig()).model.encoder
    assert (encoder.sequence[0].lstm.input_size, encoder.width, len(encoder.highway)) == (1100, 512, 3)


@pytest.mark.parametrize("setting", [{"graph_steps": 0}, {"max_neighbours": 0}, {"highway_layers": -1}], ids=str)
def test_impossible_settings_are_refused(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
        GraphSeq2SeqConfig(**setting)
