"""The LocalRNN of R-Transformer (Wang et al. 2019), which takes the place of position embeddings."""

from torch import Tensor, nn
from transformers.cache_utils import Cache, DynamicLayer


class LocalRNN(nn.Module):
    """The last state of an RNN that starts from zero and reads the `window` positions that end at each position."""

    def __init__(self, width: int, cell: str, window: int) -> None:
        super().__init__()
        self.window = window
        self.rnn = (nn.LSTM if cell == "lstm" else nn.GRU)(width, width, batch_first=True)

    def forward(self, hidden_states: Tensor, mask: Tensor | None, cache: Cache | None = None, slot: int = 0) -> Tensor:
        """[b, n, d] -> [b, n, d]. `mask` is [b, n]. `slot` is where in the cache the earlier inputs live."""
        batch, length, _ = hidden_states.shape
        if mask is not None:  # padding then reads like the zeros before a sequence
            hidden_states = hidden_states * mask[..., None].to(hidden_states)
        if cache is not None:
            hidden_states = _with_earlier(hidden_states, cache, slot)
        span = length + self.window - 1
        hidden_states = hidden_states[:, -span:]
        padded = nn.functional.pad(hidden_states, (0, 0, span - hidden_states.shape[1], 0))
        windows = padded.unfold(1, self.window, 1).transpose(2, 3).flatten(0, 1)  # [b * n, window, d]
        return self.rnn(windows)[0][:, -1].unflatten(0, (batch, length))


def _with_earlier(inputs: Tensor, cache: Cache, slot: int) -> Tensor:
    """The inputs are kept as the keys of one head, so that whatever reorders or crops the cache covers them too."""
    cache.layers.extend(DynamicLayer() for _ in range(slot + 1 - len(cache.layers)))
    keys, _ = cache.update(inputs[:, None], inputs[:, None, :, :1], slot)
    return keys[:, 0]
