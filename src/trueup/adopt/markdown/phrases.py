"""The parts of a line: its marks, its label and its id."""

import re
from functools import lru_cache

_EMOJI = "\u2190-\u2bff\U0001f000-\U0001faff\ufe0f\u200d"
CHECKBOX = re.compile(r"\[([ xX~/>✓✔-]?)\](?:\s+|$)")
_MARKS = re.compile(rf"(?:\[[ xX~/>✓✔-]?\](?!\()|[{_EMOJI}\s>]|~~|\d+[.)]\s)*")
_LABEL = re.compile(
    r"(?:\*\*|__)(?P<bold>[^*]{1,120}?)(?:[:：](?:\*\*|__)|(?:\*\*|__)\s*(?:[:：—–]|-\s|(?=[(（])|$))"
    r"|\[(?P<link>[^\]]+)\]\([^)]*\)\s*[:：—–-]\s"
    r"|(?P<code>`[^`]+`)\s*[:：—–-]\s"
    r"|(?=[^:：]*+[:：])"
    r"(?P<plain>(?:(?!\w\w\w\. )[^:：`(（。]){1,40}?)\s*(?:[(（][^()（）]*[)）])?(?::(?:\s|$)|：)"
)
# A standard's name is shaped like an id, but is no task's own.
_ID = re.compile(
    r"(?!(?:utf|sha|iso|aes|gpt|rfc|crc)-)"
    r"([a-z][a-z\d]{0,9}(?:-[a-z]{1,8})?-\d+[a-z]?|#\d+)(?![a-z\d〜~-]|\.\d)",
    re.I,
)
_BOLD = re.compile(r"(```.*?```|`[^`\n]*`)|\*\*(?=[^\s/*])([^\n]+?)\*\*", re.S)
_ASIDE = re.compile(r"[(（][^()（）]*[)）]")
_DECORATION = re.compile(rf"[{_EMOJI}*`]|~~|\[[ xX~]\]")


def first_line(text: str) -> str:
    return text.partition("\n")[0]


def unmarked(line: str) -> str:
    """A line without the checkbox, emoji and numbering that lead it."""
    return _MARKS.sub("", line, count=1)


@lru_cache(maxsize=256)
def split_label(text: str) -> tuple[str, str]:
    """`**Cache**: off` is ("Cache", "off"). A line with no label has an empty one."""
    line = unmarked(first_line(text))
    found = _LABEL.match(line)
    if not found or not found.lastgroup:
        return "", line
    return found[found.lastgroup].strip("* "), line[found.end() :].strip()


def leading_id(text: str) -> str:
    found = _ID.match(unmarked(first_line(text)).lstrip("*[`"))
    return found[1] if found else ""


def without_bold(text: str) -> str:
    return _BOLD.sub(lambda span: span[1] or span[2], text) if "**" in text else text


def without_asides(text: str) -> str:
    return _ASIDE.sub(" ", text)


@lru_cache(maxsize=256)
def bare(text: str) -> str:
    """A name as it is compared: lower case, with no decoration."""
    return " ".join(_DECORATION.sub("", unmarked(text)).lower().replace("’", "'").split()).strip(
        " :：.。!"
    )
