"""A streamer is given the final translation. The search cannot feed it, since a draft may yet change."""

from collections.abc import Iterable, Iterator
from typing import Any

import torch


def show(translations: Iterable[str], streamer: Any, tokenizer: Any) -> None:
    """Give the streamer, if there is one, each translation on a line of its own."""
    list(streamed(["\n".join(translations)], streamer, tokenizer))


def streamed(texts: Iterable[str], streamer: Any, tokenizer: Any) -> Iterator[str]:
    """Pass `texts` on, and show each to the streamer if there is one."""
    if streamer is None:
        yield from texts
    elif hasattr(streamer, "on_finalized_text"):  # it takes text, which can hold letters that tokens cannot
        for text in texts:
            streamer.on_finalized_text(text)
            yield text
        streamer.on_finalized_text("", stream_end=True)
    else:
        streamer.put(torch.tensor([[tokenizer.pad_token_id or 0]]))  # generate() begins with the prompt
        for text in texts:
            for token in tokenizer(text_target=text, add_special_tokens=False, verbose=False)["input_ids"]:
                streamer.put(torch.tensor([token]))
            yield text
        streamer.end()
