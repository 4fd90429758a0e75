"""Share work among the processes of `torchrun` or `accelerate launch`. With one process these do the plain thing.

torch is imported only where it is needed, so that a command can refuse its input at once.
"""

import gc
import os
import sys
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from .errors import InputError

if TYPE_CHECKING:
    import torch

LONG_WAIT = timedelta(days=7)

Item = TypeVar("Item")
Result = TypeVar("Result")


def was_launched() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def join_processes(waits_long: bool = False) -> "torch.device | None":
    """Form the process group, if there is to be one, and return this process's device.

    `waits_long` is for work in which one process may be busy for hours after another has finished.
    """
    if not was_launched():
        return None
    import torch
    from accelerate import PartialState

    patience = {"timeout": LONG_WAIT} if waits_long else {}
    return PartialState(cpu=not torch.accelerator.is_available(), **patience).device


def leave_processes() -> None:
    """After work that ended well. A group that is left to the interpreter's exit can abort it."""
    if process_count() > 1:
        import torch.distributed as dist

        gc.collect()  # a finished trainer holds the group, and so its threads, in a cycle of references
        dist.barrier()
        dist.destroy_process_group()


def default_device() -> "torch.device":
    import torch

    return (torch.accelerator.is_available() and torch.accelerator.current_accelerator()) or torch.device("cpu")


def process_count() -> int:
    dist = sys.modules.get("torch.distributed")
    return dist.get_world_size() if dist and dist.is_available() and dist.is_initialized() else 1


def process_index() -> int:
    return sys.modules["torch.distributed"].get_rank() if process_count() > 1 else 0


def is_main_process() -> bool:
    return process_index() == 0


def on_main_process(action: Callable[[], Result]) -> Result:
    """The others wait, and get its result or the user's mistake that it found."""
    outcomes: list[Any] = from_each_process(lambda: action() if is_main_process() else None)
    return outcomes[0]


def from_each_process(action: Callable[[], Result]) -> list[Result]:
    """Every process gets all their results, in order, or a user's mistake that any of them found."""
    if process_count() == 1:
        return [action()]
    import torch.distributed as dist

    outcomes: list[Any] = [None] * process_count()
    try:
        own: object = action()
    except InputError as error:
        own = error
    dist.all_gather_object(outcomes, own)
    if mistakes := [outcome for outcome in outcomes if isinstance(outcome, InputError)]:
        raise mistakes[0]
    return outcomes


def own_share(items: Sequence[Item], size: Callable[[Item], int]) -> list[Item]:
    """This process's items, in order. The largest is dealt first, each to the process that has least."""
    loads, mine = [0] * process_count(), []
    for index in sorted(range(len(items)), key=lambda index: -size(items[index])):
        taker = loads.index(min(loads))
        loads[taker] += max(1, size(items[index]))
        mine += [index] * (taker == process_index())
    return [items[index] for index in sorted(mine)]


def map_by_length(
    work: Callable[[list[Item]], list[Result]],
    items: Sequence[Item],
    length: Callable[[Item], int],
    batch_size: int,
    advance: Callable[[int], object],
) -> list[Result]:
    """Apply `work` to batches of items of similar length, a batch a process in turn. Every process gets all results."""
    count = process_count()
    order = sorted(range(len(items)), key=lambda index: -length(items[index]))
    batches = [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
    results: dict[int, Result] = {}
    for start in range(0, len(batches), count):
        turn = batches[start : start + count]
        mine = [items[index] for index in (turn + [[]] * count)[process_index()]]
        gathered: list[Any] = from_each_process(partial(work, mine) if mine else list)
        for batch, found in zip(turn, gathered, strict=False):
            results.update(zip(batch, found, strict=True))
            advance(len(batch))
    return [results[index] for index in range(len(items))]
