"""`generate(tokenizer=...)`: token ids in, and the ids of the pipeline's translation out."""

from typing import Any

import torch
from torch import Tensor

from .options import Options
from .prefixes import prefix_length, real_tokens
from .sentence_translator import SentenceTranslator
from .streaming import show
from .unknown_token import marked_text

_READ_AS_TEXT = {
    "input_ids": "attention_mask",
    "source_context_ids": "source_context_mask",
    "target_context_ids": "target_context_mask",
    "draft_ids": "draft_mask",
}
# These are about the steps of one search, and a translation takes several.
_OF_ONE_SEARCH = (
    "encoder_outputs", "inputs_embeds", "decoder_input_ids", "past_key_values", "edges", "source_lang_ids",
    "target_lang_ids", "return_dict_in_generate", "stop_strings", "assistant_model", "custom_generate",
)  # fmt: skip


def wants_translation(keywords: dict[str, Any], generation_config: Any) -> bool:
    """Whether this call of `generate()` has a tokenizer, and asks for nothing that only a single search can give."""
    values = (keywords.get(name, getattr(generation_config, name, None)) for name in _OF_ONE_SEARCH)
    is_plain = all(value is None or value is False for value in values)
    return is_plain and keywords.get("tokenizer") is not None and keywords.get("input_ids") is not None


def generate_translation(model: Any, tokenizer: Any, **keywords: Any) -> Tensor:
    """Each row is a document or, if there are context inputs, one sentence."""
    config, device, size = model.config, keywords["input_ids"].device, len(keywords["input_ids"])
    columns = {}
    for name, mask_name in _READ_AS_TEXT.items():
        ids, mask = keywords.pop(name, None), keywords.pop(mask_name, None)
        columns[name] = [] if ids is None or not ids.numel() else real_tokens(ids, mask, config.pad_token_id)
    keywords.pop("labels", None)
    options, translator = Options().updated(**keywords), SentenceTranslator(model, tokenizer)

    def texts(rows: list[list[int]]) -> list[str]:
        return [marked_text(tokenizer, row).strip() for row in rows]

    prefixes = config.prefix_ids or []
    own = {marked_text(tokenizer, row[: prefix_length(row, prefixes)]).strip() for row in columns["input_ids"]} - {""}
    if len(own) > 1:
        raise ValueError("With a tokenizer, all rows of a batch must have the same prefix, or none.")
    options = options.updated(prefix=f"{own.pop()} " if own else None)
    decoder = translator.decoder(options)
    sources, earlier = (
        [text.removeprefix(decoder.codec.prefix.strip()).strip() for text in texts(columns[name])]
        for name in ("input_ids", "source_context_ids")
    )
    targets, drafts = texts(columns["target_context_ids"]), texts(columns["draft_ids"])
    if targets and len(targets) != len(earlier):
        raise ValueError("With a tokenizer, each sentence of target_context_ids needs one in source_context_ids.")
    if earlier or drafts:
        pairs, slots = list(zip(earlier, targets or [""] * len(earlier), strict=True)), len(earlier) // size
        contexts = [[pair for pair in pairs[row * slots : (row + 1) * slots] if pair[0]] for row in range(size)]
        found = translator.revise(sources, drafts or [""] * size, contexts, options)
    else:
        found = [result.texts for (result,) in translator.translate([[text] for text in sources], options)]
    written = [text for ranked in found for text in ranked]
    show(written, options.streamer, tokenizer)
    start = decoder.options.get("decoder_start_token_id", model.generation_config.decoder_start_token_id)
    rows = [torch.tensor([start, *labels], device=device) for labels in decoder.codec.encode_targets(written)]
    return torch.nn.utils.rnn.pad_sequence(rows, True, config.pad_token_id)
