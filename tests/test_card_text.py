"""What a card says of a model's languages."""

import pytest

from hf_mhnmt import TransformerConfig
from hf_mhnmt.hub.card_text import card_data, usage


@pytest.mark.parametrize(
    ("languages", "listed", "direction"),
    [
        ({}, None, ', src_lang="en", tgt_lang="de"'),
        ({"source_lang": "fr", "target_lang": "de"}, ["fr", "de"], ""),
        ({"source_lang": "en", "target_langs": ["ru", "nl"]}, ["en", "ru", "nl"], ', src_lang="en", tgt_lang="ru"'),
        ({"source_langs": ["ru", "nl"], "target_lang": "en"}, ["ru", "nl", "en"], ', src_lang="ru", tgt_lang="en"'),
        ({"source_langs": ["es", "fr"], "target_langs": ["es", "fr"]}, ["es", "fr"], ', src_lang="es", tgt_lang="fr"'),
    ],
)
def test_a_card_lists_the_languages_and_shows_a_direction_that_the_model_has(languages, listed, direction):
    config = TransformerConfig(**languages)
    assert card_data(config).language == listed
    assert f"model=MODEL{direction})" in usage(config)
