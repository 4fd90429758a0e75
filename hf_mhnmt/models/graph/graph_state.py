"""The graph-state LSTM of Song et al. (2018): every node updates its state from its neighbours', step by step."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from transformers.modeling_layers import GradientCheckpointingLayer

from .configuration_graph import GraphSeq2SeqConfig
from .relations import RESERVED, SELF, SUBWORD


class Neighbours(NamedTuple):
    """Each node's edges in one direction. All are [b, s, m]."""

    nodes: Tensor
    relations: Tensor
    mask: Tensor

    def matrix(self, weights: Tensor) -> Tensor:
        """[b, s, s]: each node's `weights` [b, s, m], in its neighbours' columns."""
        batch, length, _ = self.nodes.shape
        return weights.new_zeros(batch, length, length).scatter_add(2, self.nodes, weights * self.mask)


def neighbour_lists(edges: Tensor, mask: Tensor, cap: int | None) -> tuple[Neighbours, Neighbours]:
    """The incoming and the outgoing edges of the nodes that `mask` [b, s] marks.

    `edges` [b, e, 3] are (head, dependent, relation), and count real tokens only. One with an end outside the
    sentence is dropped, which removes padding and what truncation left dangling.
    """
    batch, length = mask.shape
    loops = torch.arange(length, device=mask.device).expand(batch, -1)
    edges = torch.cat([torch.stack([loops, loops, torch.full_like(loops, SELF)], -1), edges.to(loops)], 1)
    ends, relations = edges[..., :2], edges[..., 2]
    real = ((ends >= 0) & (ends < mask.sum(-1)[:, None, None])).all(-1)
    positions = real_first(mask)
    heads, dependents = (positions.gather(1, end * real) for end in ends.unbind(-1))
    incoming = _lists(dependents, heads, relations, real, length, cap)
    return incoming, _lists(heads, dependents, relations, real, length, cap)


def real_first(mask: Tensor) -> Tensor:
    """[b, s]: the positions of the real tokens in order, and then those of the padding."""
    return (~mask).byte().argsort(dim=-1, stable=True)


def _lists(owners: Tensor, others: Tensor, relations: Tensor, real: Tensor, length: int, cap: int | None) -> Neighbours:
    # Under the cap a node keeps its self-loop, then arcs before subword links, the nearest first and the left on a tie.
    preference = ((relations == SUBWORD) * length + (others - owners).abs()) * 2 + (others > owners)
    owners = owners.masked_fill(~real, length)
    order = (owners * 4 * length + preference).argsort(dim=-1, stable=True)
    owners, others, relations, real = (values.gather(1, order) for values in (owners, others, relations, real))
    slots = torch.arange(owners.shape[1], device=owners.device) - torch.searchsorted(owners, owners)
    rows, kept = (real if cap is None else real & (slots < cap)).nonzero(as_tuple=True)

    def table(values: Tensor) -> Tensor:
        empty = values.new_zeros(len(owners), length, int(slots[rows, kept].max()) + 1)
        return empty.index_put((rows, owners[rows, kept], slots[rows, kept]), values[rows, kept])

    return Neighbours(table(others), table(relations), table(real))


class NeighbourAttention(nn.Module):
    """w_nj = softmax over n's neighbours j of v . tanh(h_j A + h_n B + c)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.k_proj = nn.Linear(width, width, bias=False)
        self.q_proj = nn.Linear(width, width)
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, states: Tensor, neighbours: Neighbours) -> Tensor:
        """`states` [b, s, g] give weights [b, s, m]."""
        batch, length, _ = states.shape
        starts = torch.arange(batch, device=states.device)[:, None, None] * length
        keys = nn.functional.embedding(neighbours.nodes + starts, self.k_proj(states).flatten(0, 1))  # [b, s, m, g]
        scores = self.score(torch.tanh(keys + self.q_proj(states)[:, :, None])).squeeze(-1)
        return scores.masked_fill(~neighbours.mask, torch.finfo(scores.dtype).min).softmax(-1)


class GraphState(NamedTuple):
    """One step's results. The first four are [b, s, g], and zero at padding."""

    hidden: Tensor
    cell: Tensor
    incoming: Tensor
    outgoing: Tensor
    weights: Tensor  # [b, 2, s, s], incoming and outgoing


class GraphStep(GradientCheckpointingLayer):
    """Updates all nodes at once, from the previous step's states."""

    def __init__(self, config: GraphSeq2SeqConfig) -> None:
        super().__init__()
        weighted = config.neighbour_sum == "weighted"
        self.attention = nn.ModuleList(NeighbourAttention(config.graph_dim) for _ in range(2 * weighted))
        self.state_gates = nn.Linear(2 * config.graph_dim, 4 * config.graph_dim, bias=False)

    def forward(
        self, edge_gates: Tensor, hidden: Tensor, cell: Tensor, lists: tuple[Neighbours, Neighbours], mask: Tensor
    ) -> tuple[Tensor, ...]:
        matrices = [
            side.matrix(self.attention[index](hidden, side) if self.attention else side.mask.to(hidden.dtype))
            for index, side in enumerate(lists)
        ]
        incoming, outgoing = (matrix @ hidden for matrix in matrices)
        gates = edge_gates + self.state_gates(torch.cat([incoming, outgoing], -1))
        input_gate, forget_gate, output_gate, update = gates.chunk(4, -1)
        cell = (forget_gate.sigmoid() * cell + input_gate.sigmoid() * update.tanh()) * mask[..., None]
        return output_gate.sigmoid() * cell.tanh(), cell, incoming, outgoing, torch.stack(matrices, 1)


class GraphStateLSTM(nn.Module):
    def __init__(self, config: GraphSeq2SeqConfig) -> None:
        super().__init__()
        self.config = config
        self.embed_relations = nn.Embedding(len(RESERVED) + len(config.relations or ()), config.relation_dim)
        self.edge_proj = nn.Linear(config.embedding_dim + config.relation_dim, config.graph_dim)
        self.edge_gates = nn.Linear(2 * config.graph_dim, 4 * config.graph_dim)
        self.step = GraphStep(config)

    def forward(self, words: Tensor, edges: Tensor, mask: Tensor) -> list[GraphState]:
        """The state after each step, for `words` [b, s, dw], `edges` [b, e, 3] and a boolean `mask` [b, s]."""
        lists = neighbour_lists(edges, mask, self.config.max_neighbours)
        edge_gates = self.edge_gates(torch.cat([self._edge_input(words, side) for side in lists], -1))
        cell = words.new_zeros(*mask.shape, self.config.graph_dim)
        hidden, states = cell + self.config.initial_graph_state, []
        for _ in range(self.config.graph_steps):
            states.append(GraphState(*self.step(edge_gates, hidden, cell, lists, mask)))
            hidden, cell = states[-1].hidden, states[-1].cell
        return states

    def _edge_input(self, words: Tensor, side: Neighbours) -> Tensor:
        """The edges are summed first and projected afterwards."""
        relations = (self.embed_relations(side.relations) * side.mask[..., None]).sum(2)
        return torch.tanh(self.edge_proj(torch.cat([side.matrix(side.mask.to(words.dtype)) @ words, relations], -1)))
