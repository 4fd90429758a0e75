"""The model that a recipe starts from."""

import dataclasses
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from huggingface_hub.errors import StrictDataclassError
from transformers import AutoTokenizer, PreTrainedTokenizerBase

from ..atomic import new_folder
from ..codec import Codec, set_direction
from ..corpora.corpus import Corpus
from ..corpora.vocabulary import train_tokenizer
from ..distributed import on_main_process
from ..errors import InputError
from ..loading import load_into_stack
from ..models.configuration_multihop import LIGHT_FORM, MultiHopConfig
from ..models.configuration_transformer import TransformerConfig
from ..models.modeling_multihop import MultiHopForConditionalGeneration
from ..models.modeling_transformer import TransformerForConditionalGeneration
from ..registration import ARCHITECTURES
from .arguments import CHECKPOINTS
from .recipe import ModelSection, Recipe, refuse_unknown_keys

PAPER_FORM = {field.name: field.default for field in dataclasses.fields(MultiHopConfig) if field.name in LIGHT_FORM}
UNFROZEN_CONTEXT_DROPOUT = 0.2


def check_model_settings(recipe: Recipe) -> None:
    section = recipe.model
    config_class = ARCHITECTURES[section.architecture].config_class
    refuse_unknown_keys(section.config, [field.name for field in dataclasses.fields(config_class)], "model.config: ")
    if "vocab_size" in section.config:
        raise InputError("model.config.vocab_size follows the tokenizer. For a new vocabulary, set model.vocab_size.")
    try:
        config_class.from_preset(section.preset, **section.config)
    except (ValueError, TypeError, StrictDataclassError) as error:
        raise InputError(f"model.config: {' '.join(str(error).split())}") from None


def check_backbone(recipe: Recipe) -> None:
    """Try the backbone before anything in the output folder is replaced."""
    if (name := recipe.model.backbone) is None:
        return
    if Path(name).resolve().is_relative_to(recipe.output_dir.resolve()):
        raise InputError(f"model.backbone {name} is inside output_dir. Train into another folder.")
    initial_model(recipe, name, [])


def initial_model(
    recipe: Recipe, backbone: str | None, corpora: Sequence[Corpus]
) -> tuple[TransformerForConditionalGeneration, Codec]:
    """The model, set up for the recipe's direction, and the codec of that direction."""
    if backbone is None:
        tokenizer = _new_tokenizer(recipe, corpora)
        config = TransformerConfig.from_preset(recipe.model.preset, **recipe.model.config, vocab_size=len(tokenizer))
        model = TransformerForConditionalGeneration(config)
    else:
        model, tokenizer = load_into_stack(backbone)
        model = _adapted(model.float(), recipe.model, backbone)
    model.set_attn_implementation(recipe.model.attention)
    set_direction(model, tokenizer, recipe.source_lang, recipe.target_lang)
    return model, Codec(model.config, tokenizer)


def _new_tokenizer(recipe: Recipe, corpora: Sequence[Corpus]) -> PreTrainedTokenizerBase:
    """Trained once and kept, so that every process, and a resumed run, has the same."""
    folder = recipe.output_dir / CHECKPOINTS / "_tokenizer"  # the Trainer does not push names that start with _

    def ensure() -> None:
        if not folder.exists():
            sentences = chain.from_iterable(corpus.sentences() for corpus in corpora)
            tokenizer = train_tokenizer(sentences, recipe.model.vocab_size, recipe.seed, recipe.model.vocab_sentences)
            with new_folder(folder) as scratch:
                tokenizer.save_pretrained(scratch)

    on_main_process(ensure)
    return AutoTokenizer.from_pretrained(folder)


def _adapted(
    loaded: TransformerForConditionalGeneration, section: ModelSection, name: str
) -> TransformerForConditionalGeneration:
    model_class, settings = ARCHITECTURES[section.architecture], section.config
    if section.architecture == "multihop" and not section.is_frozen:
        settings = {"context_dropout": UNFROZEN_CONTEXT_DROPOUT} | settings
    if isinstance(loaded, MultiHopForConditionalGeneration) and section.architecture != "multihop":
        raise InputError(f"{name} is a multi-hop model, so model.architecture must be multihop.")
    try:
        if type(loaded) is model_class:
            model = model_class(type(loaded.config)(**loaded.config.to_dict() | settings))
            model.load_state_dict(loaded.state_dict())
            model.generation_config = loaded.generation_config
        else:
            form = PAPER_FORM if section.has_paper_form else {}
            model = MultiHopForConditionalGeneration.from_backbone(loaded, **form | settings)
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"model.config does not fit the weights of {name}: {' '.join(str(error).split())[:250]}"
        ) from None
    model.requires_grad_(True)
    if isinstance(model, MultiHopForConditionalGeneration) and section.is_frozen:
        model.freeze_backbone()
    return model
