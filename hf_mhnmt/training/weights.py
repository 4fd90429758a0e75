"""Weights from several places made into one model: from shards, from checkpoints, or from a backbone and adapters."""

import copy
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from transformers import AutoModelForSeq2SeqLM

from ..decoding.projections import Projection
from ..layers.low_rank import AdaptedLinear


def whole_model(model: Any) -> Any:
    """`model` itself, or a plain copy if `fully_shard` has split it. Every process must call this."""
    if not hasattr(model, "unshard"):
        return model
    model.reshard()
    weights = {name: w.full_tensor() if hasattr(w, "full_tensor") else w for name, w in model.state_dict().items()}
    with torch.random.fork_rng(devices=[]):
        whole = AutoModelForSeq2SeqLM.from_config(copy.deepcopy(model.config))
    whole.load_state_dict(weights)
    whole.generation_config = copy.deepcopy(model.generation_config)
    return whole.to(model.device)


def finished_checkpoints(folder: Path) -> list[Path]:
    """The Trainer's checkpoints, oldest first, without one that a killed run left half written."""
    steps = {}
    for state in folder.glob("checkpoint-*/trainer_state.json"):  # the last file that the Trainer writes
        try:
            steps[state.parent] = json.loads(state.read_text())["global_step"]
        except ValueError:
            continue
    return sorted(steps, key=steps.__getitem__)


def load_average(model: torch.nn.Module, checkpoints: Sequence[Path]) -> None:
    """Set the weights to their mean over `checkpoints`."""
    sums: dict[str, torch.Tensor] = {}
    for path in (path for checkpoint in checkpoints for path in checkpoint.glob("model*.safetensors")):
        for name, value in load_file(path).items():
            sums[name] = value.double() + sums.get(name, 0)  # in double precision a frozen weight stays exactly itself
    missing, _ = model.load_state_dict({name: total / len(checkpoints) for name, total in sums.items()}, strict=False)
    if unsaved := set(missing) - {"lm_head.weight"}:  # a tied head is not saved
        raise OSError(f"The checkpoints in {checkpoints[0].parent} lack {min(unsaved)}, so they cannot be averaged.")


@torch.no_grad()
def merge_adapters(model: torch.nn.Module) -> None:
    """Move each adapter into its projection's weight. The model can then only be `grown` into one that runs."""
    for module in list(model.modules()):
        if isinstance(module, AdaptedLinear):
            module.weight = torch.nn.Parameter(Projection.of(module).weight_and_bias()[0])
            del module.adapter


@torch.no_grad()
def scale_adapters(model: torch.nn.Module, strength: float) -> None:
    """Interpolate between the backbone's weights and the adapted ones (Wortsman et al. 2022)."""
    for module in model.modules():
        if isinstance(module, AdaptedLinear):
            module.adapter.up.weight *= strength
