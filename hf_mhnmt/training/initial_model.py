"""The model that a recipe starts from."""

import dataclasses
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from transformers import AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from ..atomic import new_folder
from ..backbones.codec import Codec, set_direction
from ..backbones.letters.extension import add_missing_letters
from ..backbones.loading import load_into_stack
from ..corpora.corpus import Corpus
from ..corpora.vocabulary import train_tokenizer
from ..distributed import on_main_process
from ..errors import InputError
from ..layers.low_rank import adapter_parameters
from ..models.architectures import ARCHITECTURES
from ..models.multihop.configuration_multihop import LIGHT_FORM, MultiHopConfig, with_context_preset
from ..models.multihop.modeling_multihop import MultiHopForConditionalGeneration
from ..models.transformer.growth import grown
from ..models.transformer.modeling_transformer import TransformerForConditionalGeneration
from .arguments import CHECKPOINTS
from .graph_model import loaded_graph_model, new_graph_model
from .recipe import ModelSection, TranslationRecipe, field_names, refuse_unknown_keys, settings_of
from .resuming import settings_of_stopped_run
from .weights import finished_checkpoints

PAPER_FORM = {field.name: field.default for field in dataclasses.fields(MultiHopConfig) if field.name in LIGHT_FORM}
UNFROZEN_CONTEXT_DROPOUT = 0.2
ADAPT_HINT = "To adapt it to your own text, use `mhnmt train adapt`."


def check_model_settings(recipe: TranslationRecipe) -> None:
    section = recipe.model
    config_class = ARCHITECTURES[section.architecture].config_class
    refuse_unknown_keys(section.config, field_names(config_class), "model.config: ")
    if "vocab_size" in section.config:
        raise InputError("model.config.vocab_size follows the tokenizer. For a new vocabulary, set model.vocab_size.")
    if named := [name for name in section.config if name.endswith(("_lang", "_langs"))]:
        raise InputError(f"model.config.{named[0]} follows the recipe's and its corpora's source_lang and target_lang.")
    with settings_of("model.config"):
        config_class.from_preset(section.preset, **section.config)


def check_backbone(recipe: TranslationRecipe) -> None:
    """Try the backbone before anything in the output folder is replaced."""
    if (name := recipe.model.backbone) is None:
        return
    refuse_backbone_in_output(recipe)
    model, tokenizer = initial_model(recipe.sentence_stage(recipe.output_dir) or recipe, name, [])
    for direction in recipe.directions():
        Codec(model.config, tokenizer, *direction)


def refuse_backbone_in_output(recipe: TranslationRecipe) -> None:
    if (name := recipe.model.backbone) and Path(name).resolve().is_relative_to(recipe.output_dir.resolve()):
        raise InputError(f"model.backbone {name} is inside output_dir. Train into another folder.")


def initial_model(
    recipe: TranslationRecipe, backbone: str | None, corpora: Sequence[Corpus]
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    """The model, set up for the recipe's directions, and its tokenizer."""
    if recipe.model.architecture != "graph":
        model, tokenizer = _stack_model(recipe, backbone, corpora)
        for direction in dict.fromkeys(corpus.languages for corpus in corpora if backbone):
            texts = chain.from_iterable(corpus.sentences() for corpus in corpora if corpus.languages == direction)
            add_missing_letters(model, Codec(model.config, tokenizer, *direction), zip(texts, texts, strict=True))
        return model, tokenizer
    if backbone is None:
        tokenizer = _new_tokenizer(recipe, corpora)
        model = new_graph_model(recipe, tokenizer)
    else:
        model, tokenizer = loaded_graph_model(recipe, backbone)
    set_direction(model, tokenizer, *recipe.directions()[0])
    return model, tokenizer


def _stack_model(
    recipe: TranslationRecipe, backbone: str | None, corpora: Sequence[Corpus]
) -> tuple[TransformerForConditionalGeneration, PreTrainedTokenizerBase]:
    section, directions = recipe.model, recipe.directions()
    sides = {
        side: list(dict.fromkeys(codes))
        for side, codes in zip(("source", "target"), zip(*directions, strict=True), strict=True)
    }
    several = {f"{side}_langs": codes for side, codes in sides.items() if len(codes) > 1}
    if backbone is None:
        tokenizer = _new_tokenizer(recipe, corpora)
        model_class = ARCHITECTURES[section.architecture]
        stored = settings_of_stopped_run(finished_checkpoints(recipe.output_dir / CHECKPOINTS))
        settings = stored | section.config | several | {"vocab_size": len(tokenizer)}
        model = model_class(model_class.config_class.from_preset(section.preset, **settings))
    else:
        model, tokenizer = load_into_stack(backbone)
        # A multilingual backbone keeps its languages, since its weights are in their order.
        new = {name: codes for name, codes in several.items() if not getattr(model.config, name)}
        model = _adapted(model.float(), section, backbone, new)
    model.set_attn_implementation(section.attention)
    if not (model.config.source_langs or model.config.target_langs):
        set_direction(model, tokenizer, *directions[0])
    for side, codes in sides.items():
        if not model.config.languages(side):
            setattr(model.config, f"{side}_lang", codes[0])
    return model, tokenizer


def _new_tokenizer(recipe: TranslationRecipe, corpora: Sequence[Corpus]) -> PreTrainedTokenizerBase:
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
    loaded: TransformerForConditionalGeneration, section: ModelSection, name: str, languages: dict[str, list[str]]
) -> TransformerForConditionalGeneration:
    model_class = ARCHITECTURES[section.architecture]
    settings = with_context_preset(section.context_preset, section.config | languages)
    is_multihop = isinstance(loaded, MultiHopForConditionalGeneration)
    if is_multihop and section.architecture != "multihop":
        raise InputError(f"{name} is a multi-hop model, so model.architecture must be multihop. {ADAPT_HINT}")
    if section.architecture == "multihop" and not section.is_frozen:
        settings = {"context_dropout": UNFROZEN_CONTEXT_DROPOUT} | settings
    if section.architecture == "multihop" and not is_multihop:
        settings = (PAPER_FORM if section.has_paper_form else {}) | settings
    if is_multihop:  # guidance's margin would hide much of what this training teaches the second pass
        settings = {"guidance": None} | settings
    try:
        model = grown(model_class, loaded, settings) if is_multihop else model_class.from_backbone(loaded, **settings)
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"model.config does not fit the weights of {name}: {' '.join(str(error).split())[:250]}"
        ) from None
    model.requires_grad_(True)
    if isinstance(model, MultiHopForConditionalGeneration) and section.is_frozen:
        if model.state_dict().keys() - loaded.state_dict().keys() - model.context_parameters().keys():
            raise InputError(
                "New gates, routes, adapters and languages belong to the backbone. "
                f"Add sentence_training, or set model.freeze_backbone: false. {ADAPT_HINT}"
            )
        model.freeze_backbone()
    elif section.adds_adapters and section.architecture != "multihop":
        inherited = loaded.state_dict().keys() - adapter_parameters(model).keys()
        for weight_name, weight in model.named_parameters():
            weight.requires_grad_(weight_name not in inherited)
    return model
