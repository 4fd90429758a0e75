"""Train a SentencePiece vocabulary that can spell any text."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import sentencepiece
from tokenizers import processors
from transformers import TokenizersBackend

from ..errors import InputError


def train_tokenizer(
    sentences: Iterator[str], vocab_size: int, seed: int = 0, sample: int = 200_000
) -> TokenizersBackend:
    """A unigram vocabulary with byte fallback, learnt from a `sample` of the sentences, which is held in memory.

    A small corpus may give fewer than `vocab_size` pieces.
    """
    model = io.BytesIO()
    sentencepiece.set_random_generator_seed(seed)
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=sentences,
            model_writer=model,
            vocab_size=vocab_size,
            hard_vocab_limit=False,
            byte_fallback=True,
            normalization_rule_name="identity",
            input_sentence_size=sample,
            pad_id=0,
            eos_id=1,
            unk_id=2,
            bos_id=-1,
            minloglevel=2,
        )
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"Cannot train a vocabulary of {vocab_size} pieces: {str(error).rpartition('] ')[2]}"
        ) from None
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "tokenizer.model").write_bytes(model.getvalue())
        backend = TokenizersBackend.from_pretrained(folder).backend_tokenizer
    backend.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    return TokenizersBackend(
        tokenizer_object=backend,
        pad_token="<pad>",
        eos_token="</s>",
        unk_token="<unk>",
        model_input_names=["input_ids", "attention_mask"],
    )
