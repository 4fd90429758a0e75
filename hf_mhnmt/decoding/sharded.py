"""A decoder for several processes."""

from collections.abc import Callable, Sequence

from ..distributed import map_by_length, process_count
from ..portable.batching import Example
from ..portable.sentence_decoder import Hypothesis
from .decoder import TunedDecoder


class ShardedDecoder(TunedDecoder):
    """Every process must call it with the same examples, and decodes its share of them."""

    def __call__(
        self, examples: Sequence[Example], advance: Callable[[int], object] = lambda count: None
    ) -> list[list[Hypothesis]]:
        if process_count() == 1:
            return super().__call__(examples, advance)
        share = max(1, min(self.batch_size, -(-len(examples) // process_count())))
        return map_by_length(super().__call__, examples, lambda example: len(example["input_ids"]), share, advance)
