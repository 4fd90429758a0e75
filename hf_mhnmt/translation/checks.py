"""What went wrong with a sentence, in words for the user."""

import logging

from ..models.sentence_codec import SentenceCodec
from ..models.sentence_decoder import Hypothesis
from ..models.two_pass import Observer

logger = logging.getLogger(__name__)


class Reporter(Observer):
    """An observer that also hears of faults. This one logs them."""

    def fault(self, document: int, segment: int, offset: int, message: str) -> None:
        logger.warning(f"Document {document + 1}, segment {segment + 1}, character {offset + 1}: {message}")


class Silent(Reporter):
    def fault(self, document: int, segment: int, offset: int, message: str) -> None:
        pass


def faults(source: str, best: Hypothesis, codec: SentenceCodec) -> list[str]:
    if not best.text:
        return ["the model gave no translation, so the source was kept."]
    found = ["the translation reached the length limit and may be incomplete."] if best.unfinished else []
    if codec.tokenizer.eos_token and codec.tokenizer.eos_token in source:
        found.append(f"the model reads {codec.tokenizer.eos_token} as the end of its input, so text may be missing.")
    if unreadable := _unreadable(source, codec):
        found.append(f"the model's vocabulary lacks {' '.join(unreadable)}, which may be missing from the translation.")
    elif codec.tokenizer.unk_token_id in best.ids[1:]:
        found.append(f"a letter that the model's vocabulary lacks is missing from: {best.text}")
    return found


def _unreadable(source: str, codec: SentenceCodec) -> list[str]:
    unknown = codec.tokenizer.unk_token_id
    if unknown not in codec.encode_sources([source])[0]:
        return []
    characters = list(dict.fromkeys(source))
    return [c for c, ids in zip(characters, codec.encode_sources(characters), strict=True) if unknown in ids]
