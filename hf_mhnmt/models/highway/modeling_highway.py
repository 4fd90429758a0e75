"""The Highway Transformer for translation. Its gates are in `highway`, and the shared stack plugs them in."""

from ..transformer.modeling_transformer import TransformerForConditionalGeneration, TransformerModel
from .configuration_highway import HighwayConfig


class HighwayModel(TransformerModel):
    """The encoder and decoder without the vocabulary projection."""

    config: HighwayConfig
    config_class = HighwayConfig


class HighwayForConditionalGeneration(TransformerForConditionalGeneration):
    """The Highway Transformer with its loss and `generate()`. `from_backbone` adds the gates to a trained model."""

    config: HighwayConfig
    config_class = HighwayConfig
    bare_model_class = HighwayModel
