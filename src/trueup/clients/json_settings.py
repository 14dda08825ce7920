"""Adding to and taking from JSON settings while every other byte stays as it is.

An addition goes last in its container, laid out like its neighbours; a removal undoes just that.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..client_facts import plain_json

Keys = Sequence[str | int]

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,:]*")


class WrongShape(ValueError):
    """The settings parse, but hold something else where an object or a list belongs."""


class _Child(NamedTuple):
    key: str | int
    start: int  # of the member, its name included
    value_start: int
    end: int


class JsonSettings:
    def __init__(self, text: str) -> None:
        self._load(text)
        if not isinstance(self.value, dict):
            raise WrongShape("it is not a JSON object")

    def _load(self, text: str) -> None:
        self.text = text
        self._plain = plain_json(text)
        self.value: Any = json.loads(self._plain)

    @property
    def has_comments(self) -> bool:
        return self._plain != self.text

    def get(self, keys: Keys) -> Any:
        value = self.value
        for key in keys:
            try:
                value = value[key]
            except (LookupError, TypeError):
                return None
        return value

    def source(self, keys: Keys) -> str:
        start, end = self._span(keys)
        return self.text[start:end]

    def set_source(self, keys: Keys, source: str) -> None:
        start, end = self._span(keys)
        self._load(self.text[:start] + source + self.text[end:])

    def add(self, keys: Sequence[str], value: object, *, to_list: bool) -> None:
        """Put the value at `keys`, or in the list there, making the containers on the way."""
        holder = self.value
        for depth, key in enumerate(keys):
            if key not in holder:
                nested = [value] if to_list else value
                for inner in reversed(keys[depth + 1 :]):
                    nested = {inner: nested}
                self._append(keys[:depth], f"{json.dumps(key)}: ", nested)
                return
            holder = holder[key]
            last = depth == len(keys) - 1
            if not isinstance(holder, list if last else dict) or (last and not to_list):
                raise WrongShape(f'"{".".join(keys[: depth + 1])}" holds an unexpected value')
        self._append(keys, "", value)

    def remove(self, keys: Keys) -> None:
        text = self.text
        opening, closing = self._span(keys[:-1])
        siblings = self._children(opening)
        child = _named(siblings, keys[-1])
        cut = len(text[: child.start].rstrip())
        head, tail = text[:cut], text[child.end :]
        comma = self._comma_after(child.end)
        if comma is not None:
            tail = text[child.end : comma] + text[comma + 1 :]
            if cut == child.start:
                tail = tail.lstrip(" ")
        elif child is not siblings[0]:
            comma = self._comma_after(siblings[siblings.index(child) - 1].end)
            assert comma is not None
            head = text[:comma] + text[comma + 1 : cut]
        if len(siblings) == 1 and not (
            text[opening + 1 : child.start].strip() or text[child.end : closing - 1].strip()
        ):
            tail = tail.lstrip()
        elif _ends_in_line_comment(text[:cut]) and not re.match(r"[ \t]*[\r\n]", tail):
            head += text[cut : child.start]
        self._load(head + tail)

    def _append(self, keys: Keys, label: str, value: object) -> None:
        text = self.text
        opening, closing = self._span(keys)
        siblings = self._children(opening)
        newline = "\r\n" if "\r\n" in text else "\n"
        first_indent = re.search(r'(?m)^([ \t]+)"', text)
        step = first_indent[1] if first_indent else "  "
        outer = _indent_at(text, opening)
        inside = text[opening + 1 : closing - 1]
        empty = not inside.strip()

        if "\n" in inside or (empty and (not keys or "\n" in text.strip())):
            indent = _indent_at(text, siblings[-1].start) if siblings else outer + step
            member = f"\n{label}{json.dumps(value, indent=step)}".replace("\n", newline + indent)
        else:
            member = f"{'' if empty else ' '}{label}{json.dumps(value)}"

        end = len(text[: closing - 1].rstrip())
        head, tail = text[:end], text[end:]
        if empty:
            tail = (newline + outer if "\n" in member else "") + text[closing - 1 :]
        elif siblings and self._comma_after(siblings[-1].end) is None:
            head = f"{text[: siblings[-1].end]},{text[siblings[-1].end : end]}"
        elif siblings:
            member += ","
        self._load(head + member + tail)

    def _comma_after(self, position: int) -> int | None:
        gap = re.compile(r"(?:\s|//[^\r\n]*+|(?>/\*[\s\S]*?\*/))*+,").match(self.text, position)
        return gap.end() - 1 if gap else None

    def _span(self, keys: Keys) -> tuple[int, int]:
        start, end = self._skip_gap(0), len(self._plain.rstrip())
        for key in keys:
            _, _, start, end = _named(self._children(start), key)
        return start, end

    def _children(self, opening: int) -> list[_Child]:
        children: list[_Child] = []
        position = self._skip_gap(opening + 1)
        while self._plain[position] not in "]}":
            start = position
            key: str | int = len(children)
            if self._plain[opening] == "{":
                key, position = _DECODER.raw_decode(self._plain, position)
                position = self._skip_gap(position)
            _, end = _DECODER.raw_decode(self._plain, position)
            children.append(_Child(key, start, position, end))
            position = self._skip_gap(end)
        return children

    def _skip_gap(self, position: int) -> int:
        gap = _GAP.match(self._plain, position)
        assert gap is not None
        return gap.end()


def _named(children: list[_Child], key: str | int) -> _Child:
    """Of two members with one name, the last is the one that counts."""
    return next(child for child in reversed(children) if child.key == key)


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _ends_in_line_comment(text: str) -> bool:
    return plain_json(text + "x").endswith(" ")
