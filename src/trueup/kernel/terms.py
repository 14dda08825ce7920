"""Text as search terms. Entries and queries go through the same steps, so any text is a query."""

import re
import unicodedata
from functools import cache
from itertools import chain

import Stemmer

from .words import UNSPACED

MAX_QUERY_TERMS = 32

_STOP_WORDS = frozenset(
    """
    a about an and any are as at be been but by can could did do does for from had has have how i if
    in into is it its me much my of on or our please s should so t than that the their them then
    there these they this to us was we were what when where which who why will with would you your
    """.split()  # noqa: SIM905
)
_WORD = re.compile(r"[A-Za-z0-9]+(?:[_-][A-Za-z0-9]+)*(?:\+\+|#)?")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
# Its cache costs more than it saves.
_stem = Stemmer.Stemmer("english", maxCacheSize=0).stemWords


def index_terms(text: str) -> list[str]:
    """Each term once. Runs of Chinese or Japanese are found by any one or two characters."""
    words, runs = _split(text)
    pairs = (pair for run in runs for pair in _pairs(run))
    return list(dict.fromkeys((*_stem(words), *pairs, *"".join(runs))))


def query_terms(text: str) -> list[str]:
    words, runs = _split(text)
    meant = [word for word in words if word not in _STOP_WORDS]
    pairs = (pair for run in runs for pair in _pairs(run) or [run])
    terms = list(dict.fromkeys((*_stem(meant if meant or runs else words), *pairs)))
    # Of a long query, the long words say the most.
    return sorted(terms, key=len, reverse=True)[:MAX_QUERY_TERMS]


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def _split(text: str) -> tuple[list[str], list[str]]:
    """Lower-case words, and runs of the scripts that do not space their words."""
    words: list[str] = []
    runs: list[str] = []
    if not text.isascii():
        unspaced, foreign = _other_scripts()
        text = _without_accents(text)
        runs = unspaced.findall(text)
        text = unspaced.sub(" ", text)
        words = [word.casefold() for word in foreign.findall(text) if not word.isascii()]
    words += chain.from_iterable(map(_spellings, _WORD.findall(text)))
    return words, runs


def _spellings(word: str) -> tuple[str, ...]:
    """An identifier is found by its parts, and as a whole in any case style."""
    if word.isalpha() and (word.islower() or word.istitle()):
        return (word.lower(),)
    parts = [part.lower() for part in _PART.findall(word)]
    suffix = "pp" if word.endswith("+") else "sharp" if word.endswith("#") else ""
    return (*parts, "".join(parts) + suffix) if parts[1:] or suffix else tuple(parts)


def _without_accents(text: str) -> str:
    """Only those of Latin, Greek and Cyrillic: other scripts spell with their marks."""
    bare = re.sub("[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).replace("ß", "ss")


@cache
def _other_scripts() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Compiled on first use, which most commands never reach."""
    unspaced = "".join(f"{first}-{last}" for first, last in UNSPACED)
    punctuation = "\u3000-\u3004\u3008-\u3020\u30fb"
    marks = "\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
    return (
        re.compile(f"(?:(?![{punctuation}])[{unspaced}])+"),
        re.compile(rf"(?:[^\W_]|[{marks}])+"),
    )
