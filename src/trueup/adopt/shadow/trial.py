"""One handwritten file set beside the log, and the page that would take its place."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

import msgspec

from ...checkout import Checkout
from ...config import Views
from ...errors import BadInput
from ...files import read_text
from ...kernel.address import domain_of as domain_in
from ...kernel.refusal import Refusal
from ...memory.reader import Reader
from ...views.block import Document
from ...views.pages import View
from ...views.promoted import Layout, view_of
from ...views.writer import reader_for_views
from ..ages import Ages
from ..files import read
from ..items import NO_MEMORY
from ..names import domain_of
from .candidate import without_rows
from .comparison import Compared, Difference, Why, came_from, compare, orphans
from .copies import Spans
from .matching import extract


class Unparsed(msgspec.Struct, frozen=True):
    line: int
    end_line: int
    reason: str


class Trial:
    """`views` and `built_in` are the config's, one of which may lie at the file's path."""

    def __init__(
        self,
        checkout: Checkout,
        reader: Reader,
        name: str,
        file: Path,
        views: Sequence[View],
        built_in: Views,
    ) -> None:
        self.name, self.content = name, file.read_bytes()
        self._file, self._is_inside, self._now = file, checkout.inside(name) == file, reader.now
        self._reading = read(reader, {name: file}, {name: read_text(file)})[name]
        versions, ages = extract(reader), Ages(checkout, name, file)
        self._compared = compare(reader, name, self._reading.found, versions, ages)
        self.rows = [compared for compared in self._compared if not compared.row.prose]
        self.differences: list[Difference] = [
            *filter(None, (row.difference for row in self.rows)),
            *orphans(reader, name, self._compared, versions),
        ]
        # The rows that the page must show: all but those that the log holds as over.
        self.required = [row for row in self.rows if not self._is_over(row)]
        public = reader_for_views(reader.ledger, reader.lane)
        self.layout = self._layout(public)
        frame = without_rows(self.content, self._reading) if self._is_page else Document.new()
        block = view_of(self.layout, views, built_in).render(public).lines
        self.candidate = frame._replace(block=block)

    @property
    def unparsed(self) -> list[Unparsed]:
        skipped = (skip for skip in self._reading.skipped if skip.reason not in NO_MEMORY)
        return [Unparsed(skip.line, skip.end_line, skip.reason) for skip in skipped]

    @property
    def spans(self) -> Spans:
        spans: Spans = {}
        for row, found, *_ in self._compared:
            address = found.address if found else row.address
            spans.setdefault(address, []).append((row.line, row.end_line))
        return spans

    @cached_property
    def absent(self) -> list[Compared]:
        """The required rows that the candidate lacks, counted from its text."""
        shown = {line.split("`")[1] for line in self.candidate.block if line.startswith("- `")}
        return [r for r in self.required if not (r.is_held and r.head and r.head.ref in shown)]

    def objection(self) -> BadInput | Refusal | None:
        """Why the file cannot be promoted, if it cannot."""
        name = self.name
        if not self._is_inside:
            return BadInput(f"{self._file} is outside the project. Move it in to promote it.")
        if not self._is_page:
            return BadInput(f"{name} is no Markdown page, so it cannot be a view. Import it.")
        if not self.rows:
            return BadInput(f"{name} has no list items, table rows or records to compute.")
        if unexplained := sum(d.explanation is Why.UNEXPLAINED for d in self.differences):
            return Refusal(
                "unexplained",
                f"{name} differs from the log with no explanation: {unexplained:,} to settle."
                f" See them with trueup shadow diff {name}.",
            )
        if not self.absent:
            return None
        required, first = len(self.required), self.absent[0]
        cause = "is in a private domain, which no view may show" if first.is_held else first.why
        return Refusal(
            "missing-rows",
            f"The view would hold {required - len(self.absent):,} of {required:,} required rows."
            f" The first missing one, {name}:{first.row.line}, {cause}."
            f" See trueup shadow diff {name}.",
        )

    @property
    def _is_page(self) -> bool:
        """Only a Markdown page can hold a block. A note is a single entry."""
        is_markdown = self._file.suffix.lower() in (".md", ".markdown", ".mdc")
        is_json = self.content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
        return is_markdown and not is_json and not self._reading.is_note

    def _layout(self, public: Reader) -> Layout:
        """It travels in the journal, so it names nothing that is private."""
        found = self._reading.found
        domain = found[0].domain if found else domain_of(PurePosixPath(self.name))
        shown = (row.head.event for row in self.required if row.head and row.is_held)
        anchors = {e.address for e in shown if not e.imported or domain_in(e.address) != domain}
        prose = {
            compared.head.event.address
            for compared in self._compared
            if compared.row.prose and compared.head and came_from(compared.head.event, self.name)
        }
        prose -= {row.match.address for row in self.rows if row.match}
        named = (
            frozenset(at for at in some if public.access.allows("read", at))
            for some in (anchors, prose)
        )
        return Layout(self.name, domain, *named)

    def _is_over(self, row: Compared) -> bool:
        head = row.head if row.is_held else None
        return bool(head and (head.status != "current" or head.is_frozen(self._now)))
