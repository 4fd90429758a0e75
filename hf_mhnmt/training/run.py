"""Carry out a recipe, from its corpora to a model folder."""

import logging
from pathlib import Path
from statistics import fmean
from typing import Any

import datasets
import numpy as np
from transformers import EarlyStoppingCallback, set_seed

from ..backbones.codec import Codec
from ..bundled.context_weights import save_context_weights
from ..corpora.corpus import Corpus
from ..corpora.dataset import DatasetBuilder, DocumentCollator, Selection, default_cache
from ..corpora.drafts import DraftStore
from ..corpora.sampler import balanced_rows
from ..decoding.precision import decodes_in_int8, with_precision
from ..decoding.sharded import ShardedDecoder
from ..distributed import is_main_process, on_main_process
from ..evaluation.corpus import System, evaluate_corpus
from ..hub.card import METRICS, DataUse, public_recipe, write_card
from ..hub.upload import CONTEXT_FILE
from ..local_paths import file_name
from ..portable.options import Options
from ..portable.two_pass import reads_context
from ..translation.translator import Translator
from .arguments import training_arguments
from .graph_model import check_graph_inputs
from .initial_model import check_backbone, check_model_settings, initial_model
from .output_folder import SENTENCE_MODEL, check_folder, final_files, is_finished, start_folder
from .publishing import Publisher
from .recipe import CorpusSection, Recipe
from .resuming import PathlessCheckpoints, fit, save_state
from .trainer import TranslationTrainer
from .weights import finished_checkpoints, load_average, scale_adapters, whole_model

logger = logging.getLogger(__name__)


def train(recipe: Recipe) -> None:
    """Everything is checked before any work. `recipe.output_dir` receives the final model."""
    check_model_settings(recipe)
    first_stage = recipe.sentence_stage(recipe.output_dir / SENTENCE_MODEL)
    corpora = _Corpora(recipe)
    if first_stage:
        training_arguments(first_stage, corpora.metric, "sentence_training")
    arguments = training_arguments(recipe, corpora.metric)
    resumes = on_main_process(lambda: check_folder(recipe))
    corpora.check()
    if recipe.model.architecture == "graph":
        check_graph_inputs(recipe, corpora.opened.values())
    check_backbone(recipe)
    on_main_process(Publisher(arguments).prepare)
    on_main_process(lambda: start_folder(recipe, resumes))

    if first_stage and not on_main_process(lambda: is_finished(first_stage.output_dir)):
        logger.info("Training the sentence-level model that will write the drafts.")
        _Stage(first_stage, corpora, recipe.model.backbone).run()
    _Stage(recipe, corpora, str(first_stage.output_dir) if first_stage else recipe.model.backbone).run()


class _Corpora:
    """A recipe's corpora, each opened and checked once."""

    def __init__(self, recipe: Recipe) -> None:
        data, self.direction = recipe.data, recipe.direction
        self.opened = {
            (s.files(), self.direction(s)): Corpus(s.path, *self.direction(s), s.reference, s.document_ids, s.encoding)
            for s in data.train + data.validation + data.sentence_train
        }
        self.metric = "accuracy" if all(self[section].is_contrastive() for section in data.validation) else "bleu"
        self.sizes: dict[Corpus, int] = {}

    def __getitem__(self, section: CorpusSection) -> Corpus:
        return self.opened[section.files(), self.direction(section)]

    def check(self) -> None:
        self.sizes = {corpus: corpus.check() for corpus in self.opened.values()}


class _Stage:
    """The training of one model, which starts from `backbone` or from scratch."""

    def __init__(self, recipe: Recipe, corpora: _Corpora, backbone: str | None) -> None:
        self.recipe = recipe
        self.corpora = corpora
        self.backbone = backbone
        self.arguments = training_arguments(recipe, corpora.metric)
        self.publisher = Publisher(self.arguments)

    def run(self) -> None:
        recipe, arguments = self.recipe, self.arguments
        set_seed(recipe.seed)
        model, self.tokenizer = initial_model(recipe, self.backbone, [self.corpora[s] for s in recipe.data.train])
        logger.info(f"Training {model.num_parameters(only_trainable=True):,} of {model.num_parameters():,} weights.")
        self._write_card(model, {})
        train_dataset, eval_dataset = self._datasets(model)
        patience = arguments.early_stopping_patience
        trainer = TranslationTrainer(
            model=model,
            args=arguments,
            data_collator=DocumentCollator(self.tokenizer),
            train_dataset=train_dataset,
            eval_dataset=eval_dataset,
            processing_class=self.tokenizer,
            callbacks=[PathlessCheckpoints(), self.publisher, *([EarlyStoppingCallback(patience)] if patience else [])],
            score=self._mean_scores,
        )
        checkpoints = Path(arguments.output_dir)
        fit(trainer, on_main_process(lambda: finished_checkpoints(checkpoints)), recipe.resume)

        model = whole_model(trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False))
        if arguments.average_checkpoints > 1:
            averaged = on_main_process(lambda: finished_checkpoints(checkpoints))[-arguments.average_checkpoints :]
            logger.info(f"Averaging the last {len(averaged)} checkpoints.")
            load_average(model, averaged)
        scale_adapters(model, arguments.adapter_strength)
        self._write_card(model, self._validate(model, num_beams=None))
        if is_main_process():
            self._save(model, trainer)
        on_main_process(lambda: None)  # the next stage reads what was saved

    def _datasets(self, model: Any) -> tuple[datasets.Dataset, datasets.Dataset | None]:
        recipe, data = self.recipe, self.recipe.data
        cache, drafter, int8 = data.cache_dir or default_cache(), None, False
        if reads_context(model.config):
            drafter = model.to(self.arguments.device).eval()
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
        results: dict[str, dict[str, Any]] = {}
        for number, section in enumerate(self.recipe.data.validation, 1):
            name = file_name(section.path)
            name = f"{name} ({number})" if name in results else name
            results[name] = evaluate_corpus([system], self.corpora[section])
        return results

    def _mean_scores(self, model: Any) -> dict[str, float]:
        # A half-trained model fails so many checks that retries would triple the time.
        results = self._validate(model, self.arguments.generation_num_beams or 1, retries=False).values()
        scores = {metric: [result[metric] for result in results if metric in result] for metric in METRICS}
        return {metric: fmean(values) for metric, values in scores.items() if values}

    def _write_card(self, model: Any, results: dict[str, dict[str, Any]]) -> None:
        recipe, card = self.recipe, self.recipe.card
        sections = {self.corpora[s]: s for s in recipe.data.sentence_train + recipe.data.train}.values()
        data = [DataUse(file_name(s.path), self.corpora.sizes[self.corpora[s]], s.hub_name) for s in sections]
        name, shown = card.name or file_name(str(recipe.output_dir.resolve())), public_recipe(recipe.to_yaml())
        write_card(model, name, recipe.model.backbone, card.license, data, results, shown, card.limits)

    def _save(self, model: Any, trainer: TranslationTrainer) -> None:
        recipe = self.recipe
        with final_files(recipe.output_dir) as folder:
            model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
            save_state(trainer.state, folder)
            if self.backbone and recipe.model.is_frozen:
                # A sentence stage that trained only adapters has left the recipe's own backbone as it was.
                others = (getattr(model.config, name) for name in ("highway_form", "routing", "target_langs"))
                backbone = recipe.model.backbone if recipe.model.adds_adapters and not any(others) else None
                save_context_weights(model, backbone or self.backbone, folder / CONTEXT_FILE)
        logger.info(f"Saved the model in {recipe.output_dir}.")
        self.publisher.push(recipe.output_dir)
