"""While the backbone is frozen, what it computes of a sentence serves every window that the sentence is in."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import TrainerCallback

from ..decoding.packed_model import PackedModel
from ..decoding.sentence_states import Pair, SentenceStates
from ..models.context_memory import BackboneStates, Memory, Sentences
from ..models.language_ids import Languages

MOST_BYTES = 4 * 2**30


class FrozenStates(BackboneStates):
    """Takes the place of a model's `BackboneStates` in training. As in translation, the states have no dropout."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        with torch.no_grad():
            self.states = SentenceStates(PackedModel(model, int8=False))
        self.states.model.store = Tensor.half

    def memories(
        self,
        model: Any,
        sources: Sentences | None,
        targets: Sentences | None,
        read_source: bool,
        lockstep: bool,
        languages: Languages | None,
    ) -> tuple[Memory | None, Memory | None]:
        if not model.training or sources is None:
            return super().memories(model, sources, targets, read_source, lockstep, languages)
        slots = sources.ids.shape[1]
        of_rows = torch.stack(languages, 1).tolist() if languages else [(0, 0)] * len(sources.ids)
        own = [
            Pair(ids, (), (of_rows[row // slots][0], of_rows[row // slots][1]))
            for row, ids in enumerate(_unpadded(sources))
        ]
        source_pairs = [pair if pair.source and read_source else None for pair in own]
        target_pairs = [
            pair._replace(target=ids) if pair.source and ids else None
            for pair, ids in zip(own, _unpadded(targets) if targets else [()] * len(own), strict=True)
        ]
        try:
            model.eval()
            with torch.no_grad(), torch.autocast(sources.ids.device.type, enabled=False):
                self.states.compute({pair for pair in source_pairs + target_pairs if pair})
        finally:
            model.train()
        source_memory = self._memory(source_pairs, sources, model.encoder) if read_source else None
        target_memory = self._memory(target_pairs, targets, model.decoder) if targets else None
        self.states.trim(MOST_BYTES)
        return source_memory, target_memory

    def _memory(self, pairs: list[Pair | None], sentences: Sentences, stack: Any) -> Memory:
        rows, length = sentences.ids.shape[:2], sentences.ids.shape[2]
        states = torch.zeros(len(pairs), len(stack.layers), length, stack.config.d_model, device=sentences.ids.device)
        for row, pair in enumerate(pairs):
            if pair:
                known = self.states.known[pair].states
                states[row, :, : known.shape[1]] = known
        present: Tensor = torch.tensor([pair is not None for pair in pairs], device=states.device).view(*rows, 1)
        return Memory(states.unflatten(0, rows).transpose(1, 2), sentences.mask & present)


class ReuseFrozenStates(TrainerCallback):
    """Puts `FrozenStates` into the model for each step."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.plain, self.frozen = kwargs["model"].model.context, FrozenStates(kwargs["model"])

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        kwargs["model"].model.context = self.frozen

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        kwargs["model"].model.context = self.plain

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # A run that resumes from here starts with none, and states computed in another batch round differently.
        self.frozen.states.known.clear()


def _unpadded(sentences: Sentences) -> list[tuple[int, ...]]:
    rows = zip(sentences.ids.flatten(0, 1).tolist(), sentences.mask.flatten(0, 1).sum(1).tolist(), strict=True)
    return [tuple(ids[:length]) for ids, length in rows]


def has_frozen_states(model: nn.Module) -> bool:
    trained = (name for name, parameter in model.named_parameters() if parameter.requires_grad)
    is_light = getattr(getattr(model, "config", None), "context_memory", None) == "backbone"
    return is_light and all(".context." in name for name in trained)
