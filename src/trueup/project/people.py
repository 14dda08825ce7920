"""People's decisions in a checkout. The kernel refuses each of them to anyone else."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..kernel.address import parse_domain
from ..kernel.entry import Entry
from ..kernel.heads import DROPPED, State
from ..kernel.people import Desk, require_person
from ..kernel.policy import Policy, Tier
from ..memory import grants, review
from ..memory.intake import settle_held
from ..memory.ledger import Ledger
from ..views.rows import domain_in
from . import backups, erasure
from .workspace import Workspace

T = TypeVar("T")


class People:
    def __init__(
        self, workspace: Workspace, precondition: Callable[[Ledger], None] = lambda _: None
    ) -> None:
        """`precondition` runs first in each decision's transaction, and may refuse it."""
        self._workspace, self._memory = workspace, workspace.memory
        self._precondition = precondition

    def require(self, action: str) -> None:
        """Refuse now, before a question is asked or anything is shown."""
        with self._workspace.call(refresh=False) as (caller, _), self._memory.reading():
            require_person(caller, action)

    def queue(self) -> list[review.Item]:
        repository = self._workspace.checkout.repository
        with self._workspace.call() as (caller, _), self._memory.looking(caller) as reader:
            require_person(caller, "review")
            return review.queue(reader, repository.branches() if repository else ())

    def frozen(self, within: str) -> list[Entry]:
        with self._workspace.call() as (caller, _), self._memory.looking(caller) as reader:
            require_person(caller, "reactivate")
            return review.frozen(reader, within)

    def named(self, refs: Sequence[str]) -> list[Entry]:
        with self._workspace.call() as (caller, _), self._memory.looking(caller) as reader:
            require_person(caller, "reactivate")
            heads = (head for ref in refs for head in review.freezable(reader.ledger, ref))
            return [reader.entry(head, State(head.event.address)) for head in heads]

    def approve(self, ref: str, why: str = "") -> None:
        self._decide("approve", why, partial(review.approve, ref=ref))

    def reject(self, ref: str, why: str = "") -> None:
        self._decide("reject", why, partial(review.reject, ref=ref))

    def acknowledge(self, ref: str, why: str = "") -> None:
        self._decide("review", why, partial(review.acknowledge, ref=ref))

    def sign_audit(self, month: str, why: str = "") -> None:
        self._decide("sign off an audit", why, partial(review.sign_audit, month=month))

    def reactivate(self, refs: Sequence[str], why: str = "") -> None:
        self._decide("reactivate", why, partial(review.reactivate, refs=refs))

    def keep_as_facts(self, refs: Sequence[str], to: str | None = None, why: str = "") -> list[str]:
        """Returns the refs of the new facts."""
        lane = self._workspace.caller().lane
        return self._decide(
            "keep a frozen entry as a fact",
            why,
            lambda ledger, desk: [review.keep_as_fact(ledger, desk, ref, to, lane) for ref in refs],
        )

    def answer(self, item: review.Item, yes: bool, why: str = "") -> None:
        """Say yes or no to an item of the queue. A noted write and an audit take only a yes."""
        match item.kind:
            case "proposal":
                (self.approve if yes else self.reject)(item.subject, why)
            case "branch":
                self.settle_branch(item.subject, adopt=yes, why=why)
            case "held":
                self.settle_held(item.subject, admit=yes, why=why)
            case "noted" if yes:
                self.acknowledge(item.subject, why)
            case "audit" if yes:
                self.sign_audit(item.subject, why)

    def settle_branch(self, branch: str, *, adopt: bool, why: str = "") -> None:
        settle = partial(review.settle_branch, branch=branch, adopt=adopt)
        with self._workspace.call() as (caller, _):
            self._memory.decide(
                caller, "adopt or drop a branch's facts", why, self._checked(settle)
            )
            moves = (event for event, _ in self._memory.appended)
            dropped = frozenset(i for e in moves if e.data.get("lane") == DROPPED for i in e.about)
        if dropped:
            self._withdraw(dropped)

    def settle_held(self, where: str, *, admit: bool, why: str = "") -> None:
        self._decide("review", why, partial(settle_held, where=where, admit=admit))

    def grant(self, change: grants.Grant, why: str = "") -> list[str]:
        """Returns what was done, and what to know about it."""
        done = self._decide("grant", why, partial(grants.grant, change=change))
        if change.private:
            private = {parse_domain(domain) for domain in change.private}
            self._workspace.writer.purge(
                self._workspace.views, lambda line: domain_in(line) in private
            )
            if committed := self._withdraw(frozenset()):
                events = "event" if committed == 1 else "events"
                done.append(
                    f"Git already tracks {committed:,} private {events}. Erase what must go."
                )
        if change.public and self._workspace.journal:
            self._workspace.journal.write_missing()
        return done

    def preview(self, change: grants.Grant) -> list[str]:
        """What `grant` would do."""
        with self._workspace.call() as (caller, _), self._memory.reading() as ledger:
            desk = Desk(caller, "grant", "", 0, ledger.now, b"")
            return grants.grant(ledger, desk, change)

    def policy(self) -> Policy:
        with self._workspace.call(), self._memory.reading() as ledger:
            return ledger.policy

    def add_word(self, word: str, tier: Tier, why: str = "") -> None:
        self._decide("change the word list", why, partial(grants.add_word, word=word, tier=tier))

    def retire_word(self, word: str, why: str = "") -> None:
        self._decide("change the word list", why, partial(grants.retire_word, word=word))

    def rehearse(self, word: str, *, listed: bool = False) -> grants.Rehearsal:
        """Open to anyone, within their scopes: it changes nothing."""
        with self._workspace.call() as (caller, _), self._memory.looking(caller) as reader:
            return grants.rehearse(reader, grants.listed(reader.ledger, word) if listed else word)

    def erase(self, address: str, why: str = "") -> erasure.Erased:
        return erasure.erase(self._workspace, address, why)

    def restore(self, file: Path, why: str = "") -> Path:
        """Returns a backup of what was there before."""
        return backups.restore(self._workspace, backups.read_backup(file), why)

    def _decide(self, action: str, why: str, act: Callable[[Ledger, Desk], T]) -> T:
        with self._workspace.call() as (caller, _):
            return self._memory.decide(caller, action, why, self._checked(act))

    def _checked(self, act: Callable[[Ledger, Desk], T]) -> Callable[[Ledger, Desk], T]:
        def checked(ledger: Ledger, desk: Desk) -> T:
            self._precondition(ledger)
            return act(ledger, desk)

        return checked

    def _withdraw(self, dropped: frozenset[str]) -> int:
        with self._memory.reading() as ledger:
            journal = self._workspace.journal
            return journal.withdraw(ledger, dropped=dropped) if journal else 0
