"""What the stock `Trainer` must do for our models, which it offers no hook for.

A callback is never given its trainer, so it can change neither the loss nor the card. `Trainer.__init__` is therefore
wrapped. The wrapper adjusts a trainer that was given one of our models, and leaves every other as it is.
"""

from functools import partial, wraps
from typing import Any

from transformers import TrainerCallback

from ..layers.configuration import TransformerConfig
from ..layers.routing import set_routing_progress
from .trainer_card import CardKeeper, our_model


class RoutingNoise(TrainerCallback):
    """Grows the noise on CLSR's gates by the Trainer's own count of steps, which survives a resume."""

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        set_routing_progress(kwargs["model"], state.global_step / state.max_steps)


def adjust_trainers(module: Any) -> None:
    initialise = module.Trainer.__init__

    @wraps(initialise)
    def __init__(trainer: Any, *args: Any, **kwargs: Any) -> None:
        initialise(trainer, *args, **kwargs)
        config = getattr(trainer.model, "config", None)
        if isinstance(config, TransformerConfig):
            if config.routing == "learned":
                trainer.add_callback(RoutingNoise)
            # It would withhold the labels that the decoder reads, and drop the gates' budget from the loss.
            if trainer.label_smoother is not None:
                config.label_smoothing, trainer.label_smoother = trainer.label_smoother.epsilon, None
        if model := our_model(trainer.model):
            trainer.add_callback(keeper := CardKeeper(model))
            if model is trainer.model and type(trainer).create_model_card is module.Trainer.create_model_card:
                trainer.create_model_card = partial(keeper.create_model_card, trainer)

    module.Trainer.__init__ = __init__
