"""Document translation with the Multi-Hop Transformer, as ordinary Hugging Face models.

Importing this package makes the Auto classes and `pipeline("translation")` aware of it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .integration.import_hook import after_import

if TYPE_CHECKING:
    from .backbones import import_model
    from .backbones.codec import set_direction
    from .bundled import bundled_model
    from .corpora.collator import DocumentCollator
    from .corpora.dataset import prepare_dataset
    from .corpora.word_vectors import load_word_vectors
    from .errors import InputError
    from .evaluation.modules import load_metric
    from .integration.pipeline import TranslationPipeline
    from .layers.configuration import TransformerConfig
    from .layers.routing import set_routing_progress
    from .models.clsr.configuration_clsr import ClsrConfig
    from .models.clsr.modeling_clsr import ClsrForConditionalGeneration, ClsrModel
    from .models.graph.configuration_graph import GraphSeq2SeqConfig
    from .models.graph.modeling_graph import GraphSeq2SeqForConditionalGeneration, GraphSeq2SeqModel
    from .models.highway.configuration_highway import HighwayConfig
    from .models.highway.configuration_highway_lm import HighwayLMConfig
    from .models.highway.modeling_highway import HighwayForConditionalGeneration, HighwayModel
    from .models.highway.modeling_highway_lm import HighwayLMForCausalLM, HighwayLMModel
    from .models.multihop.configuration_multihop import MultiHopConfig
    from .models.multihop.modeling_multihop import MultiHopForConditionalGeneration, MultiHopModel
    from .models.transformer.modeling_transformer import TransformerForConditionalGeneration, TransformerModel

__version__ = "0.1.0"

__all__ = [
    "ClsrConfig",
    "ClsrForConditionalGeneration",
    "ClsrModel",
    "DocumentCollator",
    "GraphSeq2SeqConfig",
    "GraphSeq2SeqForConditionalGeneration",
    "GraphSeq2SeqModel",
    "HighwayConfig",
    "HighwayForConditionalGeneration",
    "HighwayLMConfig",
    "HighwayLMForCausalLM",
    "HighwayLMModel",
    "HighwayModel",
    "InputError",
    "MultiHopConfig",
    "MultiHopForConditionalGeneration",
    "MultiHopModel",
    "TransformerConfig",
    "TransformerForConditionalGeneration",
    "TransformerModel",
    "TranslationPipeline",
    "bundled_model",
    "import_model",
    "load_metric",
    "load_word_vectors",
    "prepare_dataset",
    "set_direction",
    "set_routing_progress",
]

_HOMES = {
    "ClsrConfig": ".models.clsr.configuration_clsr",
    "ClsrForConditionalGeneration": ".models.clsr.modeling_clsr",
    "ClsrModel": ".models.clsr.modeling_clsr",
    "DocumentCollator": ".corpora.collator",
    "GraphSeq2SeqConfig": ".models.graph.configuration_graph",
    "GraphSeq2SeqForConditionalGeneration": ".models.graph.modeling_graph",
    "GraphSeq2SeqModel": ".models.graph.modeling_graph",
    "HighwayConfig": ".models.highway.configuration_highway",
    "HighwayForConditionalGeneration": ".models.highway.modeling_highway",
    "HighwayLMConfig": ".models.highway.configuration_highway_lm",
    "HighwayLMForCausalLM": ".models.highway.modeling_highway_lm",
    "HighwayLMModel": ".models.highway.modeling_highway_lm",
    "HighwayModel": ".models.highway.modeling_highway",
    "InputError": ".errors",
    "MultiHopConfig": ".models.multihop.configuration_multihop",
    "MultiHopForConditionalGeneration": ".models.multihop.modeling_multihop",
    "MultiHopModel": ".models.multihop.modeling_multihop",
    "TransformerConfig": ".layers.configuration",
    "TransformerForConditionalGeneration": ".models.transformer.modeling_transformer",
    "TransformerModel": ".models.transformer.modeling_transformer",
    "TranslationPipeline": ".integration.pipeline",
    "bundled_model": ".bundled",
    "import_model": ".backbones",
    "load_metric": ".evaluation.modules",
    "load_word_vectors": ".corpora.word_vectors",
    "prepare_dataset": ".corpora.dataset",
    "set_direction": ".backbones.codec",
    "set_routing_progress": ".layers.routing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]


# Registering loads torch, which `mhnmt --help` should not wait for.
after_import("transformers", lambda _: import_module(".integration.registration", __name__).register())
