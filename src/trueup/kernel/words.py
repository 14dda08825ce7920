"""Finding listed words and phrases in text of any script.

A word is a run of letters, digits and marks. Anything else ends it, so `snake_case` and
`kebab-case` are two words each and `camelCase` is one. Punctuation at the edge of a listed word
is its own boundary: `c++` occurs in `c++17`, `.net` in `asp.net` but not in `.network`.
"""

import re
import unicodedata
from collections.abc import Iterable

# Scripts in which a word may start or end at any character.
UNSPACED = (
    ("\u0e00", "\u0eff"),  # Thai, Lao
    ("\u1000", "\u109f"),  # Myanmar
    ("\u1100", "\u11ff"),  # Hangul jamo
    ("\u1780", "\u17ff"),  # Khmer
    ("\u2e80", "\u9fff"),  # kana, Han
    ("\uac00", "\ud7ff"),  # Hangul, whose particles attach to the word
    ("\uf900", "\ufaff"),  # compatibility Han
    ("\U00020000", "\U0003ffff"),  # rare Han
)
_JOINER = "\u034f"
_FILLERS = _JOINER + "\u115f\u1160\u3164\uffa0"
_LONG_RUN_OF_MARKS = r"(?:[^\w\0-\x7f]|[\uff9e\uff9f]){30}"
_GAPS = str.maketrans(dict.fromkeys("_-–—*`~>", " "))
_BOUNDARY = "\n"  # never part of normalized text


def normalize(text: str) -> str:
    """The form in which a listed word or phrase is stored and compared."""
    if text.isascii():
        return " ".join(text.lower().split())
    text = text.translate({ord(char): None for char in set(text) if _is_invisible(char)})
    # Normalization sorts each run of marks in quadratic time, so long runs are broken up.
    text = re.sub(_LONG_RUN_OF_MARKS, rf"\g<0>{_JOINER}", text)
    folded = unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i")  # Turkish İ
    text = unicodedata.normalize("NFKC", folded).replace(_JOINER, "")
    return " ".join(text.replace("’", "'").replace("\u2010", "-").split())


class WordMatcher:
    """Matches a list of normalized words and phrases against any text."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = [word for word in dict.fromkeys(words) if word]

    def find(self, text: str) -> list[str]:
        """The listed words that occur in the text, each once, in the order of the list."""
        if not self._words:
            return []
        text = normalize(text)
        # A phrase also occurs as an identifier or an address spells it, or with markup inside.
        unjoined = " ".join(text.translate(_GAPS).split())
        if unjoined != text:
            text = f"{text}\0{unjoined}"
        candidates = [word for word in self._words if word in text]
        if not candidates:
            return []
        marked = _mark_boundaries(text)
        return [word for word in candidates if _mark_boundaries(word) in marked]

    def find_by_line(self, text: str) -> list[tuple[int, str]]:
        """Each word with each line on which it starts. A phrase may be wrapped over lines."""
        present = self.find(text)
        matcher, span = WordMatcher(present), max((w.count(" ") for w in present), default=0) + 1
        lines = [(n, line) for n, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip()]
        found = []
        for i, (number, line) in enumerate(lines if present else ()):
            rest = " ".join(later for _, later in lines[i + 1 : i + span])
            if words := matcher.find(f"{line} {rest}"):
                within, later = matcher.find(line), matcher.find(rest)
                found += [(number, word) for word in words if word in within or word not in later]
        return found


def _mark_boundaries(text: str) -> str:
    """Put one boundary at each place where a word may start or end."""
    table = {
        ord(char): char if _continues_word(char) else f"{_BOUNDARY}{char}{_BOUNDARY}"
        for char in set(text)
    }
    return f"{_BOUNDARY}{text.translate(table)}{_BOUNDARY}".replace(_BOUNDARY * 2, _BOUNDARY)


def _continues_word(char: str) -> bool:
    if char.isascii():
        return char.isalnum()
    return unicodedata.category(char)[0] in "LMN" and not any(
        first <= char <= last for first, last in UNSPACED
    )


def _is_invisible(char: str) -> bool:
    return (
        unicodedata.category(char) == "Cf"
        or char in _FILLERS
        or "\ufe00" <= char <= "\ufe0f"  # variation selectors
        or "\U000e0100" <= char <= "\U000e01ef"
    )
