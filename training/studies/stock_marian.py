"""The peer of our Transformer: transformers' own `MarianMTModel` under the stock `Seq2SeqTrainer`.

It gets the recipe's data, vocabulary, size, dropout, label smoothing and training arguments.
"""

import dataclasses
from typing import Any

from transformers import (
    DataCollatorForSeq2Seq,
    MarianConfig,
    MarianMTModel,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    set_seed,
)

from hf_mhnmt import prepare_dataset
from hf_mhnmt.corpora.corpus import Corpus
from hf_mhnmt.training.arguments import training_arguments
from hf_mhnmt.training.initial_model import initial_model
from hf_mhnmt.training.recipe import TranslationRecipe

SHARED = ("vocab_size", "d_model", "activation_function", "scale_embedding")
SHARED_ENDINGS = ("_layers", "_ffn_dim", "_attention_heads", "dropout", "_token_id")


def marian_like(config: Any) -> MarianMTModel:
    known = MarianConfig().to_dict()
    names = [name for name in config.to_dict() if name in known and name.endswith((*SHARED, *SHARED_ENDINGS))]
    settings = {name: getattr(config, name) for name in names}
    # On a CPU, eager attention trains quicker than the default.
    return MarianMTModel(MarianConfig(**settings, forced_eos_token_id=None, attn_implementation="eager"))


class _Trainer(Seq2SeqTrainer):
    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        """Without label smoothing, so that the validation loss is the same measure as ours."""
        smoother, self.label_smoother = self.label_smoother, None
        try:
            return super().evaluate(*args, **kwargs)
        finally:
            self.label_smoother = smoother


def train_stock_marian(recipe: TranslationRecipe) -> None:
    (train,), (validation,), languages = recipe.data.train, recipe.data.validation, recipe.directions()[0]
    set_seed(recipe.seed)
    ours, tokenizer = initial_model(recipe, None, [Corpus(train.path, *languages)])
    datasets = [
        prepare_dataset(part.path, ours, tokenizer, *languages).select_columns(["input_ids", "labels", "length"])
        for part in (train, validation)
    ]
    resolved = training_arguments(recipe, "loss")
    stock = {field.name for field in dataclasses.fields(Seq2SeqTrainingArguments)}
    settings = {name: value for name, value in recipe.training.items() if name in stock} | {
        "label_smoothing_factor": ours.config.label_smoothing,
        "train_sampling_strategy": "group_by_length",
        "eval_strategy": "steps",
        "prediction_loss_only": True,
        "save_strategy": "no",
        "seed": recipe.seed,
        "bf16": resolved.bf16,
        "use_cpu": resolved.use_cpu,
    }
    arguments, model = Seq2SeqTrainingArguments(str(recipe.output_dir), **settings), marian_like(ours.config)
    trainer = _Trainer(model, arguments, DataCollatorForSeq2Seq(tokenizer, model), *datasets, tokenizer)
    trainer.train()
    model.config.use_cache = True  # the Trainer turns it off
    trainer.save_model()
    trainer.save_state()
