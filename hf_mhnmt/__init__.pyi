# The public names. Each is imported when it is first used.
from .backbones.codec import set_direction as set_direction
from .backbones.importer import import_model as import_model
from .bundled import bundled_model as bundled_model
from .corpora.dataset import DocumentCollator as DocumentCollator
from .corpora.dataset import prepare_dataset as prepare_dataset
from .corpora.word_vectors import load_word_vectors as load_word_vectors
from .errors import InputError as InputError
from .evaluation.modules import load_metric as load_metric
from .integration.pipeline import TranslationPipeline as TranslationPipeline
from .layers.configuration import TransformerConfig as TransformerConfig
from .layers.routing import set_routing_progress as set_routing_progress
from .models.clsr.configuration_clsr import ClsrConfig as ClsrConfig
from .models.clsr.modeling_clsr import ClsrForConditionalGeneration as ClsrForConditionalGeneration
from .models.clsr.modeling_clsr import ClsrModel as ClsrModel
from .models.graph.configuration_graph import GraphSeq2SeqConfig as GraphSeq2SeqConfig
from .models.graph.modeling_graph import GraphSeq2SeqForConditionalGeneration as GraphSeq2SeqForConditionalGeneration
from .models.graph.modeling_graph import GraphSeq2SeqModel as GraphSeq2SeqModel
from .models.highway.configuration_highway import HighwayConfig as HighwayConfig
from .models.highway.configuration_highway_lm import HighwayLMConfig as HighwayLMConfig
from .models.highway.modeling_highway import HighwayForConditionalGeneration as HighwayForConditionalGeneration
from .models.highway.modeling_highway import HighwayModel as HighwayModel
from .models.highway.modeling_highway_lm import HighwayLMForCausalLM as HighwayLMForCausalLM
from .models.highway.modeling_highway_lm import HighwayLMModel as HighwayLMModel
from .models.multihop.configuration_multihop import MultiHopConfig as MultiHopConfig
from .models.multihop.modeling_multihop import MultiHopForConditionalGeneration as MultiHopForConditionalGeneration
from .models.multihop.modeling_multihop import MultiHopModel as MultiHopModel
from .models.transformer.modeling_transformer import (
    TransformerForConditionalGeneration as TransformerForConditionalGeneration,
)
from .models.transformer.modeling_transformer import TransformerModel as TransformerModel

__version__: str
