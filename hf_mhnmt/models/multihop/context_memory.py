"""The states that hops read, and the two ways of computing them. K is the number of sentences, L their length."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ...layers.language_ids import Languages
from ...layers.loss import shift_right
from ...layers.stack import Stack, Trace
from ..transformer.modeling_transformer import TransformerModel
from .configuration_multihop import MultiHopConfig
from .length_groups import length_groups


class Sentences(NamedTuple):
    ids: Tensor  # [b, K, L], oldest sentence first
    mask: Tensor  # [b, K, L] boolean; a missing sentence is all False
    embeddings: Tensor | None = None  # [b, K, L, d], read in place of the ids

    def select(self, rows: Tensor | None) -> "Sentences":
        """Some of the b * K sentences in one dimension, without the padding that all of them end in. None is all."""
        parts = [part.flatten(0, 1) for part in self if part is not None]
        if rows is None:
            return Sentences(*parts)
        places = torch.arange(1, self.mask.shape[-1] + 1, device=rows.device)
        length = int((parts[1][rows] * places).max().clamp(min=1))
        return Sentences(*(part[rows, :length] for part in parts))

    def embedded(self, embed: Callable[[Tensor], Tensor]) -> Tensor:
        return embed(self.ids) if self.embeddings is None else self.embeddings

    def filled(self, other: "Sentences | None", slots: int) -> "Sentences | None":
        """`other`, or an empty batch like this one, with missing sentences put first until there are `slots`."""
        if not slots:
            return None
        ids, mask = other[:2] if other else (self.ids[:, :0, :1], self.mask[:, :0, :1])
        padding = (0, 0, slots - ids.shape[1], 0)
        return Sentences(nn.functional.pad(ids, padding), nn.functional.pad(mask, padding))


class Memory(NamedTuple):
    states: Tensor  # [b, layers, K, L, d]; layers is 1 if they all read the same
    mask: Tensor  # [b, K, L] boolean

    def for_layer(self, index: int) -> Tensor:
        """[b, K, L, d]"""
        return self.states[:, index] if self.states.shape[1] > 1 else self.states.squeeze(1)

    def with_null_key(self) -> "Memory":
        present = self.mask.any(-1, keepdim=True)
        return Memory(nn.functional.pad(self.states, (0, 0, 1, 0)), torch.cat([present, self.mask], -1))


class Memories(NamedTuple):
    """What one stack reads: earlier sentences of its side and, in the decoder, the draft."""

    earlier: Memory | None
    draft: Memory | None = None


class SentenceEncoders(nn.Module):
    """The paper's memory: an encoder for each side, which reads every sentence alone."""

    def __init__(self, config: MultiHopConfig) -> None:
        super().__init__()
        if config.reads_source_context:
            self.source_encoder = Stack(config, config.sentence_encoder_layers)
        if config.reads_target_context or config.draft_attention:
            self.target_encoder = Stack(config, config.sentence_encoder_layers)

    def memories(
        self,
        model: TransformerModel,
        sources: Sentences | None,
        targets: Sentences | None,
        read_source: bool,
        lockstep: bool,
        languages: Languages | None,
    ) -> tuple[Memory | None, Memory | None]:
        def encode(stack: Stack, embed: Callable[[Tensor], Tensor], sentences: Sentences) -> Memory | None:
            def run(rows: Tensor | None) -> list[Tensor]:
                chosen = sentences.select(rows)
                return [stack.trace(chosen.embedded(embed), chosen.mask).last[:, None]]

            return _fill(run, sentences.mask.any(-1), [sentences], lockstep)[0]

        return (
            encode(self.source_encoder, model.encoder.embed_tokens, sources) if sources and read_source else None,
            encode(self.target_encoder, model.embed_target, targets) if targets else None,
        )


class BackboneStates(nn.Module):
    """A memory with no weights: what each layer's self-attention read while the backbone translated the sentence."""

    def memories(
        self,
        model: TransformerModel,
        sources: Sentences | None,
        targets: Sentences | None,
        read_source: bool,
        lockstep: bool,
        languages: Languages | None,
    ) -> tuple[Memory | None, Memory | None]:
        if sources is None or (targets is not None and targets.ids.shape[1] != sources.ids.shape[1]):
            raise ValueError('With context_memory="backbone", each target context sentence needs its source sentence.')
        present = sources.mask.any(-1)
        owners = torch.arange(present.shape[0], device=present.device)[:, None].expand_as(present).flatten()

        def run(rows: Tensor | None) -> list[Tensor]:
            source = sources.select(rows)
            theirs = languages and languages.select(owners if rows is None else owners[rows])
            traces = [model.encoder.trace(source.embedded(model.encoder.embed_tokens), source.mask, languages=theirs)]
            if targets is not None:
                ids, mask, _ = targets.select(rows)
                inputs = shift_right(ids.masked_fill(~mask, model.config.pad_token_id), model.config)
                embedded = model.embed_target(inputs)
                traces.append(model.decoder.trace(embedded, mask, traces[0].last, source.mask, languages=theirs))
            return [_attention_inputs(trace) for trace in traces[0 if read_source else 1 :]]

        wanted = ([sources] if read_source else []) + ([targets] if targets else [])
        memories = _fill(run, present, wanted, lockstep)
        return memories[0] if read_source else None, memories[-1] if targets else None


def _attention_inputs(trace: Trace) -> Tensor:
    return torch.stack([layer.attention_input.to(trace.first.device) for layer in trace.layers], 1)


def _fill(
    run: Callable[[Tensor | None], list[Tensor]], present: Tensor, sides: list[Sentences], lockstep: bool
) -> list[Memory | None]:
    """Call `run` on the sentences that are `present` [b, K]. It gives each side as [rows, layers, length, d].

    In `lockstep`, and in a graph, whose steps cannot depend on the data, it is called exactly once, on all sentences.
    """

    def memory(side: Sentences, states: Tensor) -> Memory:
        return Memory(states.unflatten(0, present.shape).transpose(1, 2), side.mask & present[..., None])

    if lockstep or torch.compiler.is_compiling():
        return [memory(side, states) for side, states in zip(sides, run(None), strict=True)]
    rows = present.flatten().nonzero()[:, 0]
    if not len(rows):
        return [None] * len(sides)
    # A window's sentences differ too much to pad to one length.
    lengths = sides[-1].mask.flatten(0, 1)[rows].sum(-1)
    groups = [rows[group] for group in length_groups(lengths)]
    results = [run(group) for group in groups]
    memories: list[Memory | None] = []
    for side, parts in zip(sides, zip(*results, strict=True), strict=True):
        _, layers, _, width = parts[0].shape
        states = parts[0].new_zeros(present.numel(), layers, side.mask.shape[-1], width)
        for group, part in zip(groups, parts, strict=True):
            states[group, :, : part.shape[2]] = part
        memories.append(memory(side, states))
    return memories
