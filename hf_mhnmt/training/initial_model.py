"""The model that a recipe starts from."""

import dataclasses
from typing import Any

from huggingface_hub.errors import StrictDataclassError
from transformers import PreTrainedTokenizerBase

from ..codec import Codec
from ..corpora.vocabulary import train_tokenizer
from ..errors import InputError
from ..loading import load_into_stack
from ..models.configuration_transformer import TransformerConfig
from ..models.modeling_multihop import MultiHopForConditionalGeneration
from ..models.modeling_transformer import TransformerForConditionalGeneration
from ..registration import ARCHITECTURES
from .recipe import Recipe, refuse_unknown_keys


def check_model_settings(recipe: Recipe) -> None:
    config_class = ARCHITECTURES[recipe.model.architecture].config_class
    refuse_unknown_keys(
        recipe.model.config, [field.name for field in dataclasses.fields(config_class)], "model.config: "
    )
    try:
        config_class.from_preset(recipe.model.preset, **recipe.model.config)
    except (ValueError, TypeError, StrictDataclassError) as error:
        raise InputError(f"model.config: {' '.join(str(error).split())}") from None
    if recipe.model.freeze_backbone and recipe.model.architecture == "transformer":
        raise InputError("model.freeze_backbone would leave a plain Transformer nothing to train.")


def initial_model(recipe: Recipe) -> tuple[TransformerForConditionalGeneration, Codec]:
    """The model, set up for the recipe's direction, and the codec of that direction."""
    backbone = recipe.model.backbone
    model, tokenizer = _from_scratch(recipe) if backbone is None else _from_checkpoint(recipe, backbone)
    model.set_attn_implementation(recipe.model.attention)
    codec = Codec(model.config, tokenizer, recipe.source_lang, recipe.target_lang)
    model.config.update(
        {"source_lang": recipe.source_lang, "target_lang": recipe.target_lang, "prefix": codec.prefix or None}
    )
    model.generation_config.update(**codec.generate_options)
    return model, codec


def _from_scratch(recipe: Recipe) -> tuple[TransformerForConditionalGeneration, PreTrainedTokenizerBase]:
    def sentences() -> Any:
        for corpus in map(recipe.corpus, recipe.data.train):
            if corpus.is_contrastive():
                yield from (
                    text for example in corpus.contrastive_examples() for text in (example.source, example.correct)
                )
            else:
                yield from (text for document in corpus.documents() for pair in document for text in pair)

    tokenizer = train_tokenizer(sentences(), recipe.model.vocab_size, recipe.seed)
    config = TransformerConfig.from_preset(recipe.model.preset, **recipe.model.config | {"vocab_size": len(tokenizer)})
    return TransformerForConditionalGeneration(config), tokenizer


def _from_checkpoint(recipe: Recipe, name: str) -> tuple[TransformerForConditionalGeneration, PreTrainedTokenizerBase]:
    section = recipe.model
    loaded, tokenizer = load_into_stack(name)
    loaded.float()
    model_class = ARCHITECTURES[section.architecture]
    try:
        if type(loaded) is model_class:
            model = model_class(type(loaded.config)(**loaded.config.to_dict() | section.config))
            model.load_state_dict(loaded.state_dict())
            model.generation_config = loaded.generation_config
        elif model_class is MultiHopForConditionalGeneration:
            model = MultiHopForConditionalGeneration.from_backbone(loaded, **section.config)
        else:
            raise InputError(f"{name} is a multi-hop model, so model.architecture must be multihop.")
    except RuntimeError as error:
        raise InputError(
            f"model.config does not fit the weights of {name}: {str(error).splitlines()[1].strip()}"
        ) from None
    model.requires_grad_(True)
    if isinstance(model, MultiHopForConditionalGeneration) and section.freeze_backbone is not False:
        model.freeze_backbone()
    return model, tokenizer
