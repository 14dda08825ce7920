"""A project's memory, with the same verbs as the command line and the MCP tools."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from ..errors import BadInput
from ..kernel.address import parse_place
from ..kernel.constitution import MAX_QUERY
from ..kernel.context import Caller
from ..kernel.remarks import Remark
from ..kernel.reply import Reply
from ..kernel.writes import Write
from ..memory.recall import Flag, Question
from .reminders import reminders
from .workspace import Workspace

if TYPE_CHECKING:
    from ..adopt.importer import Report as ImportReport
    from ..lineage.why import Why
    from ..memory.history import Record
    from ..memory.integrity import Verdict
    from .checking import Checking
    from .lineage import Lineage
    from .people import People
    from .shadow import Shadow
    from .sync import Report as SyncReport

# What only one verb needs is imported there, so that the everyday commands start quickly.


class Project:
    """Each verb returns its reply, or raises `Refused` or `BadInput`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._memory = workspace.memory

    @property
    def root(self) -> Path:
        return self.workspace.checkout.root

    @property
    def people(self) -> "People":
        """Decisions for a person at a terminal. For anyone else, each is refused."""
        from .people import People

        return People(self.workspace)

    @property
    def shadow(self) -> "Shadow":
        """Compare a handwritten file with the log and, for a person, promote it or roll it back."""
        from .shadow import Shadow

        return Shadow(self.workspace)

    @property
    def checking(self) -> "Checking":
        """Checks, receipts and the control map."""
        from .checking import Checking

        return Checking(self.workspace.checkout, self.workspace)

    @property
    def lineage(self) -> "Lineage":
        """Looking back: impact, the filtered log, diffs, activity, bisect and undo."""
        from .lineage import Lineage

        return Lineage(self.workspace)

    def brief(
        self, task: str = "", *, context: str | None = None, at: int | date | str | None = None
    ) -> Reply:
        """Where the project stands, with what matches the task. With no context, a new session."""
        due = reminders(self.workspace)
        return self._reply(
            lambda caller: self._memory.brief(caller, _query(task), context, due, _point(at))
        )

    def recall(
        self,
        query: str = "",
        *,
        within: str | None = None,
        flag: Flag | None = None,
        limit: int | None = None,
        at: int | date | str | None = None,
        context: str | None = None,
        room: int | None = None,
    ) -> Reply:
        """An entry by its address, a search, or with no query a list. `room` is in characters."""
        if limit is not None and limit < 1:
            raise BadInput(f"The limit is {limit}. Give 1 or more.")
        place = parse_place(within) if within else None
        question = Question(_query(query), place, flag, limit, _point(at), room)
        return self._reply(lambda caller: self._memory.recall(caller, question, context))

    def remember(
        self,
        address: str,
        text: str | None = None,
        *,
        source: str | None = None,
        until: date | str | None = None,
        based_on: str | Iterable[str] = (),
        replace: str | Iterable[str] = (),
        pin: bool | None = None,
        rule: bool = False,
        done: bool = False,
        retire: bool = False,
        owner: str | None = None,
        why: str | None = None,
        successor: str | None = None,
        context: str | None = None,
    ) -> Reply:
        """Write one entry. With no context, as a session that has read nothing."""
        day = until.isoformat() if isinstance(until, date) else until
        write = Write(
            address=address,
            text=text,
            source=source,
            until=day,
            based_on=_several(based_on),
            replace=_several(replace),
            pin=pin,
            rule=rule,
            done=done,
            retire=retire,
            owner=owner,
            why=why,
            successor=successor,
        )
        return self.remember_all([write], context=context)

    def remember_all(self, writes: Sequence[Write], *, context: str | None = None) -> Reply:
        """Several writes that land together or not at all."""
        return self._reply(lambda who: self._memory.remember(who, self._aimed(writes), context))

    def delegate(self, task: str, scopes: str | Iterable[str] = (), *, context: str) -> Reply:
        """A context for a sub-agent, with only these scopes and nothing read."""
        return self._reply(lambda who: self._memory.delegate(who, task, _several(scopes), context))

    def contradiction(
        self,
        address: str,
        other: str,
        why: str,
        *,
        resolve: bool = False,
        context: str | None = None,
    ) -> Reply:
        """Record that two entries cannot both hold or, with `resolve`, that they now can."""
        said = Remark("reconcile" if resolve else "contradict", address, other, why)
        return self._reply(lambda who: self._memory.remark(who, said, context))

    def closeout(self, account: Mapping[str, object], *, context: str) -> Reply:
        """End a session: sort what it learnt and did, in writes that land together."""
        from .closeout import close_out

        return close_out(self.workspace, account, context)

    def log(
        self, address: str | None = None, *, within: str | None = None, limit: int = 20
    ) -> "list[Record]":
        """The latest events, newest first."""
        from .lineage import Only

        return self.lineage.log(Only(address=address, within=within), limit=limit)

    def why(self, ref: str, *, depth: int = 3, context: str | None = None) -> "Why":
        """Who wrote a version, on what and having seen what, and the same for its basis."""
        return self.lineage.why(ref, depth=depth, context=context)

    def import_files(self, *paths: str | os.PathLike[str], dry_run: bool = False) -> "ImportReport":
        """Bring in handwritten memory. Relative paths start at the project's root."""
        from .importing import import_files

        return import_files(self.workspace, [self.root / path for path in paths], dry_run=dry_run)

    def sync(self, *, check: bool = False) -> "SyncReport":
        """Bring the journal and every view up to date or, with `check`, say what would change."""
        from . import sync

        return sync.check(self.workspace) if check else sync.sync(self.workspace)

    def verify(self) -> "Verdict":
        """Look for a changed, removed or inserted row in the log."""
        from ..memory.integrity import verify

        with self._memory.reading() as ledger:
            return verify(ledger)

    def backup(self, file: str | os.PathLike[str]) -> int:
        """Write the whole log to a file, and return the number of events."""
        from .backups import back_up

        return back_up(self.workspace, Path(file))

    def close(self) -> None:
        self.workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _reply(self, ask: Callable[[Caller], Reply]) -> Reply:
        with self.workspace.call() as (caller, notes):
            reply = ask(caller)
        return replace(reply, notes=[*reply.notes, *notes]) if notes else reply

    def _aimed(self, writes: Sequence[Write]) -> Sequence[Write]:
        """With each section title replaced by the address that it stands for."""
        config = self.workspace.config
        return [replace(write, address=config.target(write.address)) for write in writes]


def _several(values: str | Iterable[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)


def _point(at: int | date | str | None) -> str | None:
    return at.isoformat() if isinstance(at, date) else None if at is None else str(at)


def _query(text: str) -> str:
    if len(text) > MAX_QUERY:
        raise BadInput(f"A query or task has at most {MAX_QUERY:,} characters. Shorten it.")
    return text.strip()
