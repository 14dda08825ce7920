"""Ranked search over current values, at a cost that does not grow with the log.

Ranking every match would cost as much as there are matches. Instead each term gives its newest
matches, common terms are also tried together, and only those candidates are scored.
"""

from collections import Counter
from math import log

from msgspec.structs import replace

from ..kernel.address import Place
from ..kernel.heads import State
from ..kernel.shelves import IN_KEY, place_term
from ..kernel.terms import query_terms
from .reader import Reader

_DEPTH = 64
_COMBINED_TERMS = 6
_PREFIXED_TERMS = 4
_IN_KEY_BONUS = 1.5
_DONE_WEIGHT = 0.7
_FROZEN_WEIGHT = 0.5
# A match this much weaker than the best is noise, and each one served can make a session stale.
_CUTOFF = 0.3


def search(
    reader: Reader,
    query: str,
    limit: int,
    *,
    place: Place | None = None,
    namespaces: tuple[str, ...] | None = None,
    every_term: bool = False,
) -> list[State]:
    index = _Index(reader, place, namespaces, max(_DEPTH, 2 * limit))
    terms = query_terms(query)
    for term in terms:
        index.look_up(term, by_prefix=len(terms) <= _PREFIXED_TERMS and not every_term)
    scores = index.scores(index.candidates(limit), len(terms) if every_term else 1)
    best = sorted(scores, key=lambda pos: (scores[pos], pos), reverse=True)[: limit + limit // 2]
    filed = reader.store.heads.at(best)
    ranked = [
        (scores[pos] * (_FROZEN_WEIGHT if head.is_frozen(reader.now) else 1), state)
        for pos, (head, state) in zip(best, reader.states_of([filed[p] for p in best]), strict=True)
        if head in state.values or head in state.unmerged
    ]
    ranked.sort(key=lambda hit: hit[0], reverse=True)
    hits = {state.address: state for score, state in ranked if score >= _CUTOFF * ranked[0][0]}
    return list(hits.values())[:limit]


class _Index:
    def __init__(
        self, reader: Reader, place: Place | None, namespaces: tuple[str, ...] | None, depth: int
    ) -> None:
        self._reader, self._depth, self._reach = reader, depth, reader.reach
        if namespaces:
            self._reach = replace(
                reader.reach,
                namespaces=tuple(n for n in reader.reach.namespaces if n in namespaces),
                named=tuple(n for n in reader.reach.named if n.partition("/")[0] in namespaces),
            )
        self._place = [place_term(*place)] if place else []
        self._matches: dict[str, list[int]] = {}
        self._weights: dict[str, float] = {}
        self._prefixes: set[str] = set()

    def look_up(self, term: str, *, by_prefix: bool) -> None:
        matches = self._matching([term])
        if not matches and by_prefix and len(term) >= 3:
            matches = self._matching([term], prefix=True)
            self._prefixes.add(term)
        if matches:
            size = self._reader.ledger.tip.pos
            # How far back the newest matches reach tells how common the term is.
            full = len(matches) == self._depth
            count = len(matches) * size / (size - matches[-1] + 1) if full else len(matches)
            self._matches[term] = matches
            self._weights[term] = log(1.5 + size / count)

    def candidates(self, limit: int) -> list[int]:
        votes: Counter[int] = Counter()
        for term, matches in self._matches.items():
            votes.update(dict.fromkeys(matches, round(100 * self._weights[term])))
        chosen = [pos for pos, _ in votes.most_common(self._depth)]
        common = [t for t, matches in self._matches.items() if len(matches) == self._depth]
        common = sorted(set(common) - self._prefixes, key=lambda t: (-self._weights[t], t))
        del common[_COMBINED_TERMS:]
        for term in common:
            chosen += self._matching([IN_KEY + term], limit)
        together: set[int] = set()
        for terms in _combinations(common):
            together.update(self._matching(terms, 2 * limit))
            if len(together) >= limit:
                break
        return list({*chosen, *together})

    def scores(self, candidates: list[int], needed: int) -> dict[int, float]:
        scores = {}
        for pos, status, terms in self._reader.store.heads.terms(candidates):
            spaced, score, found = f" {terms} ", 0.0, 0
            for term, weight in self._weights.items():
                end = "" if term in self._prefixes else " "
                if f" {term}{end}" in spaced:
                    found += 1
                    score += weight * (_IN_KEY_BONUS if f"{IN_KEY}{term}{end}" in spaced else 1)
            if found >= needed:
                brevity = (150 / (150 + len(terms))) ** 0.25
                scores[pos] = score * brevity * (_DONE_WEIGHT if status == "done" else 1)
        return scores

    def _matching(self, terms: list[str], limit: int = 0, *, prefix: bool = False) -> list[int]:
        reader = self._reader
        return reader.store.heads.matching(
            self._place + terms,
            self._reach,
            reader.output_lane,
            limit or self._depth,
            prefix=prefix,
        )


def _combinations(rarest_first: list[str]) -> list[list[str]]:
    """All the terms, then all but one, then ever fewer of the rarest."""
    count = len(rarest_first)
    but_one = [rarest_first[:i] + rarest_first[i + 1 :] for i in reversed(range(count))]
    fewer = [rarest_first[:size] for size in range(count - 2, 1, -1)]
    return [terms for terms in (rarest_first, *but_one, *fewer) if len(terms) > 1]
