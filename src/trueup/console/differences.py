"""Two texts compared word by word."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal

Mark = Literal["", "del", "ins"]
# With the space before it.
_Word = tuple[str, str]

# An amount such as $1,200.50 is one word. Scripts without spaces go a character at a time.
_WORD = re.compile(
    r"(\s*)([$€£¥]?\d+(?:[.,]\d+)*%?(?!\w)|[\u2e80-\ud7ff]|[^\W\u2e80-\ud7ff]+|.)", re.DOTALL
)
# Below this, two texts share only stray words, and read better one after the other.
_ALIKE = 0.4


def word_diff(before: str, after: str) -> list[tuple[Mark, str]]:
    """Runs of text. Without `ins` they spell `before`, and without `del` they spell `after`."""
    old, new = _WORD.findall(before), _WORD.findall(after)
    matcher = SequenceMatcher(None, [word for _, word in old], [word for _, word in new])
    runs: Iterable[tuple[Mark, str]] = ("del", before), ("ins", after)
    if matcher.ratio() >= _ALIKE:
        runs = _pieces(matcher, old, new)
    grouped = groupby((run for run in runs if run[1]), key=lambda run: run[0])
    return [(mark, "".join(text for _, text in some)) for mark, some in grouped]


def _pieces(
    matcher: "SequenceMatcher[str]", old: list[_Word], new: list[_Word]
) -> Iterator[tuple[Mark, str]]:
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        gone, come = old[old_start:old_end], new[new_start:new_end]
        if change == "equal":
            for (was, word), (space, _) in zip(gone, come, strict=True):
                yield from (("", space),) if was == space else (("del", was), ("ins", space))
                yield "", word
            continue
        cut, added = ("".join(map("".join, words)) for words in (gone, come))
        shared = int(cut[:1] == added[:1] == " ")
        yield from (("", cut[:shared]), ("del", cut[shared:]), ("ins", added[shared:]))
