"""Document translation with the Multi-Hop Transformer, as ordinary Hugging Face models.

Importing this package makes the Auto classes and `pipeline("translation")` aware of it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .import_hook import after_import

if TYPE_CHECKING:
    from .backbones import import_model
    from .bundled import bundled_model
    from .codec import set_direction
    from .corpora.collator import DocumentCollator
    from .corpora.dataset import prepare_dataset
    from .corpora.word_vectors import load_word_vectors
    from .errors import InputError
    from .evaluation.modules import load_metric
    from .models.configuration_clsr import ClsrConfig
    from .models.configuration_graph import GraphSeq2SeqConfig
    from .models.configuration_highway import HighwayConfig
    from .models.configuration_highway_lm import HighwayLMConfig
    from .models.configuration_multihop import MultiHopConfig
    from .models.configuration_transformer import TransformerConfig
    from .models.modeling_clsr import ClsrForConditionalGeneration, ClsrModel
    from .models.modeling_graph import GraphSeq2SeqForConditionalGeneration, GraphSeq2SeqModel
    from .models.modeling_highway import HighwayForConditionalGeneration, HighwayModel
    from .models.modeling_highway_lm import HighwayLMForCausalLM, HighwayLMModel
    from .models.modeling_multihop import MultiHopForConditionalGeneration, MultiHopModel
    from .models.modeling_transformer import TransformerForConditionalGeneration, TransformerModel
    from .models.routing import set_routing_progress
    from .translation.pipeline import TranslationPipeline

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
    "ClsrConfig": ".models.configuration_clsr",
    "ClsrForConditionalGeneration": ".models.modeling_clsr",
    "ClsrModel": ".models.modeling_clsr",
    "DocumentCollator": ".corpora.collator",
    "GraphSeq2SeqConfig": ".models.configuration_graph",
    "GraphSeq2SeqForConditionalGeneration": ".models.modeling_graph",
    "GraphSeq2SeqModel": ".models.modeling_graph",
    "HighwayConfig": ".models.configuration_highway",
    "HighwayForConditionalGeneration": ".models.modeling_highway",
    "HighwayLMConfig": ".models.configuration_highway_lm",
    "HighwayLMForCausalLM": ".models.modeling_highway_lm",
    "HighwayLMModel": ".models.modeling_highway_lm",
    "HighwayModel": ".models.modeling_highway",
    "InputError": ".errors",
    "MultiHopConfig": ".models.configuration_multihop",
    "MultiHopForConditionalGeneration": ".models.modeling_multihop",
    "MultiHopModel": ".models.modeling_multihop",
    "TransformerConfig": ".models.configuration_transformer",
    "TransformerForConditionalGeneration": ".models.modeling_transformer",
    "TransformerModel": ".models.modeling_transformer",
    "TranslationPipeline": ".translation.pipeline",
    "bundled_model": ".bundled",
    "import_model": ".backbones",
    "load_metric": ".evaluation.modules",
    "load_word_vectors": ".corpora.word_vectors",
    "prepare_dataset": ".corpora.dataset",
    "set_direction": ".codec",
    "set_routing_progress": ".models.routing",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]


# Registering loads torch, which `mhnmt --help` should not wait for.
after_import("transformers", lambda _: import_module(".registration", __name__).register())
