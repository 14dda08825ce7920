"""Readable domains and keys, in any script."""

import hashlib
import re
import unicodedata
from functools import lru_cache
from pathlib import PurePosixPath

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
MAX_NAME = 60
_NAMESPACES = {"facts", "decisions", "work", "sensors", "output", "scratch", "policy"}
_DANGLING = {"and", "or", "of", "for", "to", "in", "on", "at", "by", "with", "from", "is", "are"}
# These may well end a phrase, so they go only from one that was cut short.
_LEADS_ON = re.compile(
    r"an?|the|as|be|but|if|when|that|which|what|into|under|before|after|via|its|their|we|you|they"
)
_WIDE = re.compile(f"[{CJK}]")
# The look-ahead lets the search skip to where a match can start.
_NOISE = re.compile(
    r"(?=[(h'’at])(?:(?<=\])\([^)]*\)|https?://|'|’|(?<!\S)(?:an?|the)\s+(?=[\w`*\[]))"
)


def words(text: str) -> list[str]:
    """The words that a text opens with, in lower case, without articles or link targets."""
    text = unicodedata.normalize("NFC", _NOISE.sub("", text[:300].lower()))
    if text.isascii():
        return re.findall(r"[a-z\d]+(?:\.\d+)*", text)
    kept = (
        char if unicodedata.category(char)[0] in "LM" or char.isdecimal() or char == "." else " "
        for char in text.replace("\ufe0f", "")
    )
    split = re.sub(r"\.(?!\d)", " ", "".join(kept)).split()
    return [word.lstrip(".") for word in split if word.lstrip(".")[0].isalnum()]


def clipped(name: str, size: int) -> str:
    """At most `size` characters of a name, ending on a whole word if one fits."""
    if len(name) <= size:
        return name
    whole = name[: size + 1].rpartition("-")[0]
    return (whole if len(whole) > size // 3 else name[:size]).rstrip("-.")


@lru_cache(maxsize=256)
def slug(text: str, size: int = 5) -> str:
    """The first `size` words, counting three Chinese or Japanese characters as one."""
    room = size * 3 + 1
    taken: list[str] = []
    cut = False
    for word in words(text):
        if cut := room < 3:
            break
        wide = [] if word.isascii() else [found.end() for found in _WIDE.finditer(word)]
        taken.append(word[: wide[room - 1]] if len(wide) > room else word)
        room -= max(3, len(wide))
    taken = clipped("-".join(taken), size * 9).split("-")
    while len(taken) > 1 and (taken[-1] in _DANGLING or (cut and _LEADS_ON.fullmatch(taken[-1]))):
        taken.pop()
    return "-".join(taken)


def digest(text: str) -> str:
    return hashlib.sha256(text.lower().encode(errors="replace")).hexdigest()[:6]


def joined(stem: str, ending: str) -> str:
    """A name with an ending that tells it from another, within the limit on length."""
    return clipped(stem, MAX_NAME - len(ending)) + ending


def spaced_name(name: str) -> str:
    """`activeContext` and `active_context` are both "active context"."""
    return " ".join(words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def domain_of(path: PurePosixPath) -> str:
    """`memory-bank/activeContext.md` is `memory-bank.active-context`."""
    kind = "" if path.suffix.lower() == ".md" else path.suffix
    names = [spaced_name(name).replace(" ", "-") for name in (*path.parent.parts, path.stem, kind)]
    names = list(filter(None, names))
    domain = ".".join(names) or digest(str(path))
    if len(domain) > MAX_NAME:
        return joined(".".join(names[-2:]), f".{digest(str(path))}")
    return f"{domain}.md" if domain in _NAMESPACES else domain
