"""Give each entry an address of its own, and keep it when the file is edited."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from .items import Found, Reading
from .markdown import leading_id
from .names import CJK, digest, joined

Address = tuple[str, str, str]

_TERM = re.compile(rf"[{CJK}]|[^\W{CJK}]+")
_ALIKE = 0.6
_MAX_COMPARISONS = 40_000


def _address(entry: Found) -> Address:
    return entry.namespace, entry.domain, entry.key


class Addresses:
    """The addresses given out so far."""

    def __init__(self, taken: Iterable[Address] = ()) -> None:
        self._taken = set(taken)
        self._repeats: Counter[Address] = Counter()

    def claim(self, entries: list[Found]) -> list[Found]:
        return [self._free(entry) for entry in entries]

    def _free(self, entry: Found) -> Found:
        if _address(entry) in self._taken:
            marked = entry = replace(entry, key=joined(entry.key, f".{digest(entry.text)}"))
            while _address(entry) in self._taken:
                self._repeats[_address(marked)] += 1
                number = self._repeats[_address(marked)] + 1
                entry = replace(marked, key=joined(marked.key, f"-{number}"))
        self._taken.add(_address(entry))
        return entry


def keep_keys(reading: Reading, earlier: Mapping[Address, str]) -> Reading:
    """Give entries the keys that they had in `earlier`, the texts last imported from this file.

    A key comes from a line's first words, so an edit of those would double its entry. An entry
    is an earlier one if it has its text, else its key, else most of its words.
    """
    unmatched = dict(enumerate(reading.found))
    left = dict(earlier)
    kept: dict[int, Found] = {}
    for pairs in (_unchanged, _same_text, _same_key, _alike):
        for index, address in list(pairs(unmatched, left)):
            if index in unmatched and address in left:
                del left[address]
                kept[index] = replace(unmatched.pop(index), key=address[2])
    kept.update(zip(unmatched, Addresses(earlier).claim(list(unmatched.values())), strict=True))
    return replace(reading, found=[kept[index] for index in sorted(kept)])


_Pairs = Iterator[tuple[int, Address]]


def _unchanged(entries: dict[int, Found], earlier: dict[Address, str]) -> _Pairs:
    same_key = _same_key(entries, earlier)
    return ((index, at) for index, at in same_key if earlier.get(at) == entries[index].text)


def _same_text(entries: dict[int, Found], earlier: dict[Address, str]) -> _Pairs:
    holders: dict[tuple[str, str, str], list[Address]] = {}
    for address, text in earlier.items():
        holders.setdefault((address[0], address[1], text), []).append(address)
    for index, entry in entries.items():
        if addresses := holders.get((entry.namespace, entry.domain, entry.text)):
            yield index, addresses.pop()


def _same_key(entries: dict[int, Found], _earlier: dict[Address, str]) -> _Pairs:
    return ((index, _address(entry)) for index, entry in entries.items())


def _alike(entries: dict[int, Found], earlier: dict[Address, str]) -> _Pairs:
    """The closest pairs first. A file that was all but rewritten is not searched."""
    if len(entries) * len(earlier) > _MAX_COMPARISONS:
        return
    scored = [
        (-_likeness(entry.text, text), index, address)
        for index, entry in entries.items()
        for address, text in earlier.items()
        if address[:2] == (entry.namespace, entry.domain)
        and not (entry.namespace == "work" and _other_task(entry.key, address[2]))
    ]
    yield from ((index, address) for score, index, address in sorted(scored) if -score >= _ALIKE)


def _other_task(key: str, other: str) -> bool:
    return bool(leading_id(key) and leading_id(other)) and key != other


def _likeness(text: str, other: str) -> float:
    """The share of words that two texts open with in common, leaving out a shared heading."""
    start = text.partition("\n")[0].rfind(": ", 0, 300) + 1
    while start and not other.startswith(text[:start]):
        start = text.rfind(": ", 0, start - 1) + 1
    ours, theirs = (set(_TERM.findall(one[start : start + 300].lower())) for one in (text, other))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)
