"""The GraphSeq2Seq model that a recipe starts from."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from transformers import PreTrainedTokenizerBase

from ..backbones.loading import load_pretrained
from ..corpora.corpus import Corpus
from ..corpora.parse_checks import parse_errors_as_input_errors, require_parses
from ..corpora.word_vectors import load_word_vectors, read_word_vectors
from ..errors import InputError
from ..models.graph.configuration_graph import GraphSeq2SeqConfig
from ..models.graph.conllu_parses import treebank
from ..models.graph.graph_inputs import open_parser
from ..models.graph.modeling_graph import GraphSeq2SeqForConditionalGeneration
from .recipe import TranslationRecipe

logger = logging.getLogger(__name__)


def check_graph_inputs(recipe: TranslationRecipe, corpora: Iterable[Corpus]) -> None:
    """Try the parser, the parses and the word vectors."""
    if recipe.model.backbone is None:
        config = _new_config(recipe)
        if recipe.model.word_vectors:
            read_word_vectors(Path(recipe.model.word_vectors), config.embedding_dim, wanted=())
    if recipe.data.parses and recipe.model.config.get("use_graph", True):
        with parse_errors_as_input_errors():
            parser = treebank(list(map(Path, recipe.data.parses)))
        for corpus in corpora:
            require_parses(parser, corpus)


def new_graph_model(
    recipe: TranslationRecipe, tokenizer: PreTrainedTokenizerBase
) -> GraphSeq2SeqForConditionalGeneration:
    model = GraphSeq2SeqForConditionalGeneration(_new_config(recipe, vocab_size=len(tokenizer)))
    if path := recipe.model.word_vectors:
        logger.info(f"{path} has vectors for {load_word_vectors(model, tokenizer, path)} of {len(tokenizer)} tokens.")
    return model


def loaded_graph_model(
    recipe: TranslationRecipe, name: str
) -> tuple[GraphSeq2SeqForConditionalGeneration, PreTrainedTokenizerBase]:
    loaded, tokenizer = load_pretrained(name)
    if not isinstance(loaded, GraphSeq2SeqForConditionalGeneration):
        raise InputError(f"GraphSeq2Seq can start only from a model of its own kind, and {name} is not one.")
    settings = loaded.config.to_dict() | recipe.model.config | {"parses": recipe.data.parses or None}
    model = GraphSeq2SeqForConditionalGeneration(GraphSeq2SeqConfig(**settings)).float()
    try:
        model.load_state_dict(loaded.state_dict())
    except RuntimeError as error:
        cause = " ".join(str(error).split())[:250]
        raise InputError(f"model.config does not fit the weights of {name}: {cause}") from None
    model.generation_config = loaded.generation_config
    return model, tokenizer


def _new_config(recipe: TranslationRecipe, **more: Any) -> GraphSeq2SeqConfig:
    section, ((source, _),) = recipe.model, recipe.directions()
    # The default spaCy pipeline would not label arcs as the files do.
    parses = {"parser": None, "parses": recipe.data.parses} if recipe.data.parses else {}
    config = GraphSeq2SeqConfig.from_preset(section.preset, **parses | section.config, source_lang=source, **more)
    if config.use_graph:
        with parse_errors_as_input_errors():
            labels = open_parser(config).relations
        config.relations = section.config.get("relations") or list(labels)
    return config
