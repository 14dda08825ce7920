"""Read JSON Lines: the official MCP memory server's graph, and beads exports."""

from collections.abc import Iterator
from datetime import date, datetime
from pathlib import PurePosixPath
from typing import NamedTuple

import msgspec

from ..errors import BadInput
from .items import Found, Reading, Skipped
from .names import MAX_NAME, clipped, digest, domain_of, slug
from .parts import Part, in_parts, part_key


class _Entry(NamedTuple):
    key: str
    title: str
    details: tuple[str, ...] = ()
    namespace: str = "facts"
    done: bool = False


class _MemoryLine(msgspec.Struct, kw_only=True, rename="camel"):
    created_at: object = None

    def day(self) -> date | None:
        return _day(self.created_at)


class _Entity(_MemoryLine, kw_only=True):
    name: str
    observations: list[str]
    entity_type: str | None = None

    def entry(self) -> _Entry:
        title = f"{self.name} ({self.entity_type})" if self.entity_type else self.name
        return _Entry(slug(self.name, 6), title, tuple(f"- {one}" for one in self.observations))


class _Relation(_MemoryLine, kw_only=True):
    start: str = msgspec.field(name="from")
    to: str
    relation_type: str

    def entry(self) -> _Entry:
        ends = self.start, self.relation_type, self.to
        return _Entry(".".join(filter(None, (slug(end, 3) for end in ends))), " ".join(ends))


class _Observation(_MemoryLine, kw_only=True):
    entity_name: str
    observation: str
    source: str | None = None

    def entry(self) -> _Entry:
        text = f"{self.entity_name}: {self.observation}"
        return _Entry(slug(text, 6), text, _labelled(Source=self.source))


class _Note(_MemoryLine, kw_only=True):
    type: str
    content: str

    def entry(self) -> _Entry:
        return _Entry(slug(self.type), f"{self.type.replace('_', ' ')}: {self.content}")


class _Dependency(msgspec.Struct):
    depends_on_id: str
    type: str = "blocks"


class _Comment(msgspec.Struct):
    text: str = ""


_DEPENDENCY_LABELS = {
    "blocks": "Depends on",
    "parent-child": "Part of",
    "discovered-from": "Discovered from",
}


class _Issue(msgspec.Struct):
    """People's names and addresses are left in the export."""

    id: str
    title: str
    status: str
    priority: int | str | None = None
    issue_type: str | None = None
    description: str | None = None
    design: str | None = None
    acceptance_criteria: str | None = None
    notes: str | None = None
    close_reason: str | None = None
    labels: list[str] | None = None
    dependencies: list[_Dependency] | None = None
    comments: list[_Comment] | None = None
    created_at: object = None
    updated_at: object = None
    closed_at: object = None

    def __post_init__(self) -> None:
        self.status = self.status.strip().lower()

    def entry(self) -> _Entry:
        priority = f"P{self.priority}" if str(self.priority).isdecimal() else self.priority
        traits = (self.status.replace("_", " "), priority, self.issue_type, *(self.labels or ()))
        details = (
            self.description or "",
            *_labelled(Design=self.design, Acceptance=self.acceptance_criteria, Notes=self.notes),
            *(f"Comment: {comment.text}" for comment in self.comments or ()),
            *(
                f"{_DEPENDENCY_LABELS.get(other.type, 'Related to')} {other.depends_on_id}"
                for other in self.dependencies or ()
            ),
            *_labelled(Closed=self.close_reason),
        )
        title = f"{self.title} ({', '.join(str(trait) for trait in traits if trait)})"
        return _Entry(slug(self.id, 8), title, details, "work", self.status == "closed")

    def day(self) -> date | None:
        return _day(self.closed_at) or _day(self.updated_at) or _day(self.created_at)


_Known = _Issue | _Entity | _Relation | _Observation | _Note
_SHAPES: tuple[tuple[set[str], type[_Known]], ...] = (
    ({"id", "title", "status"}, _Issue),
    ({"name", "observations"}, _Entity),
    ({"from", "to", "relationType"}, _Relation),
    ({"entityName", "observation"}, _Observation),
    ({"type", "content"}, _Note),
)


def read_jsonl(lines: list[str], path: PurePosixPath) -> Reading:
    parsed = {number: _parse(line) for number, line in enumerate(lines, 1) if line.strip()}
    skipped = [Skipped(n, n, reason) for n, reason in parsed.items() if isinstance(reason, str)]
    records = {n: record for n, record in parsed.items() if not isinstance(record, str)}
    if skipped and not records:
        raise BadInput(
            f"{path} is neither an MCP memory file nor a beads export, which hold one JSON object"
            f" on each line (line {skipped[0].line}: {skipped[0].reason})."
            " Leave it out, or rewrite it as a Markdown list."
        )
    newest = _newest_lines(records)
    domain = domain_of(path)
    found: list[Found] = []
    for number, record in records.items():
        if isinstance(record, _Issue) and newest[record.id] != number:
            skipped.append(Skipped(number, number, f"replaced by line {newest[record.id]}"))
        elif isinstance(record, _Issue) and record.status == "tombstone":
            skipped.append(Skipped(number, number, "a deleted issue"))
        elif record.entry().title.strip():
            found += _entries(record, domain, number)
        else:
            skipped.append(Skipped(number, number, "a record with no name"))
    return Reading.of(found, sorted(skipped, key=lambda skip: skip.line), len(lines))


def _parse(line: str) -> _Known | str:
    """A line's record, or why it has none."""
    try:
        fields = msgspec.json.decode(line)
        if not isinstance(fields, dict):
            return "not a JSON object"
        for required, shape in _SHAPES:
            if required <= fields.keys():
                return msgspec.convert(fields, shape, strict=False)
    except msgspec.ValidationError as error:
        return f"a field of the wrong type: {error}"
    except (msgspec.DecodeError, RecursionError):
        return "cut short, or not JSON"
    return "an object of an unknown shape"


def _newest_lines(records: dict[int, _Known]) -> dict[str, int]:
    """A merge can leave an issue in an export twice."""
    issues = [(n, record) for n, record in records.items() if isinstance(record, _Issue)]
    issues.sort(key=lambda pair: time.timestamp() if (time := _time(pair[1].updated_at)) else 0)
    return {issue.id: number for number, issue in issues}


def _entries(record: _Known, domain: str, line: int) -> Iterator[Found]:
    entry = record.entry()
    key = clipped(entry.key, MAX_NAME) or digest(entry.title)
    texts = filter(None, (text.strip() for text in (entry.title, *entry.details)))
    pieces = [Part(text.replace("\r\n", "\n"), line, line) for text in texts]
    for number, part in enumerate(in_parts(pieces, entry.title), 1):
        yield Found(entry.namespace, domain, part_key(key, number), *part, record.day(), entry.done)


def _labelled(**fields: str | None) -> tuple[str, ...]:
    return tuple(f"{label}: {value}" for label, value in fields.items() if value)


def _time(value: object) -> datetime | None:
    try:
        time = datetime.fromisoformat(str(value))
    except ValueError:
        return None
    # Go writes year 1 for a time that was never set.
    return time if 1970 < time.year < 3000 else None


def _day(value: object) -> date | None:
    return time.date() if (time := _time(value)) else None
