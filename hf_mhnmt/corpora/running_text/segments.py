"""Cut one long text into the segments that a model reads."""

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from ...layers.loss import IGNORED


class Segments(Dataset[dict[str, Tensor]]):
    """The text as so many `streams` side by side. Segment `i + streams` continues segment `i`.

    Every token is a target exactly once. The first is predicted from `start_id`.
    """

    def __init__(self, ids: np.ndarray, start_id: int, length: int, streams: int = 1) -> None:
        self.ids = ids
        self.start_id = start_id
        self.streams = streams
        self.stream_length = -(-len(ids) // streams)
        self.length = min(length, self.stream_length)

    def __len__(self) -> int:
        return self.streams * -(-self.stream_length // self.length)

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        if not 0 <= index < len(self):
            raise IndexError(index)
        step, stream = divmod(index, self.streams)
        start = stream * self.stream_length + step * self.length
        end = min(start + self.length, (stream + 1) * self.stream_length, len(self.ids))
        inputs, targets = np.full(self.length, self.start_id), np.full(self.length, IGNORED)
        if start < end:  # the last streams may run out early
            targets[: end - start] = self.ids[start:end]
            inputs[1 : end - start] = self.ids[start : end - 1]
            inputs[0] = self.ids[start - 1] if start else self.start_id
        return {
            "input_ids": torch.from_numpy(inputs).long(),
            "labels": torch.from_numpy(inputs).long(),  # they ask for a loss, which is then taken on shift_labels
            "shift_labels": torch.from_numpy(targets).long(),
            "continues": torch.tensor(step > 0),
        }
