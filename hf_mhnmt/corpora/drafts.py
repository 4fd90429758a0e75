"""First-pass translations for training, generated once and kept on disk."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import torch
from tqdm import tqdm

from ..models.sentence_decoder import SentenceDecoder

BATCHES_A_COMMIT = 16


def drafter_fingerprint(decoder: SentenceDecoder) -> str:
    """Changes with whatever changes a draft: the sentence-level weights, the direction and the search."""
    digest = hashlib.sha256()
    for name, tensor in decoder.model.state_dict().items():
        if ".context." not in name:
            digest.update(tensor.cpu().contiguous().view(torch.uint8).numpy())
    config, generation = decoder.model.config, decoder.model.generation_config.to_diff_dict()
    generation.pop("transformers_version", None)
    probe = decoder.codec.encode_sources(["The prefix and the vocabulary show in these ids."])
    digest.update(json.dumps([probe, decoder.options, generation, config.attention_radius], sort_keys=True).encode())
    return digest.hexdigest()[:24]


class DraftStore:
    """Drafts by source sentence, in a file for each drafter. An interrupted run keeps those that it finished."""

    def __init__(self, decoder: SentenceDecoder, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.decoder = decoder
        self.path = folder / f"{drafter_fingerprint(decoder)}.sqlite"

    def drafts(self, sources: Iterable[str]) -> dict[str, str]:
        """The draft of each source, generating those that are new."""
        with closing(sqlite3.connect(self.path, timeout=600)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS drafts (source TEXT PRIMARY KEY, draft TEXT NOT NULL)")
            found, missing = {}, []
            for source in dict.fromkeys(sources):
                if row := database.execute("SELECT draft FROM drafts WHERE source = ?", [source]).fetchone():
                    found[source] = row[0]
                else:
                    missing.append(source)

            missing.sort(key=len)
            step = BATCHES_A_COMMIT * self.decoder.batch_size
            with tqdm(total=len(missing), desc="drafting", unit=" sentences", disable=not missing) as bar:
                for start in range(0, len(missing), step):
                    new = self.decoder.draft(missing[start : start + step], bar.update)
                    with database:
                        database.executemany("INSERT OR REPLACE INTO drafts VALUES (?, ?)", new.items())
                    found |= new
        return found
