"""Dates as people write them, and which of them say when something was written."""

import re
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

from dateutil import parser

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    r"(?<![a-z\d_/\\.=-])(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
    r"(?P<day>\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4} ?年 ?\d\d? ?月 ?\d\d? ?日"
    r"|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    rf"|{_MONTH} {_DAY},? \d{{4}}|{_DAY}[ -]{_MONTH},?[ -]\d{{4}})"
    r"(?P<clock>(?:t|,? )\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
    r"(?:z|[+-]\d\d:?\d\d| (?:utc|gmt|jst|[ecmp][sd]t|ces?t))?)?"
    r"(?![a-z\d_/\\]|[-.][a-z\d])"
)
DATE = re.compile(_DATE, re.I)
_STAMP = re.compile(
    rf"(?P<bold>\*\*)?[\[(（【]?{_DATE}[\])）】]?(?P<gap>(?:\*\*|[\s:：|–—-])*)", re.I
)
_HAS_YEAR = re.compile(r"\d{4}|\d/\d\d?/\d")
_CODE = re.compile(r"`[^`]*`")
DEADLINE = re.compile(
    r"\b(?:due|deadline|by|until|till|before|after|target|eta|expir\w+|planned|scheduled|ends?"
    r"|renew\w*|eol|next)\b|期限|締切|締め切り|予定|まで|截止|预计|之前|目标|下次",
    re.I,
)
_DATES_WHAT_FOLLOWS = re.compile(
    r"(?:[(（\[][^()（）\[\]]{0,24}"
    r"|✅ ?(?:\w+ed:? )?"
    r"|\b(?:done|completed|fixed|resolved|decided|added|updated|verified|as of)(?: on)?:? )$",
    re.I,
)


class When(NamedTuple):
    """A date that was written down. `day` is None if it can be read in two ways."""

    day: date | None


@lru_cache(maxsize=4096)
def _read(spelled: str) -> When:
    try:
        if spelled[:4].isdigit():
            year, month, day = map(int, re.findall(r"\d+", spelled))
            return When(date(year, month, day))
        if not re.search(r"\d{4}", spelled):
            return When(None)
        readings = {
            parser.parse(spelled, dayfirst=dayfirst, default=datetime.min).date()  # noqa: DTZ901
            for dayfirst in (True, False)
        }
    except ValueError:
        return When(None)
    return When(readings.pop() if len(readings) == 1 else None)


def split_stamp(text: str) -> tuple[When | None, str]:
    """Take a leading date off a text. An ambiguous one stays in it, for a person to read."""
    stamp = _STAMP.match(text)
    if not stamp:
        return None, text
    when = _read(stamp["day"])
    if not when.day:
        return when, text
    still_bold = stamp["bold"] and "**" not in stamp["gap"]
    opens_bold = not stamp["bold"] and stamp["gap"].endswith("**")
    opens_bold = opens_bold or stamp["gap"].count("**") == 2
    return when, ("**" if still_bold or opens_bold else "") + text[stamp.end() :]


def opens_record(line: str) -> bool:
    """Whether a line starts like `[2025-03-04 10:15] - Title`, not like a sentence."""
    stamp = _STAMP.match(line)
    return bool(
        stamp
        and (stamp["clock"] or line[0] in "[【" or stamp["gap"].strip() or stamp.end() == len(line))
    )


def split_date(text: str, *, anywhere: bool = False) -> tuple[When | None, str]:
    """The date of a text's first line, and the text with that date in one spelling."""
    first = text.partition("\n")[0]
    if not _HAS_YEAR.search(first):
        return None, text
    when, rest = split_stamp(text)
    if when:
        return when, rest
    prose = _CODE.sub(lambda code: "_" * len(code[0]), first)
    for found in DATE.finditer(prose):
        before = prose[max(0, found.start() - 25) : found.start()]
        if DEADLINE.search(before[-16:] + " " + prose[found.end() : found.end() + 3]):
            continue
        if anywhere or _DATES_WHAT_FOLLOWS.search(before):
            when = _read(found["day"])
            spelled = str(when.day or found[0])
            return when, text[: found.start()] + spelled + text[found.end() :]
    return None, text


def without_dates(text: str) -> str:
    return DATE.sub("", text) if _HAS_YEAR.search(text) else text
