"""The parts of a model card that need only the config, and the edits that saving makes to a card."""

import re
from collections.abc import Iterable
from typing import Any

from huggingface_hub import ModelCard, ModelCardData

TITLES = {"mhnmt_transformer": "Transformer", "mhnmt_multihop": "Multi-Hop Transformer"}
STALE = "The model was trained further after this card was written, so its results were removed."


def card_data(config: Any, **more: Any) -> ModelCardData:
    languages = [language for language in (config.source_lang, config.target_lang) if language]
    return ModelCardData(
        language=languages or None,
        library_name="transformers",
        pipeline_tag="translation",
        tags=["translation", "hf_mhnmt", config.model_type],
        **more,
    )


def usage(config: Any) -> str:
    direction = "" if config.target_lang else ', src_lang="en", tgt_lang="de"'
    return f"""## Usage

`MODEL` is this repository's name, or its folder.

```python
import hf_mhnmt
from transformers import pipeline

translate = pipeline("translation", model=MODEL{direction})
translate("The first sentence of a document. The second one.")
```

Without the `hf_mhnmt` package, the code in this repository runs the model. Read it, then pass
`trust_remote_code=True`. That code does not split text, so give it each document as a list of sentences:
`translate.translate_documents([[first, second]])`.
"""


def plain_card(config: Any) -> str:
    title = TITLES.get(config.model_type, config.model_type)
    return f"---\n{card_data(config).to_yaml()}\n---\n\n# A {title} for translation\n\n{usage(config)}"


def without_results(text: str) -> str:
    card = ModelCard(text, ignore_metadata_errors=True)
    card.data["eval_results"] = card.data["model_name"] = None
    card.text = re.sub(r"(?ms)^## Results\n.*?(?=^## |\Z)", f"## Results\n\n{STALE}\n\n", card.text)
    return card.content


def with_tags(text: str, tags: Iterable[str]) -> str:
    card = ModelCard(text, ignore_metadata_errors=True)
    card.data["tags"] = list(dict.fromkeys([*(card.data.get("tags") or []), *tags]))
    return card.content
