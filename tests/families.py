"""Tiny random transformers models of each importable family, and tokenizers of their own classes."""

import io
import json

import sentencepiece
import torch
import transformers
from tiny import scramble

BART_SIZE = {
    "d_model": 16,
    "encoder_layers": 2,
    "decoder_layers": 3,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 24,
    "decoder_ffn_dim": 20,
    "max_position_embeddings": 128,
}
T5_SIZE = {"d_model": 16, "d_kv": 6, "d_ff": 24, "num_layers": 2, "num_decoder_layers": 3, "num_heads": 3}
T5_SIZE |= {"decoder_start_token_id": 0, "relative_attention_num_buckets": 8, "relative_attention_max_distance": 12}
MARIAN_IDS = {"pad_token_id": 2, "decoder_start_token_id": 2, "eos_token_id": 0, "scale_embedding": True}

FAMILIES = {
    "t5": ("T5", T5_SIZE),
    "t5-gated": ("T5", T5_SIZE | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}),
    "t5-gated-silu": ("T5", T5_SIZE | {"feed_forward_proj": "gated-silu"}),
    "mt5": ("MT5", T5_SIZE),
    "marian": ("Marian", BART_SIZE | MARIAN_IDS | {"activation_function": "swish"}),
    "marian-two-vocabularies": (
        "Marian",
        BART_SIZE | MARIAN_IDS | {"share_encoder_decoder_embeddings": False, "decoder_vocab_size": 55},
    ),
    "m2m100": ("M2M100", BART_SIZE),
    "bart": ("Bart", BART_SIZE),
    "bart-untied": ("Bart", BART_SIZE | {"tie_word_embeddings": False}),
    "mbart": ("MBart", BART_SIZE | {"scale_embedding": True}),
    "pegasus": ("Pegasus", BART_SIZE),  # not importable
}


def original(family, **options):
    name, settings = FAMILIES[family]
    torch.manual_seed(0)
    config = getattr(transformers, f"{name}Config")(**{"vocab_size": 50} | settings | options)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    fixed = {name: p.clone() for name, p in model.named_parameters() if not p.requires_grad}  # sinusoid tables
    scramble(model).load_state_dict(fixed, strict=False)
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias.normal_()
    return model


def family_tokenizer(kind, sentences, folder, tags=(), **options):
    """`marian`, `marian-multi`, `t5`, `m2m100`, `nllb`, `mbart` or `mbart50`. Marian and T5 take `tags`."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences), model_writer=model, vocab_size=150, character_coverage=1.0, minloglevel=2
    )
    spm, vocab = folder / "pieces.model", folder / "pieces.json"
    spm.write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_file=str(spm))
    scored = [(processor.id_to_piece(index), processor.get_score(index)) for index in range(3, 150)]
    pieces = [piece for piece, _ in scored]
    fairseq = ["<s>", "<pad>", "</s>", "<unk>"]

    def numbered(tokens):
        ids = {token: index for index, token in enumerate(tokens)}
        vocab.write_text(json.dumps(ids))
        return ids

    if kind.startswith("marian"):
        tags = [">>deu<<", ">>fra<<"] if kind == "marian-multi" else tags
        numbered(["</s>", "<unk>", "<pad>", *tags, *pieces])
        languages = {"source_lang": "en", "target_lang": "mul" if tags else "de"}
        return transformers.MarianTokenizer(str(spm), str(spm), str(vocab), **languages | options)
    if kind == "t5":
        first = [(token, 0.0) for token in ("<pad>", "</s>", "<unk>", *tags)]
        return transformers.T5Tokenizer(vocab=first + scored, extra_ids=0)
    if kind == "m2m100":
        numbered([*fairseq, *pieces])
        return transformers.M2M100Tokenizer(str(vocab), str(spm))
    if kind == "nllb":
        letters = sorted({letter for piece in pieces for letter in piece})
        return transformers.NllbTokenizer(vocab=numbered([*fairseq, *letters]), merges=[])
    tokenizer_class = transformers.MBartTokenizer if kind == "mbart" else transformers.MBart50Tokenizer
    return tokenizer_class(vocab=[(token, 0.0) for token in fairseq] + scored)
