"""What every interface answers with, as JSON or as compact text."""

from collections.abc import Iterator
from typing import Any, Literal

import msgspec

from ..errors import TrueupError
from .entry import Entry, one_line

Role = Literal["refusal", "heading", "entry", "note", "context"]


class Section(msgspec.Struct, frozen=True):
    title: str
    entries: list[Entry]
    left_out: int = 0
    # The command that shows what was left out.
    more: str = ""
    # As text, give only the refs: whoever wrote the entries knows what they say.
    terse: bool = False

    @property
    def remainder(self) -> str:
        return f"{self.left_out:,} more left out: {self.more}" if self.left_out else ""


class Reply(msgspec.Struct, frozen=True, kw_only=True):
    # Pass it to the next call. None after `unknown-context`, and from a read-only store.
    context: str | None = None
    sections: list[Section] = []
    # What changed since the context that was presented.
    changed: list[Entry] = []
    # With a session's first write in a domain: what the domain already holds.
    domain_record: list[Entry] = []
    notes: list[str] = []
    # Set on a refusal.
    code: str | None = None
    message: str | None = None

    @property
    def ok(self) -> bool:
        return self.code is None

    @property
    def entries(self) -> list[Entry]:
        return [entry for section in self.sections for entry in section.entries]

    def as_json(self) -> dict[str, Any]:
        refusal = {} if self.ok else {"code": self.code, "message": self.message}
        sections = [
            {"title": s.title, "refs": [e.ref for e in s.entries], "left_out": s.left_out}
            for s in self.sections
            if s.title
        ]
        return {
            "ok": self.ok,
            **refusal,
            "context": self.context,
            "entries": self.entries,
            "changed": self.changed,
            "left_out": sum(section.left_out for section in self.sections),
            **({"sections": sections} if sections else {}),
            **({"domain_record": self.domain_record} if self.domain_record else {}),
            "notes": self.notes,
        }

    def lines(self) -> Iterator[tuple[Role, str]]:
        if not self.ok:
            yield "refusal", one_line(f"refused ({self.code}): {self.message}")
        if self.changed:
            yield "heading", "# Changed since your context"
            yield from (("entry", str(entry)) for entry in self.changed)
        for section in self.sections:
            entries = section.entries
            if not (self.ok or section.title):
                entries = [entry for entry in entries if entry not in self.changed]
            if section.title or (entries and self.changed):
                yield "heading", f"# {section.title or ('Found' if self.ok else 'Now')}"
            yield from (("entry", e.heading if section.terse else str(e)) for e in entries)
            if section.left_out:
                yield "note", f"({section.remainder})"
        if self.domain_record:
            yield "heading", "# Already known in this domain"
            yield from (("entry", str(entry)) for entry in self.domain_record)
        yield from (("note", one_line(note)) for note in self.notes)
        if self.context:
            yield "context", f"context: {self.context}"

    def __str__(self) -> str:
        return "\n".join(line for _, line in self.lines())


class Refused(TrueupError):
    """A rule said no. `reply` shows what changed and carries the context to retry with."""

    exit_code = 3

    def __init__(self, reply: Reply) -> None:
        super().__init__(str(reply))
        self.reply = reply
        self.code = reply.code or ""

    def __reduce__(self) -> tuple[type["Refused"], tuple[Reply]]:
        return Refused, (self.reply,)
