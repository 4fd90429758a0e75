"""The parts of a model card that need only the config, and the edits that saving makes to a card."""

import re
from collections.abc import Iterable
from typing import Any

from huggingface_hub import ModelCard, ModelCardData

TITLES = {
    "mhnmt_transformer": "Transformer",
    "mhnmt_multihop": "Multi-Hop Transformer",
    "mhnmt_highway": "Highway Transformer",
    "mhnmt_highway_lm": "Highway Transformer",
    "mhnmt_clsr": "CLSR",
    "mhnmt_graph": "GraphSeq2Seq",
}
STALE = "The model was trained further after this card was written, so its results were removed."


def _languages(config: Any, side: str) -> list[str]:
    """The one language of the source or target side, or else the several that a multilingual model lists."""
    one = getattr(config, f"{side}_lang")
    return [one] if one else list(getattr(config, f"{side}_langs", None) or [])


def card_data(config: Any, **more: Any) -> ModelCardData:
    if config.is_encoder_decoder:
        task, languages = "translation", _languages(config, "source") + _languages(config, "target")
    else:
        task, languages = "text-generation", [config.language] if config.language else []
    return ModelCardData(
        language=list(dict.fromkeys(languages)) or None,
        library_name="transformers",
        pipeline_tag=task,
        tags=[task, "hf_mhnmt", config.model_type],
        **more,
    )


def usage(config: Any) -> str:
    if config.is_encoder_decoder:
        example = f"""translate = pipeline("translation", model=MODEL{_example_direction(config)})
translate("The first sentence of a document. The second one.")"""
        caveat = """ That code does not split text, so give it each document as a list of sentences:
`translate.translate_documents([[first, second]])`."""
    else:
        example = """write = pipeline("text-generation", model=MODEL)
write("the first words", max_new_tokens=40)"""
        caveat = ""
    return f"""## Usage

`MODEL` is this repository's name, or its folder.

```python
import hf_mhnmt
from transformers import pipeline

{example}
```

Without the `hf_mhnmt` package, the code in this repository runs the model. Read it, then pass
`trust_remote_code=True`.{caveat}
"""


def _example_direction(config: Any) -> str:
    sources, targets = _languages(config, "source"), _languages(config, "target")
    if config.target_lang and (config.source_lang or not sources):
        return ""
    pairs = [(source, target) for source in sources or ["en"] for target in targets or ["de"]]
    source, target = min(pairs, key=lambda pair: pair[0] == pair[1])
    return f', src_lang="{source}", tgt_lang="{target}"'


def plain_card(config: Any) -> str:
    title = TITLES.get(config.model_type, config.model_type)
    task = "translation" if config.is_encoder_decoder else "language modelling"
    return f"---\n{card_data(config).to_yaml()}\n---\n\n# A {title} for {task}\n\n{usage(config)}"


def without_results(text: str) -> str:
    card = ModelCard(text, ignore_metadata_errors=True)
    card.data["eval_results"] = card.data["model_name"] = None
    card.text = re.sub(r"(?ms)^## Results\n.*?(?=^## |\Z)", f"## Results\n\n{STALE}\n\n", card.text)
    return card.content


def with_tags(text: str, tags: Iterable[str]) -> str:
    card = ModelCard(text, ignore_metadata_errors=True)
    card.data["tags"] = list(dict.fromkeys([*(card.data.get("tags") or []), *tags]))
    return card.content
