"""First-pass translations for training, generated once and kept on disk."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import torch
from tqdm import tqdm

from ..distributed import is_main_process, on_main_process
from ..portable.sentence_decoder import SentenceDecoder

BATCHES_A_COMMIT = 16


def drafter_fingerprint(decoder: SentenceDecoder) -> str:
    """Changes with whatever changes a draft: the sentence-level weights, the direction and the search."""
    digest = hashlib.sha256()
    for name, tensor in decoder.model.state_dict().items():
        if ".context." not in name:
            digest.update(tensor.cpu().contiguous().view(torch.uint8).numpy())
    config, generation = decoder.model.config, decoder.model.generation_config.to_diff_dict()
    generation.pop("transformers_version", None)
    probe = decoder.codec.source_inputs(["The prefix and the vocabulary show in these ids."])
    search = [decoder.options, generation, getattr(decoder, "int8", False)]
    digest.update(json.dumps([probe, search, config.attention_radius], sort_keys=True).encode())
    return digest.hexdigest()[:24]


class DraftStore:
    """Drafts by source sentence, in a file for each drafter. An interrupted run keeps those that it finished."""

    def __init__(self, decoder: SentenceDecoder, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.decoder = decoder
        self.path = folder / f"{drafter_fingerprint(decoder)}.sqlite"

    def drafts(self, sources: Iterable[str]) -> dict[str, str]:
        """The draft of each source, generating those that are new. All processes call it, and one keeps the file."""
        wanted = list(dict.fromkeys(sources))
        found = on_main_process(lambda: self._read(wanted))
        missing = sorted((source for source in wanted if source not in found), key=len)
        step = BATCHES_A_COMMIT * self.decoder.batch_size
        silent = not missing or not is_main_process()
        with tqdm(total=len(missing), desc="drafting", unit=" sentences", disable=silent) as bar:
            for start in range(0, len(missing), step):
                new = self.decoder.draft(missing[start : start + step], bar.update)
                if is_main_process():
                    with self._database() as database, database:
                        database.executemany("INSERT OR REPLACE INTO drafts VALUES (?, ?)", new.items())
                found |= new
        return found

    def _read(self, sources: list[str]) -> dict[str, str]:
        with self._database() as database:
            query = "SELECT source, draft FROM drafts WHERE source = ?"
            return dict(row for source in sources for row in database.execute(query, [source]))

    def _database(self) -> closing[sqlite3.Connection]:
        database = sqlite3.connect(self.path, timeout=600)
        database.execute("CREATE TABLE IF NOT EXISTS drafts (source TEXT PRIMARY KEY, draft TEXT NOT NULL)")
        return closing(database)
