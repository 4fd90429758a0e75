"""Share work among the processes of `torchrun` or `accelerate launch`. With one process these do the plain thing."""

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from .errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def was_launched() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def join_processes() -> torch.device | None:
    """Form the process group, if there is to be one, and return this process's device."""
    if not was_launched():
        return None
    from accelerate import PartialState

    return PartialState(cpu=not torch.accelerator.is_available()).device


def default_device() -> torch.device:
    return (torch.accelerator.is_available() and torch.accelerator.current_accelerator()) or torch.device("cpu")


def process_count() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def is_main_process() -> bool:
    return process_count() == 1 or dist.get_rank() == 0


def on_main_process(action: Callable[[], Result]) -> Result:
    """The others wait, and get its result or the user's mistake that it found."""
    if process_count() == 1:
        return action()
    outcome: list[Any] = [None]
    if is_main_process():
        try:
            outcome = [action()]
        except InputError as error:
            outcome = [error]
    dist.broadcast_object_list(outcome)
    if isinstance(outcome[0], InputError):
        raise outcome[0]
    return outcome[0]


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
        mine = (turn + [[]] * count)[dist.get_rank() if count > 1 else 0]
        gathered: list[Any] = [work([items[index] for index in mine]) if mine else []] * count
        if count > 1:
            dist.all_gather_object(gathered, gathered[0])
        for batch, found in zip(turn, gathered, strict=False):
            results.update(zip(batch, found, strict=True))
            advance(len(batch))
    return [results[index] for index in range(len(items))]
