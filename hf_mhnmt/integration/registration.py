"""Tell transformers about our models and bring back its translation task.

Every patch to transformers and evaluate, and every use of their private registries, is in this file.
"""

import inspect
from functools import wraps
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoModelForSeq2SeqLM, pipelines

from ..models.checkpoint import CARD_FILE, PortableCheckpoint
from ..models.clsr.modeling_clsr import ClsrForConditionalGeneration
from ..models.graph.modeling_graph import GraphSeq2SeqForConditionalGeneration
from ..models.highway.configuration_highway_lm import HighwayLMConfig
from ..models.highway.modeling_highway import HighwayForConditionalGeneration
from ..models.highway.modeling_highway_lm import HighwayLMForCausalLM, HighwayLMModel
from ..models.multihop.modeling_multihop import MultiHopForConditionalGeneration
from ..models.transformer.modeling_transformer import TransformerForConditionalGeneration
from ..portable.pipeline_base import SentencePipeline, task_languages
from .import_hook import after_import

ARCHITECTURES: dict[str, Any] = {
    "transformer": TransformerForConditionalGeneration,
    "multihop": MultiHopForConditionalGeneration,
    "highway": HighwayForConditionalGeneration,
    "clsr": ClsrForConditionalGeneration,
    "graph": GraphSeq2SeqForConditionalGeneration,
}


def register() -> None:
    for model_class in ARCHITECTURES.values():
        config_class = model_class.config_class
        AutoConfig.register(config_class.model_type, config_class, exist_ok=True)
        AutoModel.register(config_class, model_class.bare_model_class, exist_ok=True)
        AutoModelForSeq2SeqLM.register(config_class, model_class, exist_ok=True)
    AutoConfig.register(HighwayLMConfig.model_type, HighwayLMConfig, exist_ok=True)
    AutoModel.register(HighwayLMConfig, HighwayLMModel, exist_ok=True)
    AutoModelForCausalLM.register(HighwayLMConfig, HighwayLMForCausalLM, exist_ok=True)
    _register_translation_task()
    _explain_missing_tokenizers()
    after_import("transformers.trainer", _keep_cards_in_trainer)
    after_import("transformers.trainer", _let_trainer_route)
    after_import("evaluate.evaluator.text2text_generation", _let_evaluator_take_pipelines)


def _register_translation_task() -> None:
    # pipeline() refuses a removed task before it looks at the registry.
    getattr(pipelines, "REMOVED_TASKS", {}).pop("translation", None)
    registry = pipelines.PIPELINE_REGISTRY
    registry.supported_tasks["translation"] = _TranslationTask("translation")
    check_other_task = registry.check_task

    def check_task(task: str) -> tuple[str, dict[str, Any], Any]:
        if task_languages(task) != (None, None):
            return "translation", _TranslationTask(task), None
        return check_other_task(task)

    registry.check_task = check_task


def _explain_missing_tokenizers() -> None:
    """Most tokenizers that lack their files fail inside pipeline(), with an error that does not say so."""
    resolve = pipelines._resolve_tokenizer

    @wraps(resolve)
    def resolve_tokenizer(*args: Any, **kwargs: Any) -> Any:
        given = inspect.signature(resolve).bind(*args, **kwargs).arguments
        if not str(given.get("task")).startswith("translation") or given.get("tokenizer") is not None:
            return resolve(*args, **kwargs)
        from ..backbones.loading import reading_tokenizer

        with reading_tokenizer(given.get("model_name") or ""):
            return resolve(*args, **kwargs)

    pipelines._resolve_tokenizer = resolve_tokenizer


class _TranslationModel(AutoModelForSeq2SeqLM):
    """What pipeline() loads a named model with."""

    @classmethod
    def from_pretrained(cls, name: str, **options: Any) -> Any:
        from ..backbones.loading import load_weights

        return load_weights(name, **options)


class _TranslationTask(dict[str, Any]):
    """A registry entry whose default model is worked out, and so downloaded, only if no model was named."""

    def __init__(self, task: str) -> None:
        super().__init__(pt=(_TranslationModel,), type="text")
        self.task = task

    def __missing__(self, key: str) -> Any:
        if key == "impl":
            from .pipeline import TranslationPipeline

            return TranslationPipeline
        if key == "default":
            from ..translation.default_models import default_model

            return {"model": (default_model(*task_languages(self.task)), "main")}
        raise KeyError(key)


def _keep_cards_in_trainer(module: Any) -> None:
    """`Trainer.push_to_hub` saves the model and then writes a generic card over ours."""
    create = module.Trainer.create_model_card

    @wraps(create)
    def create_model_card(trainer: Any, *args: Any, **fields: Any) -> None:
        ours = isinstance(trainer.model, PortableCheckpoint) and Path(trainer.args.output_dir, CARD_FILE).exists()
        if not ours or any(args) or any(value for name, value in fields.items() if name != "model_name"):
            create(trainer, *args, **fields)  # whoever gives a card's fields wants that card

    module.Trainer.create_model_card = create_model_card


def _let_trainer_route(module: Any) -> None:
    """Left alone, a Trainer would train CLSR's gates without their noise and, under label smoothing, their budget."""
    initialise = module.Trainer.__init__

    @wraps(initialise)
    def __init__(trainer: Any, *args: Any, **kwargs: Any) -> None:
        initialise(trainer, *args, **kwargs)
        if getattr(getattr(trainer.model, "config", None), "routing", None) == "learned":
            from ..training.routing_noise import RoutingNoise

            trainer.add_callback(RoutingNoise)
            if trainer.label_smoother is not None:  # it would replace the model's loss
                trainer.model.config.label_smoothing, trainer.label_smoother = trainer.label_smoother.epsilon, None

    module.Trainer.__init__ = __init__


def _let_evaluator_take_pipelines(module: Any) -> None:
    """Given a pipeline, evaluate asks for a TensorFlow class that transformers 5 no longer has."""
    prepare = module.TranslationEvaluator.prepare_pipeline

    @wraps(prepare)
    def prepare_pipeline(evaluator: Any, model_or_pipeline: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(model_or_pipeline, SentencePipeline):
            return model_or_pipeline
        return prepare(evaluator, model_or_pipeline, *args, **kwargs)

    module.TranslationEvaluator.prepare_pipeline = prepare_pipeline
