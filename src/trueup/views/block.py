"""A view's file: the computed block between two markers, and the user's text around it."""

from typing import NamedTuple

BEGIN = "<!-- trueup:begin -->"
END = "<!-- trueup:end -->"
NOT_IN_THE_LOG = "## Not in the log"
HINT = "<!-- These lines were typed into the block above. Keep them with: trueup import FILE -->"


class Unclosed(Exception):
    """The file has one marker without the other."""


class Document(NamedTuple):
    before: list[str]
    block: list[str]
    after: list[str]
    line_end: str = "\n"
    byte_order_mark: str = ""

    @classmethod
    def parse(cls, content: bytes) -> "Document | None":
        """None if the file has no markers, and so is not ours."""
        text = content.decode("utf-8", "surrogateescape")
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        lines = text.removeprefix(mark).split("\n")
        bare = _unquoted([line.strip() for line in lines])
        if BEGIN not in bare and END not in bare:
            return None
        if BEGIN not in bare or END not in bare[bare.index(BEGIN) :]:
            raise Unclosed
        begin, end = bare.index(BEGIN), len(bare) - 1 - bare[::-1].index(END)
        line_end = "\r\n" if lines[begin].endswith("\r") else "\n"
        block = [line.removesuffix("\r") for line in lines[begin + 1 : end]]
        return cls(lines[:begin], block, lines[end + 1 :], line_end, mark)

    @classmethod
    def new(cls) -> "Document":
        return cls([], [], [""])

    @property
    def handwritten(self) -> list[str]:
        return [line for line in (*self.before, *self.after) if line.strip()]

    def with_typed(self, typed: list[str]) -> "Document":
        """With these lines under "Not in the log", after any that are there."""
        if not typed:
            return self
        carriage = self.line_end[:-1]
        after, bare = list(self.after or [""]), [line.strip() for line in self.after]
        if NOT_IN_THE_LOG in bare:
            start = bare.index(NOT_IN_THE_LOG)
            end = max(i for i in range(start, _section_end(bare, start)) if bare[i]) + 1
            after[end:end] = (line + carriage for line in typed)
        else:
            ending = [""] if bare and bare[0] else []
            after[:0] = (
                line + carriage for line in ("", NOT_IN_THE_LOG, HINT, "", *typed, *ending)
            )
        return self._replace(after=after)

    def without_imported(self, numbers: set[int]) -> "Document":
        """Without these lines of the file, as far as they stand under "Not in the log"."""
        bare = [line.strip() for line in self.after]
        if NOT_IN_THE_LOG not in bare:
            return self
        start, first = bare.index(NOT_IN_THE_LOG), len(self.before) + len(self.block) + 3
        end = _section_end(bare, start)
        kept = [i for i in range(start, end) if first + i not in numbers]
        if all(bare[i] in ("", NOT_IN_THE_LOG, HINT) for i in kept):
            kept = []
        after = [*self.after[:start], *(self.after[i] for i in kept), *self.after[end:]]
        return self._replace(after=after if any(map(str.strip, after)) else [""])

    def content(self) -> bytes:
        block = self.line_end.join((BEGIN, *self.block, END)) + self.line_end[:-1]
        text = self.byte_order_mark + "\n".join((*self.before, block, *self.after))
        return text.encode("utf-8", "surrogateescape")


def _unquoted(lines: list[str]) -> list[str]:
    """Without what stands in a code fence outside the block, where a marker is only an example."""
    fence, inside = "", False
    for number, line in enumerate(lines):
        if fence:
            lines[number], fence = "", "" if line.startswith(fence) else fence
        elif line in (BEGIN, END):
            inside = line == BEGIN
        elif not inside and line.startswith(("```", "~~~")):
            closed = any(later.startswith(line[:3]) for later in lines[number + 1 :])
            fence = line[:3] if closed else ""
    return lines


def _section_end(lines: list[str], heading: int) -> int:
    later = range(heading + 1, len(lines))
    return next((i for i in later if lines[i].startswith(("# ", "## "))), len(lines))
