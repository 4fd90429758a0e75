"""The schedule of the noise on CLSR's gates."""

from typing import Any

from transformers import TrainerCallback

from ..layers.routing import set_routing_progress


class RoutingNoise(TrainerCallback):
    """Follows the Trainer's own count of steps, which survives a resume."""

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        set_routing_progress(kwargs["model"], state.global_step / state.max_steps)
