"""An entry as every interface returns it, and its form as one line of text."""

import datetime
import re
from typing import Literal

import msgspec

from .address import namespace_of
from .constitution import FREEZE_WARNING
from .events import TIMES, Event
from .heads import Head, State

Flag = Literal["stale", "disputed", "unmerged", "source-changed", "basis-changed"]

# Control characters, line separators, the marks that reorder text, and undecodable bytes.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, cache_hash=True):
    """One value of an entry. A frozen one is a stub, with no text or source."""

    address: str
    ref: str
    seq: int
    text: str | None
    source: str | None
    status: Literal["current", "done", "retired", "pending", "frozen"]
    flags: tuple[Flag, ...]
    date: datetime.date
    until: datetime.date | None = None
    pinned: bool = False
    rule: bool = False
    owner: str | None = None
    # Where an unmerged value was written.
    branch: str | None = None
    # Set when a decision is about to freeze.
    freezes: datetime.date | None = None
    # What a proposal waits for.
    awaits: tuple[str, ...] = ()
    # How often a failure has happened.
    times: int = 1
    # The addresses of the entries that it is recorded as clashing with.
    contradicts: tuple[str, ...] = ()

    @property
    def labels(self) -> list[str]:
        labels = [] if self.status == "current" else [" ".join((self.status.upper(), *self.awaits))]
        labels += ["RULE"] if self.rule else ["PINNED"] if self.pinned else []
        for flag in self.flags:
            labels.append(f"UNMERGED on {self.branch}" if flag == "unmerged" else flag.upper())
        labels += [f"HAPPENED {self.times} TIMES"] if self.times > 1 else []
        labels += (f"CONTRADICTS {address}" for address in self.contradicts)
        return labels + ([f"FREEZES {self.freezes}"] if self.freezes else [])

    @property
    def details(self) -> list[str]:
        """What follows the text: the date, then whatever else applies, then the source."""
        details = [
            str(self.date),
            self.until and f"until {self.until}",
            self.owner and f"owner {self.owner}",
            self.source,
        ]
        return [detail for detail in details if isinstance(detail, str) and detail]

    @property
    def heading(self) -> str:
        labels = self.labels
        return one_line(f"{self.ref} [{', '.join(labels)}]") if labels else self.ref

    def __str__(self) -> str:
        text = f": {self.text}" if self.text else ""
        return self.heading + one_line(f"{text} ({', '.join(self.details)})")


def one_line(text: str) -> str:
    """Text that can neither start a line of its own nor drive a terminal."""
    if text.isprintable():
        return text
    text = re.sub(r" *\n\s*", " ⏎ ", text).replace("\t", " ")
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def entry_of(head: Head, state: State, now: datetime.datetime, *, person: bool = False) -> Entry:
    event, said = head.event, head.event.said
    frozen = head.is_frozen(now)
    withheld = not person and (frozen or "classification" in event.awaits)
    flags: list[Flag] = ["stale"] if head.live and head.is_expired(now) else []
    if head in state.unmerged:
        flags.append("unmerged")
    elif state.disputed and head in state.values:
        flags.append("disputed")
    return Entry(
        address=event.address,
        ref=head.ref,
        seq=event.seq,
        text=None if withheld else text_of(head),
        source=None if withheld else said.source or None,
        status="frozen" if frozen and head.live else head.status,
        flags=tuple(flags),
        date=(event.dated or event.at).date(),
        until=event.until,
        pinned=event.pin,
        rule=event.rule,
        owner=None if withheld or event.imported else said.owner or None,
        branch=head.lane if "unmerged" in flags else None,
        freezes=None if frozen else _freezing_day(head, now),
        awaits=event.awaits,
        times=times_of(event),
    )


def times_of(event: Event) -> int:
    times = event.data.get(TIMES, "1")
    return int(times) if times.isdecimal() and len(times) < 10 else 1


def entries_of(state: State, now: datetime.datetime, *, person: bool = False) -> list[Entry]:
    """Each value, then what other branches hold."""
    heads = (*state.distinct, *state.unmerged)
    return [entry_of(head, state, now, person=person) for head in heads]


def text_of(head: Head) -> str | None:
    event, said = head.event, head.event.said
    if event.kind == "erase" or event.body is None:
        return "erased"
    if event.kind != "retire":
        return said.text
    parts = [event.awaits and "retire it", said.why, said.successor and f"see {said.successor}"]
    return "; ".join(part for part in parts if isinstance(part, str) and part) or None


def _freezing_day(head: Head, now: datetime.datetime) -> datetime.date | None:
    if not head.live or namespace_of(head.event.address) != "decisions" or not head.freezes:
        return None
    return head.freezes.date() if head.freezes - now <= FREEZE_WARNING else None
