"""The tools: what a client is told about each, and the call that each one makes."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import msgspec

from ..errors import BadInput
from ..kernel.closeout import SURPRISES, Account
from ..kernel.reply import Reply
from ..kernel.writes import Write
from ..lineage.text import why_reply
from ..lineage.why import DEPTH, LIMIT
from ..memory.recall import Flag
from ..project import Project

T = TypeVar("T")
Arguments = Mapping[str, Any]

# Some clients cut the middle out of a longer result, and the model would get credit for it unseen.
_ROOM = 11_000


class Tool(NamedTuple):
    description: str
    properties: dict[str, Any]
    call: Callable[[Project, Arguments], Reply]
    read_only: bool
    required: tuple[str, ...] = ("context",)


class _Brief(msgspec.Struct):
    task: str = ""
    context: str = ""


class _Recall(msgspec.Struct):
    query: str = ""
    address: str = ""
    within: str | None = msgspec.field(default=None, name="in")
    flag: Flag | None = None
    limit: int | None = None
    at: int | str | None = None
    context: str = ""


class _Remember(msgspec.Struct):
    writes: list[dict[str, Any]] = []
    context: str = ""


class _Why(msgspec.Struct):
    ref: str
    depth: int = DEPTH
    limit: int = LIMIT
    context: str = ""


class _Delegate(msgspec.Struct):
    task: str
    scopes: list[str] | str = []
    context: str = ""


def parsed(arguments: Arguments, shape: type[T]) -> T:
    """Models send null for what they leave out, and numbers as text."""
    given = {name: value for name, value in arguments.items() if value is not None}
    try:
        return msgspec.convert(given, shape, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(f"{str(error).replace('`$.', '`')}. Mend that, and call again.") from None


def _brief(project: Project, arguments: Arguments) -> Reply:
    asked = parsed(arguments, _Brief)
    return project.brief(asked.task, context=asked.context or None)


def _recall(project: Project, arguments: Arguments) -> Reply:
    asked = parsed(arguments, _Recall)
    return project.recall(
        asked.query or asked.address,
        within=asked.within,
        flag=asked.flag,
        limit=asked.limit,
        at=asked.at if asked.at != "" else None,
        context=asked.context,
        room=_ROOM,
    )


def _remember(project: Project, arguments: Arguments) -> Reply:
    asked = parsed(arguments, _Remember)
    alone = [arguments] if arguments.get("address") or not asked.writes else []
    return project.remember_all([*map(_write, (*alone, *asked.writes))], context=asked.context)


def _write(arguments: Arguments) -> Write:
    fields = {name: value for name, value in arguments.items() if name in _WRITE}
    if isinstance(fields.get("based_on"), str):
        fields["based_on"] = fields["based_on"].replace(",", " ").split()
    return parsed(fields, Write)


def _why(project: Project, arguments: Arguments) -> Reply:
    asked = parsed(arguments, _Why)
    return why_reply(
        project.lineage.why(
            asked.ref, depth=asked.depth, limit=asked.limit, context=asked.context, room=_ROOM
        )
    )


def _delegate(project: Project, arguments: Arguments) -> Reply:
    asked = parsed(arguments, _Delegate)
    return project.delegate(asked.task, asked.scopes, context=asked.context)


def _closeout(project: Project, arguments: Arguments) -> Reply:
    # Any other list is passed on to be refused, since what it holds would be lost.
    account = {
        name: value
        for name, value in arguments.items()
        if name in Account.__struct_fields__ or isinstance(value, list | dict)
    }
    return project.closeout(account, context=parsed(arguments, _Brief).context)


def _items(description: str, **more: Any) -> dict[str, Any]:
    fields = {name: _field("string") for name in ("address", "text", "source")} | more
    item = {"type": "object", "properties": fields}
    return {"type": "array", "description": description, "items": item}


def _field(kind: str, description: str = "") -> dict[str, Any]:
    field = {"type": "array", "items": {"type": "string"}} if kind == "list" else {"type": kind}
    return field | ({"description": description} if description else {})


_CONTEXT = {"context": _field("string")}
_WRITE = {
    "address": _field(
        "string", "domain/key for a fact; else decisions|work|sensors|output|scratch/key"
    ),
    "text": _field("string", "The conclusion. Omit to keep it"),
    "source": _field("string", "Evidence: path, commit, URL. Needed for facts, sensors, done"),
    "based_on": _field("list", "Refs it rests on"),
    "until": _field("string", "YYYY-MM-DD"),
    "done": _field("boolean"),
    "retire": _field("boolean"),
    "pin": _field("boolean", "Show in every brief"),
    "rule": _field("boolean", "Propose as an iron rule"),
    "why": _field("string"),
    "successor": _field("string"),
    "owner": _field("string"),
}
_BARE_WRITE = {
    name: {key: value for key, value in field.items() if key != "description"}
    for name, field in _WRITE.items()
}

TOOLS = {
    "brief": Tool(
        "Call first: the project's rules, work in flight and the facts for your task."
        " Every reply ends in a context; pass the latest to your next call.",
        {"task": _field("string"), **_CONTEXT},
        _brief,
        read_only=True,
        required=(),
    ),
    "recall": Tool(
        "Search memory, or read one address. With no query, list.",
        {
            "query": _field("string"),
            "in": _field("string", "namespace or namespace/domain"),
            "flag": _field("string", "stale|disputed|unmerged"),
            "limit": _field("integer"),
            "at": _field("string", "A past seq or date"),
            **_CONTEXT,
        },
        _recall,
        read_only=True,
    ),
    "remember": Tool(
        "Write an entry, or several at once in writes. Read an entry before replacing it."
        " If refused, read what changed and retry with the new context.",
        {
            **_WRITE,
            "writes": {"type": "array", "items": {"type": "object", "properties": _BARE_WRITE}},
            **_CONTEXT,
        },
        _remember,
        read_only=False,
    ),
    "closeout": Tool(
        "Call last: records what the session learnt and did, and deletes its scratch."
        " An address is a key or domain/key.",
        {
            "plan_vs_outcome": _field("string", "One line"),
            "facts": _items("Lasting, with a source"),
            "decisions": _items("Evidence for later judgment"),
            "done": _items("Source: path, commit or URL"),
            "in_flight": _items("Unfinished work"),
            "surprises": _items(
                "Each with its kind", kind={"type": "string", "enum": [*SURPRISES]}
            ),
            **_CONTEXT,
        },
        _closeout,
        read_only=False,
        required=("plan_vs_outcome", "context"),
    ),
    "delegate": Tool(
        "Get a context for a sub-agent, with only the scopes named.",
        {
            "task": _field("string"),
            "scopes": _field("list", "Like read:facts/finance, write:output"),
            **_CONTEXT,
        },
        _delegate,
        read_only=False,
        required=("task", "context"),
    ),
    "why": Tool(
        "Who wrote an entry, having seen what, and what it rests on.",
        {
            "ref": _field("string"),
            "depth": _field("integer"),
            "limit": _field("integer"),
            **_CONTEXT,
        },
        _why,
        read_only=True,
        required=("ref", "context"),
    ),
}
