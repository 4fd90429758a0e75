"""Which examples an epoch has, and how they are put into batches."""

from collections.abc import Iterator, Sequence

import numpy as np


class TokenBatchSampler:
    """Groups examples of similar length so that a padded batch holds at most `budget` tokens a side.

    An example longer than the budget makes a batch of its own. Every epoch has other batches, but as many. The first
    ones come again at its end if that is needed to give all `processes` the same number.
    """

    def __init__(self, lengths: Sequence[int] | np.ndarray, budget: int, seed: int, processes: int = 1) -> None:
        self.lengths = np.asarray(lengths)
        self.seed = seed
        self.processes = processes
        self.epoch = 0
        self.starts: list[int] = []
        for position, length in enumerate(np.sort(self.lengths).tolist()):
            if not self.starts or (position - self.starts[-1] + 1) * length > budget:
                self.starts.append(position)

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.starts) + -len(self.starts) % self.processes

    def __iter__(self) -> Iterator[list[int]]:
        rng = np.random.default_rng([self.seed, self.epoch])
        by_length = np.lexsort([rng.random(len(self.lengths)), self.lengths])
        batches = np.split(by_length, self.starts[1:])
        return (batches[index].tolist() for index in np.resize(rng.permutation(len(batches)), len(self)))


def balanced_rows(groups: Sequence[np.ndarray], temperature: float, seed: int) -> np.ndarray:
    """Rows in which each group's share is in proportion to its size ** (1 / temperature).

    The largest group is taken once and the others are repeated, so no row is left out.
    """
    rng, largest = np.random.default_rng(seed), max(map(len, groups))
    sizes = [round(largest * (len(rows) / largest) ** (1 / temperature)) for rows in groups]
    return np.concatenate([np.resize(rng.permutation(rows), size) for rows, size in zip(groups, sizes, strict=True)])
