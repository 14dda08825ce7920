"""A point in the log's past."""

from typing import Literal, NamedTuple

from ..kernel.events import Event


class Point(NamedTuple):
    """Everything up to a seq, or up to a time in seconds. After a merge the two orders differ."""

    clock: Literal["seq", "at"]
    reading: int

    def includes(self, event: Event) -> bool:
        return (event.seq if self.clock == "seq" else event.at.timestamp()) <= self.reading

    @property
    def condition(self) -> str:
        """On rows `r`, with the reading as its value. It is shaped so that no index serves it."""
        return f"r.{self.clock} + 0 <= ?"
