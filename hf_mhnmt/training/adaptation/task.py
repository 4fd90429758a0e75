"""Train new adapters on single sentences. The context weights and the model's settings stay as they are."""

import logging
from pathlib import Path
from typing import Any

import datasets

from ...backbones.codec import Codec, set_direction
from ...backbones.loading import load_into_stack
from ...corpora.corpus import Corpus
from ...corpora.dataset import DatasetBuilder, DocumentCollator, default_cache
from ...hub.card import METRICS
from ...layers.low_rank import adapter_parameters
from ...local_paths import file_name
from ...models.transformer.growth import grown
from ..arguments import RecipeArguments, training_arguments
from ..initial_model import refuse_backbone_in_output
from ..recipe import AdaptationRecipe, CorpusSection
from ..trainer import TranslationTrainer
from ..translation_task import TranslationTask
from ..weights import merge_adapters
from .held_out import hold_out

logger = logging.getLogger(__name__)


class AdaptationTask(TranslationTask):
    """Without `data.validation`, pairs of the first training corpus are held out."""

    recipe: AdaptationRecipe

    def arguments(self) -> RecipeArguments:
        return training_arguments(self.recipe, "loss")  # on a few hundred pairs, BLEU is too noisy to stop by

    def check_inputs(self, checkpoints: list[Path]) -> None:
        recipe, corpora = self.recipe, self.corpora
        corpora.check()
        if not recipe.data.validation:
            first = recipe.data.train[0]
            rest, held = hold_out(corpora[first], corpora.sizes[corpora[first]], recipe.adapt.held_out, recipe.seed)
            corpora[first], corpora.sizes[rest] = rest, rest.check()
            self.validation = {f"{file_name(first.path)} (held out)": (first, held)}
        refuse_backbone_in_output(recipe)
        model, tokenizer = load_into_stack(str(self.backbone))
        for direction in recipe.directions():
            Codec(model.config, tokenizer, *direction)

    def initial_model(self) -> Any:
        loaded, self.tokenizer = load_into_stack(str(self.backbone))
        merge_adapters(loaded.float())  # so that `adapter_strength` leads back to this model, not to its backbone
        model = grown(type(loaded), loaded, {"adapter_rank": self.recipe.adapt.rank}).requires_grad_(False)
        for name, weight in adapter_parameters(model).items():
            weight.requires_grad_(".context." not in name)
        model.set_attn_implementation(self.recipe.model.attention)
        directions, is_multilingual = self.recipe.directions(), model.config.source_langs or model.config.target_langs
        if len(directions) == 1 and not is_multilingual:
            set_direction(model, self.tokenizer, *directions[0])
        return model

    def trainer(self, model: Any, arguments: RecipeArguments) -> TranslationTrainer:
        data = self.recipe.data

        def sentences(section: CorpusSection, corpus: Corpus) -> datasets.Dataset:
            codec, cache = Codec(model.config, self.tokenizer, *corpus.languages), data.cache_dir or default_cache()
            builder = DatasetBuilder(model.config, codec, cache, None, data.max_sentence_tokens)
            return builder.build(corpus, self._selection(section))

        train = self._mixed([sentences(section, self.corpora[section]) for section in data.train])
        validation = datasets.concatenate_datasets([sentences(*each) for each in self.validation.values()])
        logger.info("Scoring the model before it is adapted.")
        self.before = self._validate(model.to(arguments.device), num_beams=None)
        collator = DocumentCollator(self.tokenizer)
        return TranslationTrainer(model, arguments, collator, train, validation, self.tokenizer, with_context=False)

    def finish(self, model: Any, arguments: RecipeArguments) -> dict[str, dict[str, Any]]:
        self.after = super().finish(model, arguments)
        return self.after

    def summary(self) -> list[str]:
        return [
            f"{METRICS[metric]} on {name}: {self.before[name][metric]:.2f} before, {after[metric]:.2f} after"
            for name, after in self.after.items()
            for metric in METRICS
            if metric in after
        ]
