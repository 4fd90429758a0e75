"""Give a model the characters of its training corpus that its vocabulary lacks."""

import json
import logging
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, zip_longest

from tokenizers import Tokenizer
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ...portable.sentence_codec import SentenceCodec
from ...portable.unknown_token import ADDED_LETTERS, added_letters, lacking, unknown_id
from ...prose.spelling import UNKNOWN
from .rows import fit_rows, start_rows

logger = logging.getLogger(__name__)

# A character used less often would stay untrained, yet count as known, and so no longer be copied from the source.
SENTENCES_A_USE = 5000
EXAMPLES_A_LETTER = 128
MOST_EXAMPLES = 1024

Pair = tuple[str, str]


def add_missing_letters(model: PreTrainedModel, codec: SentenceCodec, pairs: Iterable[Pair]) -> str:
    """Add a token and a trainable row for each character that the sentence `pairs` need. Returns those characters.

    The model and the codec's tokenizer are changed in place, unless the embeddings are frozen. The unknown token then
    stays the label, as the mark that decoding fills.
    """
    tokenizer = codec.tokenizer
    if not model.get_input_embeddings().weight.requires_grad or unknown_id(tokenizer) is None:
        return ""
    examples = _examples_by_character(pairs)
    if not (letters := "".join(lacking(tokenizer, codec.encode_targets, sorted(examples)))):
        return ""
    if not _can_extend(model, tokenizer):
        logger.warning(f"The vocabulary lacks {' '.join(letters)}, and is of a kind that cannot be extended.")
        return ""
    rows = range(len(tokenizer), len(tokenizer) + len(letters))
    start_rows(model, rows, tokenizer.unk_token_id, [_relative(tokenizer, letter) for letter in letters])
    _add_pieces(tokenizer, letters)

    in_turn = chain.from_iterable(zip_longest(*(examples[letter] for letter in letters)))
    sources, targets = zip(*list(dict.fromkeys(filter(None, in_turn)))[:MOST_EXAMPLES], strict=True)
    encoded = zip(codec.source_inputs(sources), codec.encode_targets(targets), strict=True)
    fit_rows(model, rows, [{**inputs, "labels": labels} for inputs, labels in encoded])
    logger.info(f"Added to the vocabulary: {' '.join(letters)}")
    return letters


def _examples_by_character(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    """The first pairs that hold each character, for those that are common enough."""
    uses: Counter[str] = Counter()
    examples: defaultdict[str, list[Pair]] = defaultdict(list)
    total = 0
    for source, target in pairs:
        total += 1
        for character in set(unicodedata.normalize("NFKC", source + target)):
            uses[character] += 1
            if uses[character] <= EXAMPLES_A_LETTER:
                examples[character].append((source, target))
    return {c: examples[c] for c in uses if uses[c] * SENTENCES_A_USE >= total and c.isprintable() and c != UNKNOWN}


def _can_extend(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> bool:
    backend = getattr(tokenizer, "backend_tokenizer", None)
    one_vocabulary = not getattr(model.config, "target_vocab_size", None)
    return one_vocabulary and backend is not None and type(backend.model).__name__ in ("Unigram", "BPE")


def _relative(tokenizer: PreTrainedTokenizerBase, letter: str) -> int:
    """The token of the same letter in the other case or, failing that, without its accent, or else the unknown one."""
    forms = (letter.swapcase(), unicodedata.normalize("NFD", letter)[0])
    ids = (tokenizer.convert_tokens_to_ids(form) for form in forms)
    return next((id_ for id_ in ids if id_ not in (None, tokenizer.unk_token_id)), tokenizer.unk_token_id)


def _add_pieces(tokenizer: PreTrainedTokenizerBase, letters: str) -> None:
    """As pieces of the subword model. `add_tokens` would split the word, and decode cœur as `cœ ur`."""
    backend = tokenizer.backend_tokenizer
    state = json.loads(backend.to_str())
    pieces = state["model"]["vocab"]
    # Ids are positions, so the special tokens that follow the pieces join them and keep theirs.
    tokens = [*tokenizer.convert_ids_to_tokens(range(len(pieces), len(tokenizer))), *letters]
    if isinstance(pieces, dict):
        pieces |= {token: id_ for id_, token in enumerate(tokens, len(pieces))}
    else:
        lowest = min(score for _, score in pieces)
        pieces += [[token, lowest] for token in tokens]
    backend.model = Tokenizer.from_str(json.dumps(state)).model
    tokenizer.init_kwargs[ADDED_LETTERS] = added_letters(tokenizer) + letters
