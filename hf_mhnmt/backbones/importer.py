"""Copy a transformers model of a known family into our stack.

A family's module has `settings`, which turns their config into fields of TransformerConfig, and `modules`, which gives
the parts of their encoder or decoder under our names.
"""

import copy
from typing import Any

import torch
from transformers import PreTrainedModel

from ..errors import InputError
from ..layers.configuration import TransformerConfig
from ..models.transformer.modeling_transformer import TransformerForConditionalGeneration
from . import bart, t5

FAMILIES = {
    "T5ForConditionalGeneration": t5,
    "MT5ForConditionalGeneration": t5,
    "MarianMTModel": bart,
    "M2M100ForConditionalGeneration": bart,
    "BartForConditionalGeneration": bart,
    "MBartForConditionalGeneration": bart,
}

_CARRIED_OVER = (
    "pad_token_id",
    "bos_token_id",
    "eos_token_id",
    "decoder_start_token_id",
    "prefix",
    "task_specific_params",
)


def can_import(model: Any) -> bool:
    """Whether `model` is a stock model of a known family: not a subclass, adapted, quantised or spread over devices."""
    return (
        type(model).__name__ in FAMILIES
        and not hasattr(model, "hf_device_map")
        and all(type(module).__module__.startswith(("torch.nn.", "transformers.")) for module in model.modules())
        and getattr(model.config, "quantization_config", None) is None
    )


def import_model(original: PreTrainedModel) -> TransformerForConditionalGeneration:
    """A Transformer with the same logits and generation settings as `original`, which is left as it is.

    `original` is a T5, mT5, Marian, M2M100, NLLB, BART or mBART model for conditional generation.
    """
    if not can_import(original):
        raise InputError(
            f"Cannot import a {type(original).__name__}. The importers take T5, mT5, Marian, M2M100, NLLB, BART and "
            "mBART models that are on one device and have no adapters or quantisation."
        )
    family = FAMILIES[type(original).__name__]
    source = original.get_encoder().embed_tokens.weight
    target = original.get_decoder().embed_tokens.weight
    # The tensors tell what is tied. The config does not: Flan-T5's claims a tie that its weights lack.
    shared, tied = _are_equal(source, target), _are_equal(original.lm_head.weight, target)

    settings = {name: copy.deepcopy(getattr(original.config, name, None)) for name in _CARRIED_OVER}
    if settings["decoder_start_token_id"] is None:
        start = original.generation_config.decoder_start_token_id
        settings["decoder_start_token_id"] = original.config.pad_token_id if start is None else start
    config = TransformerConfig(
        vocab_size=len(source),
        target_vocab_size=None if shared else len(target),
        tie_word_embeddings=tied,
        label_smoothing=0.0,
        name_or_path=original.name_or_path,
        **settings,
        **family.settings(original.config),
    )

    weights = {"model.encoder.embed_tokens.weight": source, "lm_head.weight": original.lm_head.weight}
    if not shared:
        weights["model.target_embed_tokens.weight"] = target
    if config.output_bias:
        weights["lm_head.bias"] = original.final_logits_bias[0]
    for side, stack in (("encoder", original.get_encoder()), ("decoder", original.get_decoder())):
        for name, module in family.modules(stack).items():
            weights |= module.state_dict(prefix=f"model.{side}.{name}.")
    # T5's activations overflow float16; its own class copes by keeping some layers in float32.
    dtype = torch.float32 if family is t5 and original.dtype == torch.float16 else original.dtype
    with torch.device("meta"):
        model = TransformerForConditionalGeneration(config)
    model.load_state_dict({name: value.detach().to(dtype, copy=True) for name, value in weights.items()}, assign=True)
    model.tie_weights()
    model.generation_config = copy.deepcopy(original.generation_config)
    model.allow_long_output()
    return model.eval()


def _are_equal(first: torch.Tensor, second: torch.Tensor) -> bool:
    return first is second or torch.equal(first, second)
