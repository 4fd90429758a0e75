"""Batched `generate()` over tokenised sentences."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import dropwhile
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import LogitsProcessor, LogitsProcessorList, PreTrainedModel

from .batching import Example, pad_batch
from .guidance import MARGIN, WEIGHT, revise
from .sentence_codec import SentenceCodec
from .target_tags import is_t5

DEFAULT_BEAMS = 4
DEFAULT_BATCH_SIZE = 32
READ_TOGETHER = 4  # rows, whose logits are all held at once
GUIDED_TOGETHER = 256  # examples, whose states are all held at once
NOTED_TOKENS = 16  # at each step of generate(). A token that is less likely counts as the last of them.
GUIDED_WINDOW = 3  # earlier sentences, for a model that has no window of its own


class Hypothesis(NamedTuple):
    text: str
    ids: list[int]  # as generate() gave them, without padding
    unfinished: bool  # stopped by the length limit
    chosen: Sequence[tuple[int, float]] = ()  # each token that was not forced, with its log-probability


class Memo:
    """Lets a decoder skip what was translated before. This one remembers nothing."""

    def recall(self, example: Example) -> list[Hypothesis] | None:
        return None

    def keep(self, results: Iterable[tuple[Example, list[Hypothesis]]]) -> None:
        pass


def position_limit(model: PreTrainedModel) -> int:
    return getattr(model.config, "max_position_embeddings", None) or 1024


def reads_context(config: Any) -> bool:
    """Whether the model has trained context weights."""
    return any(
        getattr(config, name, False) for name in ("draft_attention", "reads_source_context", "reads_target_context")
    )


def own_guidance(config: Any) -> float:
    """A multi-hop model has its own setting. Of the sentence-level families, only T5 has been measured."""
    return (getattr(config, "guidance", None) or 0.0) if reads_context(config) else WEIGHT * is_t5(config)


class SentenceDecoder:
    """Translates examples in batches of similar length. `options` are those of `generate()`.

    An example with `start_ids` must begin with them. It may also have `banned_ids`, and `least_tokens` to write before
    its end. With `guidance`, one that has a draft is revised by it.
    """

    def __init__(
        self,
        model: PreTrainedModel,
        codec: SentenceCodec,
        batch_size: int | None = None,
        clean_up_spaces: bool = False,
        guidance: float = 0.0,
        **options: Any,
    ) -> None:
        self.model = model
        self.codec = codec
        self.batch_size = batch_size or DEFAULT_BATCH_SIZE
        self.clean_up_spaces = clean_up_spaces
        self.memo = Memo()
        self.has_hops = reads_context(model.config)
        # A graph is of one sentence, and a caller's own end token cuts drafts that guidance takes to be whole.
        self.guidance = 0.0 if codec.graphs or options.get("eos_token_id") is not None else guidance
        self.margin: float = getattr(model.config, "guidance_margin", MARGIN)
        self.revises = self.has_hops or bool(self.guidance)
        self.window = getattr(model.config, "window", GUIDED_WINDOW) if self.revises else 0

        if given := options.pop("generation_config", None):
            settings = given.to_diff_dict().items()
            options = {k: v for k, v in settings if k != "transformers_version" and not k.startswith("_")} | options
        # A model's 1 beam is no choice of its own: the Trainer writes that default into generation configs.
        own_beams = model.generation_config.num_beams or 1
        self.options: dict[str, Any] = {"num_beams": own_beams if own_beams > 1 else DEFAULT_BEAMS}
        self.options |= codec.generate_options
        self.options |= {name: value for name, value in options.items() if value is not None}
        if self.options["num_beams"] == 1:  # generate() warns of beam settings without beams
            self.options |= {"early_stopping": False, "length_penalty": 1.0}
        new_tokens, length = self.options.pop("max_new_tokens", None), self.options.pop("max_length", None)
        self.stated_limit = new_tokens or (length and length - 1)
        self.hypothesis_count = (
            self.options.get("num_return_sequences") or model.generation_config.num_return_sequences or 1
        )
        ends = self.options.get("eos_token_id", model.generation_config.eos_token_id)
        self.end_tokens: list[int] = [] if ends is None else ends if isinstance(ends, list) else [ends]

    def __call__(
        self, examples: Sequence[Example], advance: Callable[[int], object] = lambda count: None
    ) -> list[list[Hypothesis]]:
        """Each example's hypotheses, best first. `advance` hears how many examples each batch finished."""
        results = {index: found for index, example in enumerate(examples) if (found := self.memo.recall(example))}
        advance(len(results))
        pending = [index for index in range(len(examples)) if index not in results]
        is_guided = self.guidance and any(example.get("draft_ids") for example in examples)
        for batch in (self._guided if is_guided else self._batches)([examples[index] for index in pending]):
            finished = {pending[member]: found for member, found in batch.items()}
            self.memo.keep((examples[index], found) for index, found in finished.items())
            results |= finished
            advance(len(finished))
        return [results[index] for index in range(len(examples))]

    @property
    def search(self) -> dict[str, Any]:
        """All that decides a result, beside the model and the example."""
        return self.options | {"limit": self.stated_limit, "clean_up": self.clean_up_spaces, "guidance": self.guidance}

    @torch.inference_mode()
    def read(self, rows: Sequence[Example]) -> Iterator[Tensor]:
        """The log-probabilities [labels, vocabulary] at each row's `labels`, less the first `skip` of them."""
        for start in range(0, len(rows), READ_TOGETHER):
            group = rows[start : start + READ_TOGETHER]
            batch = pad_batch(group, self.codec.tokenizer.pad_token_id or 0)
            inputs = {name: tensor.to(self.model.device) for name, tensor in batch.items()}
            if shifted := getattr(self.model, "prepare_decoder_input_ids_from_labels", None):  # spares the loss
                inputs["decoder_input_ids"] = shifted(inputs.pop("labels"))
            for row, logits in zip(group, self.model(**inputs, use_cache=False).logits, strict=True):
                yield logits[row.get("skip", 0) : len(row["labels"])].log_softmax(1, torch.float32)

    def finish(self, rows: Sequence[Example]) -> list[list[int] | None]:
        """Each row's best translation as labels, or None if it does not end."""
        found = {index: best for batch in self._batches(rows) for index, (best, *_) in batch.items()}
        after_end = self.codec.encode_targets([""])[0][self.codec.label_ends[0] + 1 :]  # mBART's language code
        return [None if found[index].unfinished else found[index].ids[1:] + after_end for index in range(len(rows))]

    def _guided(self, examples: Sequence[Example]) -> Iterator[dict[int, list[Hypothesis]]]:
        start = self.options.get("decoder_start_token_id", self.model.generation_config.decoder_start_token_id)
        for first in range(0, len(examples), GUIDED_TOGETHER):
            group = examples[first : first + GUIDED_TOGETHER]
            for settled in revise(self, group):
                yield {
                    first + index: [self._hypothesis([start, *best.labels], best.log_probs, self._limit(group[index]))]
                    for index, best in settled.items()
                }

    def _batches(self, examples: Sequence[Example]) -> Iterator[dict[int, list[Hypothesis]]]:
        """The hypotheses by example, as they are found."""
        order = sorted(range(len(examples)), key=lambda index: -len(examples[index]["input_ids"]))
        for start in range(0, len(order), self.batch_size):
            indices = order[start : start + self.batch_size]
            yield dict(zip(indices, self._generate([examples[index] for index in indices]), strict=True))

    def draft(self, sentences: Sequence[str], advance: Callable[[int], object] = lambda count: None) -> dict[str, str]:
        """The best translation of each sentence on its own."""
        results = self(self.codec.source_inputs(sentences), advance)
        return {sentence: hypotheses[0].text for sentence, hypotheses in zip(sentences, results, strict=True)}

    def _limit(self, example: Example) -> int:
        """The most new tokens. It depends on the sentence alone, so its batch cannot change its translation."""
        least = self.options.get("min_new_tokens") or self.options.get("min_length") or 0
        return min(self.stated_limit or least + 3 * len(example["input_ids"]) + 10, position_limit(self.model) - 1)

    @torch.inference_mode()
    def _generate(self, examples: list[Example]) -> list[list[Hypothesis]]:
        batch = pad_batch(examples, self.codec.tokenizer.pad_token_id or 0)
        limits = [self._limit(example) for example in examples]
        noted = _LogProbs(examples)
        processors = LogitsProcessorList([*self.options.get("logits_processor", []), noted])
        if any(example.get("start_ids") or example.get("banned_ids") for example in examples):
            processors.append(_AsEachAsks(examples, self.end_tokens))
        if self.end_tokens and not self.stated_limit:
            processors.append(_EndAtLimit(torch.tensor(limits, device=self.model.device), self.end_tokens[0]))
        fixed = {"max_new_tokens": max(limits), "max_length": None, "return_dict_in_generate": False}
        if hasattr(self.model.config, "prefix_ids"):  # a model of ours, which is to search these tokens as they are
            fixed["as_given"] = True
        sequences = self.model.generate(
            **{name: tensor.to(self.model.device) for name, tensor in batch.items()},
            **self.options | fixed | {"logits_processor": processors},
        )
        return [
            [self._hypothesis(ids, noted.of(index, ids), limits[index]) for ids in group]
            for index, group in enumerate(sequences.unflatten(0, (len(examples), -1)).tolist())
        ]

    def _hypothesis(self, ids: list[int], log_probs: Sequence[float], limit: int) -> Hypothesis:
        """`log_probs` are of the tokens after the first, with 0 for those of a forced beginning."""
        # The search starts at 1 because several families begin decoding from their end token.
        end = next((index for index in range(1, len(ids)) if ids[index] in self.end_tokens), len(ids) - 1)
        text = self.codec.decode(ids[1 : end + 1], self.clean_up_spaces)
        chosen = dropwhile(lambda pair: pair[1] == 0, zip(ids[1 : end + 1], log_probs, strict=False))
        return Hypothesis(text, ids[: end + 1], end >= limit, list(chosen))


class _LogProbs(LogitsProcessor):
    """Notes each beam's likeliest tokens. `output_scores` would keep the whole vocabulary's, for every step."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples
        self.noted: dict[int, dict[int, float]] = {}  # by the hash of an example's index and the tokens so far

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        best, tokens = scores.log_softmax(1, torch.float32).topk(min(NOTED_TOKENS, scores.shape[1]))
        beams = len(scores) // len(self.examples)
        for row, (ids, *likeliest) in enumerate(zip(input_ids.tolist(), tokens.tolist(), best.tolist(), strict=True)):
            self.noted[hash((row // beams, *ids))] = dict(zip(*likeliest, strict=True))
        return scores

    def of(self, index: int, ids: list[int]) -> list[float]:
        """For each token after the first. One that was forced has 0."""
        log_probs = [0.0] * len(self.examples[index].get("start_ids", ()))
        for step in range(1 + len(log_probs), len(ids)):
            likeliest = self.noted.get(hash((index, *ids[:step])), {ids[step]: 0.0})
            log_probs.append(likeliest.get(ids[step], min(likeliest.values())))
        return log_probs


class _AsEachAsks(LogitsProcessor):
    def __init__(self, examples: Sequence[Example], end_tokens: list[int]) -> None:
        self.examples, self.end_tokens = examples, end_tokens

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        step, scores = input_ids.shape[1] - 1, scores.clone()
        for example, beams in zip(self.examples, scores.unflatten(0, (len(self.examples), -1)), strict=True):
            if step < len(start := example.get("start_ids", ())):
                beams.fill_(-torch.inf)
                beams[:, start[step]] = 0
            else:
                early_ends = self.end_tokens * (step < example.get("least_tokens", 0))
                beams[:, [*example.get("banned_ids", ()), *early_ends]] = -torch.inf
        return scores


class _EndAtLimit(LogitsProcessor):
    def __init__(self, limits: Tensor, end_token: int) -> None:
        self.limits = limits
        self.end_token = end_token

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        reached = (self.limits <= input_ids.shape[1]).repeat_interleave(len(scores) // len(self.limits))
        if reached.any():
            scores = scores.masked_fill(reached[:, None], -torch.inf)
            scores[reached, self.end_token] = 0
        return scores
