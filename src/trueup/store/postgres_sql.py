"""The store's portable statements and values, as PostgreSQL takes them."""

import re
from functools import lru_cache
from itertools import count

from .database import Row, Values

Statement = tuple[str, Values]

_MARKS = re.compile(r"(NOT )?IN \((\?(?:, ?\?)*)\)|\?|'[^']*'")


def statement(sql: str, values: Values = ()) -> Statement:
    text, places = _numbered(sql)
    given = [_sent(value) for value in values]
    return text, [given[place] for place in places]


def received(rows: list[Row]) -> list[Row]:
    if not any(type(value) is str and "\1" in value for row in rows for value in row):
        return rows
    return [tuple(_unescaped(v) if type(v) is str else v for v in row) for row in rows]


def _sent(value: object) -> object:
    if isinstance(value, str):
        # PostgreSQL's text cannot hold NUL. This spelling of it keeps the order of texts.
        return value.replace("\1", "\1\3").replace("\0", "\1\2")
    return int(value) if isinstance(value, bool) else value


def _unescaped(text: str) -> str:
    return text.replace("\1\2", "\0").replace("\1\3", "\1")


@lru_cache(maxsize=512)
def _numbered(sql: str) -> tuple[str, list[int | slice]]:
    """With `$1` for `?`, and one array for a list, so that one plan serves any length."""
    places: list[int | slice] = []
    taken = count()

    def number(mark: re.Match[str]) -> str:
        if mark[0] == "?":
            places.append(next(taken))
            return f"${len(places)}"
        if not mark[2]:
            return mark[0]
        listed = [next(taken) for _ in range(mark[2].count("?"))]
        places.append(slice(listed[0], listed[-1] + 1))
        return f"{'<> ALL' if mark[1] else '= ANY'} (${len(places)})"

    return _MARKS.sub(number, sql), places
