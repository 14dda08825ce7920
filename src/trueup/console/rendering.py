"""Templates, their escaping, and the few helpers that they call."""

import re
from datetime import UTC, datetime
from hashlib import sha256
from importlib.resources import files
from operator import contains
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..kernel.entry import one_line
from ..kernel.plurals import counted
from ..project.inbox import fingerprint
from .differences import word_diff
from .drawings import trend
from .gate import BASE


class Asset(NamedTuple):
    content: bytes
    media_type: str


_TYPES = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}
ASSETS = {
    name: Asset((files(__package__) / "static" / name).read_bytes(), media_type)
    for name, media_type in _TYPES.items()
}
_VERSION = sha256(b"".join(asset.content for asset in ASSETS.values())).hexdigest()[:10]
_UNSEEN = re.compile("[\u200b\u2060-\u2064\ufeff\U000e0000-\U000e007f]")
_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


def render(template: str, **values: Any) -> str:
    return _templates.get_template(f"{template}.html").render(values)


def url(page: str = "", **fields: object) -> str:
    return with_fields(f"{BASE}/{page}", **fields)


def with_fields(target: str, **fields: object) -> str:
    """The target with these fields in its query. One that is None or empty is taken out."""
    path, _, query = target.partition("?")
    merged = {
        name: v for name, v in (dict(parse_qsl(query)) | fields).items() if v not in (None, "")
    }
    return f"{path}?{urlencode(merged, safe='/@')}" if merged else path


def _visible(value: object) -> object:
    """Marks that hide or reorder text are spelt out, so that a person approves what is there."""
    if type(value) is not str or value.isprintable():
        return "" if value is None else value
    lines = "\n".join(map(one_line, value.replace("\r\n", "\n").split("\n")))
    return _UNSEEN.sub(lambda mark: ascii(mark[0])[1:-1], lines)


def _ago(moment: datetime) -> str:
    seconds = int((datetime.now(UTC) - moment).total_seconds())
    if not 0 <= seconds < 7 * 86_400:
        return f"{moment:%Y-%m-%d}"
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= size), ("", 0))
    return f"{counted(seconds // size, unit)} ago" if unit else "just now"


def _page_for(command: str) -> dict[str, str]:
    """The page and fields that stand for a section's command, such as `recall --in work`."""
    verb, *option = command.split()
    page = {"recall": "", "log": "activity"}.get(verb, verb)
    return {"page": page} | ({option[0].lstrip("-"): option[1]} if option else {})


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_visible,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {
    "url": url,
    "asset": lambda name: url(f"static/{name}", v=_VERSION),
    "with_fields": with_fields,
    "page_for": _page_for,
    "word_diff": word_diff,
    "trend": trend,
}
_templates.filters |= {
    "ago": _ago,
    "counted": counted,
    "fingerprint": fingerprint,
    "number": "{:,}".format,
    # Rounded down, so that 100% means that nothing is missing.
    "percent": lambda share: f"{int(share * 100 + 1e-9)}%",
    "code_spans": re.compile(r"`([^`\n]+)`").split,
}
_templates.tests["holds"] = contains
