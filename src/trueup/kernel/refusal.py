"""The kernel's no."""

from collections.abc import Sequence
from typing import Literal

Code = Literal[
    "unknown-context",
    "unseen-version",
    "unseen-ref",
    "stale-context",
    "frozen",
    "expired",
    "duplicate",
    "out-of-scope",
    "needs-source",
    "needs-reason",
    "needs-person",
    "too-long",
    "over-budget",
    "secret",
    "blocked-word",
    "outdated",
    "read-only",
    "unexplained",
    "missing-rows",
    "changed-meanwhile",
]


# After these, the writer has something to reconsider, and its next attempt is a retry.
RETRIED = ("unseen-version", "unseen-ref", "stale-context", "frozen", "expired", "duplicate")


class Refusal(Exception):
    """The message names the cause and the next step. `show` lists entries that explain it."""

    def __init__(self, code: Code, message: str, *show: str, words: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.show = show
        self.words = words
