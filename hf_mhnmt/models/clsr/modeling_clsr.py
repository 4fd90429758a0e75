"""The Transformer with conditional language-specific routing. The mechanism is in `routing`."""

from ..transformer.modeling_transformer import TransformerForConditionalGeneration, TransformerModel
from .configuration_clsr import ClsrConfig


class ClsrModel(TransformerModel):
    """The encoder and decoder without the vocabulary projection."""

    config: ClsrConfig
    config_class = ClsrConfig


class ClsrForConditionalGeneration(TransformerForConditionalGeneration):
    """CLSR with its loss, which includes the budget, and `generate()`. `from_backbone` adds it to a trained model.

    Example:
        >>> model.generate(**tokenizer("Good morning.", return_tensors="pt"), tgt_lang="fr")
    """

    config: ClsrConfig
    config_class = ClsrConfig
    bare_model_class = ClsrModel
