"""What a promotion will do, and putting the view in the handwritten file's place."""

from difflib import unified_diff
from hashlib import sha256
from pathlib import Path
from typing import Self

import msgspec

from ...files import replace_file
from ...kernel.refusal import Refusal
from .trial import Trial


class Plan(msgspec.Struct, frozen=True):
    path: str
    before: bytes
    after: bytes
    required: int
    present: int
    # Rows that leave the page and stay in the log.
    finished: int
    domain: str

    @classmethod
    def of(cls, trial: Trial) -> Self:
        """Refused unless nothing would be lost."""
        if objection := trial.objection():
            raise objection
        required = len(trial.required)
        counts = required, required - len(trial.absent), len(trial.rows) - required
        after = trial.candidate.content()
        return cls(trial.name, trial.content, after, *counts, trial.layout.domain)

    @property
    def sha256(self) -> str:
        return sha256(self.after).hexdigest()

    @property
    def diff(self) -> list[str]:
        before, after = (
            text.decode("utf-8-sig").splitlines() for text in (self.before, self.after)
        )
        return list(unified_diff(before, after, self.path, self.path, n=1, lineterm=""))


def changed_meanwhile(what: str) -> Refusal:
    return Refusal(
        "changed-meanwhile", f"{what} has changed since the diff was shown. Run the command again."
    )


def install(plan: Plan, file: Path) -> None:
    if not replace_file(file, plan.after, expected=plan.before):
        raise changed_meanwhile(plan.path)
    if sha256(file.read_bytes()).hexdigest() != plan.sha256:
        raise Refusal(
            "changed-meanwhile",
            f"{plan.path} was replaced, but does not have the candidate's SHA-256. See what else"
            f" writes to it. To go back: trueup shadow rollback {plan.path}",
        )
