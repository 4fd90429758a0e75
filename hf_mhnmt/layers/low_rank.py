"""Linear maps of low rank, alone or as the adapter of a trained projection."""

from torch import Tensor, nn


class ZeroLinear(nn.Linear):
    starts_at_zero = True


class LowRank(nn.Module):
    """A linear map of low rank that starts at zero."""

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__()
        self.down = nn.Linear(inputs, rank, bias=False)
        self.up = ZeroLinear(rank, outputs, bias=False)

    def forward(self, states: Tensor) -> Tensor:
        return self.up(self.down(states))


class AdaptedLinear(nn.Linear):
    """A projection plus a low-rank update, as in LoRA (Hu et al. 2022)."""

    def __init__(self, inputs: int, outputs: int, bias: bool, rank: int) -> None:
        super().__init__(inputs, outputs, bias)
        self.adapter = LowRank(inputs, outputs, rank)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input) + self.adapter(input)


def projection(inputs: int, outputs: int, bias: bool, adapter_rank: int | None) -> nn.Linear:
    return AdaptedLinear(inputs, outputs, bias, adapter_rank) if adapter_rank else nn.Linear(inputs, outputs, bias)


def adapter_parameters(model: nn.Module) -> dict[str, nn.Parameter]:
    return {name: parameter for name, parameter in model.named_parameters() if ".adapter." in name}
