"""Beam search that computes only the beams that are alive. With no `margin` it finds what `generate()` does."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .candidates import best_tokens
from .packed_layer import SOURCE
from .packed_model import PackedModel, Reading
from .scopes import Steps, Table
from .settings import SearchSettings

RIVALS = 8
CERTAIN = -0.1  # the log-probability of a token about which a beam had no real choice
SETTLED_MARGIN = 0.5  # of the margin


class Task(NamedTuple):
    reading: Reading  # its ids are the tokens that the translation must begin with
    limit: int  # the most tokens
    score: float = 0.0  # the log-probability of those that it begins with
    banned: Sequence[int] = ()
    least: int = 0  # the fewest tokens before its end


class Found(NamedTuple):
    score: float
    ids: list[int]  # without the start token
    rows: Tensor  # of the search's `lasts`: the step that wrote each token
    log_probs: list[float]  # 0 for a token that was forced


class Search:
    """Args:
    end_tokens: Any of them ends a translation.
    last_token: Forced at a task's limit. None cuts the translation there.
    margin: A beam whose log-probability falls so far behind its sentence's best is dropped, and so is one
        that ends like a better one, or that has found its way again and is still half so far behind.
    keeps_states: Fill `inputs`, `rivals` and `rival_scores`, which have a row for each step of each beam.

    `lasts` has such a row too: the decoder's output.
    """

    def __init__(
        self,
        model: PackedModel,
        settings: SearchSettings,
        end_tokens: list[int],
        last_token: int | None,
        margin: float | None,
        keeps_states: bool,
    ) -> None:
        self.model, self.settings, self.last_token, self.margin = model, settings, last_token, margin
        self.device = model.decoder.device
        self.end_tokens = torch.tensor(end_tokens, device=self.device)
        self.width = settings.num_beams * (1 + len(end_tokens))  # enough to go on with, even if all the others end
        self.only_first = torch.where(torch.arange(max(self.width, RIVALS), device=self.device) == 0, 0.0, -torch.inf)
        self.keys, self.values = Table(torch.float32), Table(model.storage)
        self.keeps_states = keeps_states

    def __call__(self, tasks: Sequence[Task]) -> list[list[Found]]:
        """Each task's finished hypotheses, best first."""
        decoder, settings, readings = self.model.decoder, self.settings, [task.reading for task in tasks]
        expected = sum(reading.memories[SOURCE][0].shape[1] for reading in readings) * 3 // 2
        store = self.model.store if self.keeps_states else None
        scope = Steps(decoder.stack, decoder.memories(readings), self.keys, self.values, store, expected)
        languages, forced = decoder.languages(readings), self._forced(tasks)
        beams = _Beams(tasks, settings, self.device, self.margin)
        bans = self._bans(tasks)
        seen: list[tuple[Tensor, Tensor]] = []
        lasts = []
        for step in range(forced.shape[1]):
            scope.advance(beams.sentences, beams.parents)
            states = decoder.run(beams.ids[:, -1], torch.tensor([step], device=self.device), scope, languages)
            lasts.append(states)
            given = forced[beams.sentences, step]
            scores, tokens = self._candidates(states, beams.ids, given)
            if self.keeps_states:
                seen.append((scores, tokens))
            if bans:
                banned, least = (each[beams.sentences, None] for each in bans)
                is_early = torch.isin(tokens, self.end_tokens) & (step < least)
                scores = scores.masked_fill(is_early | (tokens[..., None] == banned).any(2), -torch.inf)
            is_free = given[:, None] < 0
            scores, tokens = scores.where(is_free, self.only_first), tokens.where(is_free, given[:, None])
            if not beams.extend(scores, tokens, self.width, self.end_tokens, scope.history):
                break
        self.lasts = torch.cat(lasts)
        if seen:
            self.inputs = [torch.cat(scope.inputs.pop(0)) for _ in decoder.layers]
            self.rival_scores, self.rivals = (torch.cat(parts)[:, :RIVALS] for parts in zip(*seen, strict=True))
        return beams.finished

    def _candidates(self, states: Tensor, ids: Tensor, given: Tensor) -> tuple[Tensor, Tensor]:
        """`best_tokens`, but zeros for a beam whose token is given, unless its rivals are to be kept."""
        count, is_exact, free = len(self.only_first), self.margin is None, (given < 0).nonzero()[:, 0]
        if self.keeps_states or len(free) == len(given):
            return best_tokens(self.model, states, ids, count, self.settings, is_exact)
        scores, tokens = self.only_first.new_zeros(len(given), count), given.new_zeros(len(given), count)
        if len(free):
            scores[free], tokens[free] = best_tokens(
                self.model, states[free], ids[free], count, self.settings, is_exact
            )
        return scores, tokens

    def _bans(self, tasks: Sequence[Task]) -> tuple[Tensor, Tensor] | None:
        """The banned tokens [S, k], padded with -1, and the least lengths [S]."""
        if not any(task.banned or task.least for task in tasks):
            return None
        rows = [torch.tensor([-1, *task.banned], device=self.device) for task in tasks]
        return pad_sequence(rows, True, -1), torch.tensor([task.least for task in tasks], device=self.device)

    def _forced(self, tasks: Sequence[Task]) -> Tensor:
        """[S, steps]: the token that must be written, or -1."""
        steps, first = max(task.limit for task in tasks), self.settings.forced_bos_token_id
        rows = []
        for task in tasks:
            row = [*(task.reading.ids or ([] if first is None else [first])), *[-1] * steps][:steps]
            if self.last_token is not None:
                row[task.limit - 1] = self.last_token
            rows.append(row)
        return torch.tensor(rows, device=self.device)


class _Beams:
    """The live beams, in the order of their `sentences` [R], and each sentence's finished hypotheses."""

    def __init__(
        self, tasks: Sequence[Task], settings: SearchSettings, device: torch.device, margin: float | None
    ) -> None:
        self.settings, self.margin = settings, margin
        self.sentences = torch.arange(len(tasks), device=device)
        self.ranks = torch.zeros_like(self.sentences)
        self.parents: Tensor | None = None
        self.ids = torch.full((len(tasks), 1), settings.decoder_start_token_id, device=device)
        self.scores = torch.tensor([task.score for task in tasks], device=device)
        self.log_probs = self.scores.new_zeros(len(tasks), 0)
        self.limits = torch.tensor([task.limit for task in tasks], device=device)
        self.to_beat = torch.full_like(self.scores, -torch.inf)  # [S]: a sentence is done when no beam scores more
        self.finished: list[list[Found]] = [[] for _ in tasks]

    def extend(self, scores: Tensor, tokens: Tensor, width: int, end_tokens: Tensor, history: Tensor) -> bool:
        """Take a step, given each beam's candidates [R, k]. Tells whether any beam is left."""
        most, length, count = self.settings.num_beams, self.ids.shape[1], scores.shape[1]
        table = scores.new_full((len(self.limits), most, count), -torch.inf)
        table[self.sentences, self.ranks] = scores + self.scores[:, None]
        row_of = self.sentences.new_zeros(table.shape[:2])
        row_of[self.sentences, self.ranks] = torch.arange(len(scores), device=scores.device)
        totals, places = table.flatten(1).topk(min(width, most * count))  # [S, width]
        parents = row_of.gather(1, places // count)
        tokens, scores = tokens[parents, places % count], scores[parents, places % count]

        behind = totals[:, :1] - totals
        alive = behind < (torch.inf if self.margin is None else self.margin)
        ends = torch.isin(tokens, end_tokens) | (self.limits <= length)[:, None]
        normalised = totals / length**self.settings.length_penalty
        where = (alive & ends)[:, :most].nonzero(as_tuple=True)
        if len(where[0]):
            ids = torch.cat([self.ids[parents[where], 1:], tokens[where][:, None]], 1).tolist()
            log_probs = torch.cat([self.log_probs[parents[where]], scores[where][:, None]], 1).tolist()
            found = map(Found, normalised[where].tolist(), ids, history[parents[where]], log_probs)
            self._finish(where[0].tolist(), found)

        alive &= ~ends
        if self.margin is not None:
            # Beams that have come to the same last two tokens go on alike, so only the better can win.
            endings = torch.stack([self.ids[parents, -1], tokens], 2)
            alive &= ~(endings[:, :, None] == endings[:, None]).all(3).tril(-1).any(2)
            # One that is sure of its token is past the place where it differs, and seldom catches up after that.
            alive &= (scores < CERTAIN) | (behind < SETTLED_MARGIN * self.margin)
        ranks = alive.cumsum(1) - 1
        hopeful = (alive & (normalised > self.to_beat[:, None])).any(1, keepdim=True)
        where = (alive & hopeful & (ranks < most)).nonzero(as_tuple=True)
        self.sentences, self.ranks, self.parents, self.scores = where[0], ranks[where], parents[where], totals[where]
        self.ids = torch.cat([self.ids[self.parents], tokens[where][:, None]], 1)
        self.log_probs = torch.cat([self.log_probs[self.parents], scores[where][:, None]], 1)
        return len(self.sentences) > 0

    def _finish(self, sentences: list[int], hypotheses: "map[Found]") -> None:
        most = self.settings.num_beams
        for sentence, found in zip(sentences, hypotheses, strict=True):
            kept = self.finished[sentence] = sorted([*self.finished[sentence], found], key=lambda f: -f.score)[:most]
            if len(kept) == most and (self.settings.early_stopping or most == 1):
                self.to_beat[sentence] = torch.inf
            elif len(kept) == most or self.margin is not None:
                self.to_beat[sentence] = kept[-1 if self.margin is None else 0].score
