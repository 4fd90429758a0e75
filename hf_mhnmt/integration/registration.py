"""Tell transformers about our models and bring back its translation task.

Every use of the private registries of transformers and evaluate is in this file.
"""

import inspect
from functools import wraps
from types import ModuleType
from typing import Any

from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoModelForSeq2SeqLM, pipelines
from wrapt import register_post_import_hook

from ..hub.saving import equip_models
from ..models.architectures import ARCHITECTURES, LANGUAGE_MODELS
from ..portable.pipeline_base import SentencePipeline, task_languages


def register(_: ModuleType) -> None:
    for auto_class, models in ((AutoModelForSeq2SeqLM, ARCHITECTURES), (AutoModelForCausalLM, LANGUAGE_MODELS)):
        for model_class in models.values():
            config_class = model_class.config_class
            AutoConfig.register(config_class.model_type, config_class, exist_ok=True)
            AutoModel.register(config_class, model_class.bare_model_class, exist_ok=True)
            auto_class.register(config_class, model_class, exist_ok=True)
    equip_models()
    _register_translation_task()
    _explain_missing_tokenizers()
    register_post_import_hook(f"{__package__}.trainer:adjust_trainers", "transformers.trainer")
    register_post_import_hook(f"{__package__}.lora:register_targets", "peft.utils.constants")
    register_post_import_hook(_register_evaluator, "evaluate.evaluator")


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
    """A translation pipeline's tokenizer that lacks its files would fail with an error that does not say so."""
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


def _register_evaluator(module: Any) -> None:
    class TranslationEvaluator(module.TranslationEvaluator):
        """Given a pipeline, evaluate's own class asks for a TensorFlow class that transformers 5 no longer has."""

        def prepare_pipeline(self, model_or_pipeline: Any, *args: Any, **kwargs: Any) -> Any:
            if isinstance(model_or_pipeline, SentencePipeline):
                return model_or_pipeline
            return super().prepare_pipeline(model_or_pipeline, *args, **kwargs)

    module.SUPPORTED_EVALUATOR_TASKS["translation"]["implementation"] = TranslationEvaluator
