"""Tell transformers about our models and bring back its translation task.

Every use of transformers' internals, beyond the hooks that it offers to subclasses, is in this file.
"""

from typing import Any

from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, pipelines

from .models.modeling_multihop import MultiHopForConditionalGeneration
from .models.modeling_transformer import TransformerForConditionalGeneration
from .models.pipeline_base import task_languages

ARCHITECTURES = {"transformer": TransformerForConditionalGeneration, "multihop": MultiHopForConditionalGeneration}


def register() -> None:
    for model_class in ARCHITECTURES.values():
        config_class = model_class.config_class
        AutoConfig.register(config_class.model_type, config_class, exist_ok=True)
        AutoModel.register(config_class, model_class.bare_model_class, exist_ok=True)
        AutoModelForSeq2SeqLM.register(config_class, model_class, exist_ok=True)
    _register_translation_task()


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


class _TranslationTask(dict[str, Any]):
    """A registry entry whose default model is worked out, and so downloaded, only if no model was named."""

    def __init__(self, task: str) -> None:
        super().__init__(pt=(AutoModelForSeq2SeqLM,), type="text")
        self.task = task

    def __missing__(self, key: str) -> Any:
        if key == "impl":
            from .translation.pipeline import TranslationPipeline

            return TranslationPipeline
        if key == "default":
            from .translation.default_models import default_model

            return {"model": (default_model(*task_languages(self.task)), "main")}
        raise KeyError(key)
