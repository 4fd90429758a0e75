"""Pretrained word vectors in word2vec's text format."""

import math
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..errors import InputError
from ..models.graph.graph_inputs import SPACE_MARKS
from .readers.lines import TextFile, line_error, open_bytes


def load_word_vectors(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, path: str | Path) -> int:
    """Copy vectors into the model's token embeddings, and return how many tokens got one.

    A token takes the vector of its own spelling. One that starts a word may take that word's, or its lower case's.
    """
    weight = model.get_input_embeddings().weight
    special = set(tokenizer.all_special_ids)
    spellings = {
        id_: _spellings(token, tokenizer) for token, id_ in tokenizer.get_vocab().items() if id_ not in special
    }
    vectors = read_word_vectors(Path(path), weight.shape[1], {word for words in spellings.values() for word in words})
    found = {id_: known[0] for id_, words in spellings.items() if (known := [w for w in words if w in vectors])}
    if not found:
        raise InputError(f"{path} has a vector for none of the model's tokens.")
    with torch.no_grad():
        weight[list(found)] = torch.tensor([vectors[word] for word in found.values()]).to(weight)
    return len(found)


def _spellings(token: str, tokenizer: PreTrainedTokenizerBase) -> list[str]:
    if token[0] not in SPACE_MARKS:
        return [token]
    word = tokenizer.convert_tokens_to_string([token]).strip()
    return [token, word, word.lower()]


def read_word_vectors(path: Path, width: int, wanted: Collection[str]) -> dict[str, list[float]]:
    """The vectors of the `wanted` words. The first line, which counts words and features, may be absent as in GloVe."""
    vectors: dict[str, list[float]] = {}
    stated, count = None, 0
    for number, line in _lines(path):
        fields = [field for field in line.replace("\t", " ").split(" ") if field]  # other spaces can be in a word
        if not fields:
            continue
        if not count and stated is None:
            is_header = len(fields) == 2 and all(map(str.isdecimal, fields))
            if (found := int(fields[1]) if is_header else len(fields) - 1) != width:
                raise line_error(path, number, f"these vectors have {found} features, and embedding_dim is {width}")
            if is_header:
                stated = int(fields[0])
                continue
        if len(fields) < width + (line[0] not in " \t"):  # the word itself may be a space
            raise line_error(path, number, f"expected a word and {width} numbers, and found {len(fields) - 1}")
        count += 1
        if (word := " ".join(fields[:-width])) in wanted and word and word not in vectors:
            vectors[word] = _numbers(fields[-width:], path, number)
    if stated is not None and stated != count:
        raise InputError(f"{path} has {count} vectors, and its first line says {stated}. Is it cut short?")
    if not count:
        raise InputError(f"{path} has no vectors.")
    return vectors


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_bytes(path) as stream:
        header, first = stream.readline(100), stream.read(400)
    if re.fullmatch(rb"\d+ \d+\s*", header) and re.search(rb"[\0-\x08\x0e-\x1f]", first):
        raise InputError(f"{path} is in word2vec's binary format. Save the vectors as text.")
    return TextFile(path).lines()


def _numbers(fields: list[str], path: Path, line: int) -> list[float]:
    try:
        if all(map(math.isfinite, numbers := list(map(float, fields)))):
            return numbers
    except ValueError:
        pass
    raise line_error(path, line, "this vector holds something other than finite numbers")
