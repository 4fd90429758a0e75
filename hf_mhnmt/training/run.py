"""Carry out a recipe, from its corpora to a model folder."""

import dataclasses
import logging
import shutil
import tempfile
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import cached_assets_path
from transformers import set_seed
from transformers.trainer_utils import get_last_checkpoint

from ..atomic import require_empty, write_file
from ..bundled.context_weights import save_context_weights
from ..codec import Codec
from ..corpora.collator import DocumentCollator
from ..corpora.drafts import DraftStore
from ..decoding.precision import with_precision
from ..errors import InputError
from ..models.modeling_multihop import MultiHopForConditionalGeneration
from ..models.modeling_transformer import TransformerForConditionalGeneration
from ..models.sentence_decoder import SentenceDecoder
from .dataset import DatasetBuilder
from .initial_model import check_model_settings, initial_model
from .recipe import Recipe, refuse_unknown_keys
from .trainer import TranslationTrainer, TranslationTrainingArguments

logger = logging.getLogger(__name__)

CHECKPOINTS = "checkpoints"
DEFAULT_CONTEXT_DROPOUT = 0.2


def train(recipe: Recipe) -> None:
    """Everything is checked before any work. `recipe.output_dir` receives the final model."""
    check_model_settings(recipe)
    arguments = _training_arguments(recipe)
    if not recipe.resume:
        require_empty(recipe.output_dir)
    for section in recipe.data.train + recipe.data.validation:
        recipe.corpus(section).check()

    set_seed(recipe.seed)
    model, codec = initial_model(recipe)
    trainable = model.num_parameters(only_trainable=True)
    logger.info(f"Training {trainable:,} of {model.num_parameters():,} weights.")
    builder = _dataset_builder(recipe, model, codec, arguments)
    with tempfile.TemporaryDirectory(dir=_cache_folder(recipe)) as scratch:
        validation = recipe.data.validation
        trainer = TranslationTrainer(
            model=model,
            args=arguments,
            data_collator=DocumentCollator(model.config.pad_token_id),
            train_dataset=builder.build(recipe.data.train, Path(scratch) / "train.arrow"),
            eval_dataset=builder.build(validation, Path(scratch) / "validation.arrow") if validation else None,
            processing_class=codec.tokenizer,
        )
        trainer.train(resume_from_checkpoint=get_last_checkpoint(arguments.output_dir) if recipe.resume else None)
    if trainer.is_world_process_zero():
        _save(recipe, trainer, codec)


def _training_arguments(recipe: Recipe) -> TranslationTrainingArguments:
    fixed: dict[str, Any] = {
        "output_dir": str(recipe.output_dir / CHECKPOINTS),
        "seed": recipe.seed,
        "remove_unused_columns": False,
    }
    known = [field.name for field in dataclasses.fields(TranslationTrainingArguments) if field.name not in fixed]
    refuse_unknown_keys(recipe.training, known, "training: ")
    if recipe.training.get("label_smoothing_factor"):
        raise InputError(
            "training.label_smoothing_factor would bypass the model's loss. Set model.config.label_smoothing."
        )
    multihop = recipe.model.architecture == "multihop"
    frozen = multihop and recipe.model.freeze_backbone is not False
    if recipe.training.get("distillation") and not frozen:
        raise InputError("training.distillation needs a multi-hop model with a frozen backbone.")
    if recipe.training.get("eval_strategy", "no") != "no" and not recipe.data.validation:
        raise InputError("training.eval_strategy needs data.validation.")
    defaults: dict[str, Any] = {
        "eval_strategy": "epoch" if recipe.data.validation else "no",
        "prediction_loss_only": True,
        "save_total_limit": 2,
        "dataloader_pin_memory": False,
        "context_dropout": DEFAULT_CONTEXT_DROPOUT if multihop and not frozen else 0.0,
    }
    try:
        return TranslationTrainingArguments(**defaults | recipe.training | fixed)
    except (ValueError, TypeError) as error:
        raise InputError(f"training: {error}") from None


def _cache_folder(recipe: Recipe) -> Path:
    folder = recipe.data.cache_dir or cached_assets_path("hf_mhnmt", subfolder="training")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _dataset_builder(
    recipe: Recipe, model: TransformerForConditionalGeneration, codec: Codec, arguments: TranslationTrainingArguments
) -> DatasetBuilder:
    limit = min(recipe.data.max_sentence_tokens, model.config.max_position_embeddings)
    if not isinstance(model, MultiHopForConditionalGeneration):
        return DatasetBuilder(recipe, codec, window=0, limit=limit, drafts=None)
    drafter = with_precision(model.to(arguments.device).eval(), recipe.drafts.precision)
    decoder = SentenceDecoder(drafter, codec, recipe.drafts.batch_size, num_beams=recipe.drafts.num_beams)
    return DatasetBuilder(recipe, codec, model.config.window, limit, DraftStore(decoder, _cache_folder(recipe)))


def _save(recipe: Recipe, trainer: TranslationTrainer, codec: Codec) -> None:
    folder, model = recipe.output_dir, trainer.model
    model.config.use_cache = True  # the Trainer turned it off
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        model.save_pretrained(scratch)
        codec.tokenizer.save_pretrained(scratch)
        trainer.state.save_to_json(f"{scratch}/trainer_state.json")
        if recipe.model.backbone and model.num_parameters(only_trainable=True) < model.num_parameters():
            save_context_weights(model, recipe.model.backbone, Path(scratch) / "context.safetensors")
        # Nothing loads without the config, so moving it last makes the folder whole or unusable.
        for path in sorted(Path(scratch).iterdir(), key=lambda path: path.name == "config.json"):
            path.replace(folder / path.name)
    write_file(folder / "recipe.yaml", yaml.safe_dump(recipe.model_dump(mode="json"), sort_keys=False).encode())
    if not any(Path(trainer.args.output_dir).iterdir()):
        shutil.rmtree(trainer.args.output_dir)
    logger.info(f"Saved the model in {folder}.")
