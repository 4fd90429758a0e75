"""The loss of a model whose backbone is frozen, computed as the tuned decoder computes: on flat rows, with no padding.

Frozen projections are prepared once for both directions, and what the backbone computes of a sentence serves every
window that the sentence is in. As in translation, those states have no dropout.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from ...decoding.attending import Layout, Memory
from ...decoding.packed_layer import SOURCE
from ...decoding.packed_model import PackedModel, PackedStack, Reading, can_pack
from ...decoding.scopes import WholeSentences
from ...decoding.sentence_states import Pair, SentenceStates, decoder_inputs, languages_of
from ...layers.loss import IGNORED
from ...portable.batching import Example, unpad_batch
from .frozen_products import FrozenProducts
from .loss import Targets, loss_of_rows

MOST_BYTES = 4 * 2**30


def has_frozen_backbone(model: nn.Module, with_context: bool = True) -> bool:
    """Whether all that trains is context weights that read the backbone's states, or adapters on single sentences."""
    config: Any = getattr(model, "config", None)
    if not can_pack(model) or config.routing:
        return False
    memory = getattr(config, "context_memory", None) if with_context else None
    kind = {"backbone": ".context.", None: ".adapter."}.get(memory)
    trained = [name for name, parameter in model.named_parameters() if parameter.requires_grad]
    return kind is not None and all(kind in name for name in trained)


class FrozenPass:
    """Args:
    distillation: Weight of the divergence from what the backbone alone predicts.
    int8: Multiply by frozen weights in 8 bits, in both directions.
    """

    def __init__(self, model: Any, distillation: float = 0.0, int8: bool = False) -> None:
        self.model, self.distillation = model, distillation
        products = FrozenProducts(int8)
        self.live = PackedModel(model, int8=False, pack=products.differentiable)
        self.frozen = SentenceStates(PackedModel(model, int8=False, pack=products.without_trained_parts))
        self.frozen.model.store = Tensor.half

    def __call__(self, batch: dict[str, Tensor], token_count: Tensor | int | None = None) -> Tensor:
        """The loss of a padded batch. `token_count` covers all accumulated batches."""
        config, examples = self.model.config, unpad_batch(batch)
        self.model.trained_since_card = True
        if dropped := getattr(config, "context_dropout", 0):
            context = dict.fromkeys(("source_context_ids", "target_context_ids", "draft_ids"), ())
            examples = [{**example, **context} if torch.rand(()) < dropped else example for example in examples]
        memories, teacher = self._frozen_states(examples)
        sources, targets = [], []
        for example, (of_encoder, of_decoder) in zip(examples, memories, strict=True):
            sources.append(Reading(example["input_ids"], of_encoder, languages_of(example)))
            targets.append(Reading(decoder_inputs(example["labels"], config), of_decoder, languages_of(example)))
        encoded = Memory([_run(self.live.encoder, sources)[None]], [len(source.ids) for source in sources])
        states = self.live.scaled(_run(self.live.decoder, targets, encoded))
        self.frozen.trim(MOST_BYTES)

        real = batch["labels"] != IGNORED
        factors = batch.get("loss_weights", real)[real].float()
        wanted = Targets(batch["labels"][real], factors, config.label_smoothing, teacher, self.distillation)
        return loss_of_rows(states, self.model.lm_head.weight, self.live.head, wanted, token_count)

    @torch.no_grad()
    def _frozen_states(self, examples: Sequence[Example]) -> tuple[list[list[dict[int, list[Tensor]]]], Tensor | None]:
        """Each example's memories for the encoder and the decoder, and the backbone's last states at the labels."""
        states = self.frozen
        wanted = [states.memories(example) for example in examples]
        taught = [
            Pair(tuple(e["input_ids"]), tuple(e["labels"]), languages_of(e)) for e in examples if self.distillation
        ]
        try:
            self.model.eval()
            states.compute({*taught, *(p for sides in wanted for side in sides for p in chain(*side.values()))})
        finally:
            self.model.train()
        memories = [[states.of(side) for side in sides] for sides in wanted]
        lasts = [last[0] for pair in taught if (last := states.known[pair].last) is not None]
        return memories, self.live.scaled(torch.cat(lasts)) if lasts else None


def _run(stack: PackedStack, readings: Sequence[Reading], source: Memory | None = None) -> Tensor:
    """The last states [R, d] of all the sentences, one after another."""
    memories = stack.memories(readings) | ({} if source is None else {SOURCE: source})
    scope = WholeSentences(stack.stack, memories, Layout([len(reading.ids) for reading in readings], stack.device))
    ids = torch.tensor(list(chain.from_iterable(reading.ids for reading in readings)))
    return stack.run(ids, scope.positions, scope, stack.languages(readings))
