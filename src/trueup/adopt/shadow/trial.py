"""One handwritten file set beside the log, and the page that would take its place."""

from collections.abc import Sequence
from datetime import UTC, datetime, time
from functools import cached_property
from pathlib import Path, PurePosixPath

import msgspec

from ...checkout import Checkout
from ...config import Views
from ...files import read_text
from ...kernel.address import domain_of as domain_in
from ...memory.reader import Reader
from ...views.block import Document
from ...views.pages import View
from ...views.promoted import Layout, short_id, view_of
from ...views.rows import ROW
from ..files import line_dates, read
from ..items import NO_MEMORY, Found
from ..names import domain_of
from .candidate import without_rows
from .comparison import LAG, Compared, Difference, compare
from .copies import Spans


class Unparsed(msgspec.Struct, frozen=True):
    line: int
    end_line: int
    reason: str


class Trial:
    def __init__(self, checkout: Checkout, reader: Reader, name: str, file: Path) -> None:
        self._checkout, self.name, self.file, self._now = checkout, name, file, reader.now
        self.content = file.read_bytes()
        self.reading = read(reader, {name: file}, {name: read_text(file)})[name]
        self._compared, self._missed = compare(reader, name, self.reading, self._changed_at)
        self.rows = [compared for compared in self._compared if not compared.row.prose]

    @property
    def is_page(self) -> bool:
        """Only a Markdown page can hold a block. A note is a single entry."""
        is_markdown = self.file.suffix.lower() in (".md", ".markdown", ".mdc")
        return is_markdown and not self.reading.is_note and not self.content.startswith(b"{")

    @property
    def differences(self) -> list[Difference]:
        return [*filter(None, (row.difference for row in self.rows)), *self._missed]

    @property
    def unparsed(self) -> list[Unparsed]:
        skipped = (skip for skip in self.reading.skipped if skip.reason not in NO_MEMORY)
        return [Unparsed(skip.line, skip.end_line, skip.reason) for skip in skipped]

    @property
    def spans(self) -> Spans:
        spans: dict[str, list[tuple[int, int]]] = {}
        for row, found, *_ in self._compared:
            spans.setdefault(found.address if found else row.address, []).append(
                (row.line, row.end_line)
            )
        return spans

    @cached_property
    def layout(self) -> Layout:
        found = self.reading.found
        domain = found[0].domain if found else domain_of(PurePosixPath(self.name))
        addresses = (row.head.event.address for row in self.required if row.head)
        prose = (c.head for c in self._compared if c.row.prose and c.head and not c.why)
        return Layout(
            self.name,
            domain,
            frozenset(address for address in addresses if domain_in(address) != domain),
            frozenset(map(short_id, prose)) - {short_id(r.head) for r in self.rows if r.head},
        )

    @cached_property
    def required(self) -> list[Compared]:
        """The rows that the page must show: all but those that the log holds as over."""
        return [row for row in self.rows if not self._is_over(row)]

    def candidate(self, reader: Reader, views: Sequence[View], built_in: Views) -> Document:
        """`reader` is the one for views. Raises nothing if rows are missing: see `absent`."""
        frame = without_rows(self.content, self.reading) if self.is_page else Document.new()
        return frame._replace(block=view_of(self.layout, views, built_in).render(reader).lines)

    def absent(self, candidate: Document) -> list[Compared]:
        """The required rows that the candidate lacks, counted from its text."""
        shown = {found[1] for line in candidate.block if (found := ROW.match(line))}
        return [
            row
            for row in self.required
            if row.why not in (None, *LAG) or not row.head or row.head.ref not in shown
        ]

    def _is_over(self, row: Compared) -> bool:
        if not row.head or row.why not in (None, *LAG):
            return False
        return row.head.status != "current" or row.head.is_frozen(self._now)

    def _changed_at(self, row: Found) -> datetime:
        if row.dated:
            return datetime.combine(row.dated, time.max, UTC)
        saved = datetime.fromtimestamp(self.file.stat().st_mtime, UTC)
        lines = range(row.line, row.end_line + 1)
        return min(saved, max(self._line_dates.get(number, saved) for number in lines))

    @cached_property
    def _line_dates(self) -> dict[int, datetime]:
        return line_dates(self._checkout, self.name)
