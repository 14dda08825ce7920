"""Finding the first event at which a test fails."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

import msgspec

from ..errors import BadInput
from ..memory.history import Record

Verdict = Literal["good", "bad", "skip"]
# `skipped`: untestable points hide which of several it is. `never` and `always` are about failing.
Outcome = Literal["found", "skipped", "never", "always"]

_SKIP, _LAST_BAD = 125, 127


class Run(msgspec.Struct, frozen=True):
    seq: int
    verdict: Verdict


class Bisection(msgspec.Struct, frozen=True):
    outcome: Outcome
    # The first bad event. Several, if points were skipped or two clones made the same seq.
    events: list[Record]
    # The last point that is good, and the first that is bad.
    good: int
    bad: int
    runs: list[Run]


def verdict_of(exit_code: int, seq: int) -> Verdict:
    """As for `git bisect run`."""
    if not 0 <= exit_code <= _LAST_BAD:
        how = f"was ended by signal {-exit_code}" if exit_code < 0 else f"exited with {exit_code}"
        raise BadInput(
            f"The command {how} at {seq}, which stops the search."
            f" Exit with 0 for good, {_SKIP} to skip, or 1 to {_LAST_BAD} for bad."
        )
    return "good" if exit_code == 0 else "skip" if exit_code == _SKIP else "bad"


def narrow(points: Sequence[int], test: Callable[[int], Verdict]) -> Bisection:
    """The first point is taken as good and the last as bad, until the answer rests on that."""
    runs: list[Run] = []

    def run(index: int) -> Verdict:
        runs.append(Run(points[index], test(points[index])))
        return runs[-1].verdict

    good, bad, skipped = 0, len(points) - 1, set[int]()
    while (index := _next(good, bad, skipped)) is not None:
        match run(index):
            case "good":
                good = index
            case "bad":
                bad = index
            case "skip":
                skipped.add(index)
    outcome: Outcome = "found" if bad - good == 1 else "skipped"
    if bad == len(points) - 1 and (verdict := run(bad)) != "bad":
        outcome = "never" if verdict == "good" else "skipped"
    if good == 0 and outcome != "never" and run(good) == "bad":
        outcome = "always"
    return Bisection(outcome, [], points[good], points[bad], runs)


def _next(good: int, bad: int, skipped: set[int]) -> int | None:
    """The middle of the longest untried stretch, since skipped points tend to lie together."""
    fences = sorted({good, bad, *(index for index in skipped if good < index < bad)})
    start, end = max(pairwise(fences), key=lambda pair: pair[1] - pair[0])
    return (start + end) // 2 if end - start > 1 else None
