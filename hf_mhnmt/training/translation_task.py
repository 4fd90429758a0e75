"""Translation as a task of the training run: corpora, drafts, and validation by translating."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import datasets
import numpy as np

from ..backbones.codec import Codec
from ..bundled.context_weights import save_context_weights
from ..corpora.corpus import Corpus
from ..corpora.dataset import DatasetBuilder, DocumentCollator, Selection, default_cache
from ..corpora.drafts import DraftStore
from ..corpora.sampler import balanced_rows
from ..decoding.precision import decodes_in_int8, with_precision
from ..decoding.sharded import ShardedDecoder
from ..distributed import on_main_process
from ..evaluation.corpus import System, evaluate_corpus
from ..hub.card import METRICS, DataUse
from ..hub.upload import CONTEXT_FILE
from ..local_paths import file_name
from ..portable.options import Options
from ..portable.sentence_decoder import reads_context
from ..translation.translator import Translator
from .arguments import RecipeArguments, training_arguments
from .graph_model import check_graph_inputs
from .initial_model import check_backbone, check_model_settings, initial_model
from .output_folder import SENTENCE_MODEL, is_finished
from .recipe import CorpusSection, TranslationRecipe
from .task import Task, by_file_name
from .trainer import TranslationTrainer
from .weights import scale_adapters

logger = logging.getLogger(__name__)


class _Corpora:
    """A recipe's corpora, each opened and checked once."""

    def __init__(self, recipe: TranslationRecipe) -> None:
        data, self.direction = recipe.data, recipe.direction
        self.opened = {
            (s.files(), self.direction(s)): Corpus(s.path, *self.direction(s), s.reference, s.document_ids, s.encoding)
            for s in data.train + data.validation + data.sentence_train
        }
        self.metric = "accuracy" if all(self[section].is_contrastive() for section in data.validation) else "bleu"
        self.sizes: dict[Corpus, int] = {}

    def __getitem__(self, section: CorpusSection) -> Corpus:
        return self.opened[section.files(), self.direction(section)]

    def __setitem__(self, section: CorpusSection, corpus: Corpus) -> None:
        self.opened[section.files(), self.direction(section)] = corpus

    def check(self) -> None:
        self.sizes = {corpus: corpus.check() for corpus in self.opened.values()}


class TranslationTask(Task):
    """A multi-hop model may have two stages. `backbone` is what this stage starts from, if not from scratch."""

    recipe: TranslationRecipe

    def __init__(self, recipe: TranslationRecipe, corpora: _Corpora | None = None) -> None:
        check_model_settings(recipe)
        self.recipe = recipe
        self.backbone = self.base_model = recipe.model.backbone
        self.corpora = corpora or _Corpora(recipe)
        self.validation = {name: (s, self.corpora[s]) for name, s in by_file_name(recipe.data.validation).items()}
        self.first_stage = recipe.sentence_stage(recipe.output_dir / SENTENCE_MODEL)
        if self.first_stage:
            training_arguments(self.first_stage, self.corpora.metric, "sentence_training")

    def arguments(self) -> RecipeArguments:
        return training_arguments(self.recipe, self.corpora.metric)

    def check_inputs(self, checkpoints: list[Path]) -> None:
        self.corpora.check()
        if self.recipe.model.architecture == "graph":
            check_graph_inputs(self.recipe, self.corpora.opened.values())
        check_backbone(self.recipe)

    def stages(self) -> Iterator[Task]:
        if first := self.first_stage:
            if not on_main_process(lambda: is_finished(first.output_dir)):
                logger.info("Training the sentence-level model that will write the drafts.")
                yield TranslationTask(first, self.corpora)
            self.backbone = str(first.output_dir)
        yield self

    def initial_model(self) -> Any:
        corpora = [self.corpora[section] for section in self.recipe.data.train]
        model, self.tokenizer = initial_model(self.recipe, self.backbone, corpora)
        return model

    def training_data(self) -> list[DataUse]:
        sections = {self.corpora[s]: s for s in self.recipe.data.sentence_train + self.recipe.data.train}
        return [DataUse(file_name(s.path), self.corpora.sizes[corpus], s.hub_name) for corpus, s in sections.items()]

    def trainer(self, model: Any, arguments: RecipeArguments) -> TranslationTrainer:
        train, validation = self._datasets(model, arguments.device)
        score = partial(self._mean_scores, num_beams=arguments.generation_num_beams or 1)
        collator = DocumentCollator(self.tokenizer)
        return TranslationTrainer(model, arguments, collator, train, validation, self.tokenizer, score=score)

    def finish(self, model: Any, arguments: RecipeArguments) -> dict[str, dict[str, Any]]:
        scale_adapters(model, arguments.adapter_strength)
        return self._validate(model, num_beams=None)

    def save_more(self, model: Any, folder: Path) -> None:
        section = self.recipe.model
        if self.backbone and section.is_frozen:
            # A sentence stage that trained only adapters has left the recipe's own backbone as it was.
            others = (getattr(model.config, name) for name in ("highway_form", "routing", "target_langs"))
            backbone = section.backbone if section.adds_adapters and not any(others) else None
            save_context_weights(model, backbone or self.backbone, folder / CONTEXT_FILE)

    def _datasets(self, model: Any, device: Any) -> tuple[datasets.Dataset, datasets.Dataset | None]:
        recipe, data = self.recipe, self.recipe.data
        cache, drafter, int8 = data.cache_dir or default_cache(), None, False
        if reads_context(model.config):
            drafter = model.to(device).eval()
            int8 = decodes_in_int8(drafter, recipe.drafts.precision)
            drafter = drafter if int8 else with_precision(drafter, recipe.drafts.precision)

        def build(section: CorpusSection) -> datasets.Dataset:
            codec, drafts = Codec(model.config, self.tokenizer, *recipe.direction(section)), None
            if drafter is not None:
                search = recipe.drafts
                decoder = ShardedDecoder(drafter, codec, search.batch_size, int8, int8, num_beams=search.num_beams)
                drafts = DraftStore(decoder, cache)
            builder = DatasetBuilder(model.config, codec, cache, drafts, data.max_sentence_tokens)
            return builder.build(self.corpora[section], self._selection(section))

        validation = datasets.concatenate_datasets(list(map(build, data.validation))) if data.validation else None
        return self._mixed(list(map(build, data.train))), validation

    def _mixed(self, parts: list[datasets.Dataset]) -> datasets.Dataset:
        """The training corpora as one, with the smaller directions repeated as the sampling temperature says."""
        recipe, whole = self.recipe, datasets.concatenate_datasets(parts)
        if recipe.data.sampling_temperature == 1:
            return whole
        directions = list(map(recipe.direction, recipe.data.train))
        of_row = np.repeat(list(map(directions.index, directions)), list(map(len, parts)))
        groups = [np.flatnonzero(of_row == direction) for direction in np.unique(of_row)]
        return whole.select(balanced_rows(groups, recipe.data.sampling_temperature, recipe.seed), keep_in_memory=True)

    def _selection(self, section: CorpusSection) -> Selection:
        settings = section.model_dump(include=set(Selection.__annotations__), exclude_none=True)
        settings.setdefault("target_context", self.recipe.data.target_context)
        return Selection(**settings, seed=self.recipe.seed)

    def _validate(self, model: Any, num_beams: int | None, retries: bool = True) -> dict[str, dict[str, Any]]:
        """Scores by corpus, from translating as a user would."""
        system = System(Translator.of(model, self.tokenizer), Options(retries=retries).updated(num_beams=num_beams))
        return {name: evaluate_corpus([system], corpus) for name, (_, corpus) in self.validation.items()}

    def _mean_scores(self, model: Any, num_beams: int) -> dict[str, float]:
        # A half-trained model fails so many checks that retries would triple the time.
        results = self._validate(model, num_beams, retries=False).values()
        scores = {metric: [result[metric] for result in results if metric in result] for metric in METRICS}
        return {metric: fmean(values) for metric, values in scores.items() if values}
