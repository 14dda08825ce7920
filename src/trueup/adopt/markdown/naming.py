"""Readable domains and keys that stay put when a file is edited."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from pathlib import PurePosixPath

from .dates import without_dates
from .drafts import Draft
from .phrases import CJK, leading_id, split_label, unmarked, without_asides
from .placing import Place, day_of
from .vocabulary import ENDS_FINISHED, FILLER_LABEL, Topic

MAX_NAME = 60
_NAMESPACES = {"facts", "decisions", "work", "sensors", "output", "scratch", "policy"}
_ARTICLES = {"a", "an", "the"}
_WIDE = re.compile(f"[{CJK}]")
_LINK_TARGET = re.compile(r"(?<=\])\([^)]*\)|https?://|'|’")
# An item is named by what comes before its value, its explanation or its second sentence.
_END_OF_SUBJECT = re.compile(
    r"\s[—–=-]\s|[;；。、，✅]|\.\s|\s(?:is|are|costs?|at|to)\s+[$€£¥]?\d|\s[$€£¥]\d", re.I
)


def _words(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", _LINK_TARGET.sub("", text[:300]).lower())
    if text.isascii():
        return re.findall(r"[a-z\d]+(?:\.\d+)*", text)
    kept = (
        char if unicodedata.category(char)[0] in "LM" or char.isdecimal() or char == "." else " "
        for char in text.replace("\ufe0f", "")
    )
    words = re.sub(r"\.(?!\d)", " ", "".join(kept)).split()
    return [word for word in words if word[0].isalnum()]


@lru_cache(maxsize=256)
def slug(text: str, size: int = 5) -> str:
    """The first `size` words, counting three Chinese or Japanese characters as one."""
    words = _words(text)
    room = size * 3 + 1
    taken: list[str] = []
    for word in [word for word in words if word not in _ARTICLES] or words:
        if room < 3:
            break
        if not word.isascii() and (wide := [found.end() for found in _WIDE.finditer(word)]):
            taken.append(word[: wide[room - 1]] if len(wide) > room else word)
            room -= max(3, len(wide))
        else:
            taken.append(word)
            room -= 3
    return "-".join(taken)[: size * 8].rstrip("-.")


def _digest(text: str) -> str:
    return hashlib.sha256(text.lower().encode()).hexdigest()[:6]


def spaced_name(name: str) -> str:
    """`activeContext` and `active_context` are both "active context"."""
    return " ".join(_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def domain_of(path: str) -> str:
    """The file's whole path, so that no two files share an address."""
    file = PurePosixPath(path)
    names = filter(None, map(spaced_name, (*file.parent.parts, file.stem)))
    domain = ".".join(names).replace(" ", "-") or _digest(path)
    if len(domain) > MAX_NAME:
        return f"{_digest(path)}.{domain[-50:].lstrip('-.')}"
    return f"{domain}.md" if domain in _NAMESPACES else domain


def _key(draft: Draft, place: Place) -> str:
    head = without_dates(draft.head)
    titles = draft.setting.titles
    section = without_asides(without_dates(titles[-1])) if titles else ""
    task = leading_id(head)
    if task and (place.namespace != "facts" or draft.named or split_label(head)[0]):
        return slug(task)
    label, value = split_label(head)
    if label and FILLER_LABEL.fullmatch(label) and value:
        label, head = split_label(value)[0], value
    subject = without_asides(label or _END_OF_SUBJECT.split(unmarked(head), maxsplit=1)[0]).strip()
    if place.namespace == "work":
        subject = ENDS_FINISHED.sub("", subject.strip("*~ "))
    key = slug(subject) or slug(head)
    if not key:
        return slug(section) or slug(draft.opening) or _digest(draft.opening)
    # Labels repeat from section to section. Work moves between sections, so it goes without.
    if place.namespace == "facts" and (label or draft.block.cells) and (within := slug(section, 2)):
        return f"{within}.{key}"
    return key


def _alternatives(key: str, draft: Draft, text: str) -> Iterator[str]:
    stem = key[:34].rstrip("-.")
    if draft.when and draft.when.day:
        yield f"{stem}.{draft.when.day}"
    used = set(re.split(r"[-.]", key))
    for source in (draft.head, text):
        if more := slug(" ".join(word for word in _words(source) if word not in used), 3):
            yield f"{stem}.{more}"
    yield f"{stem}.{_digest(text)}"
    yield from (f"{stem}.{_digest(text)}-{n}" for n in count(2))


def keys(drafts: list[Draft], places: list[Place], texts: list[str]) -> list[str]:
    """A key for each draft. Where several want one, their order in the file does not decide."""
    chosen = [_key(draft, place) for draft, place in zip(drafts, places, strict=True)]
    rivals = defaultdict(list)
    for index, key in enumerate(chosen):
        rivals[places[index].namespace, key].append(index)

    def seniority(index: int) -> tuple[bool, object, str]:
        draft = drafts[index]
        return draft.setting.topic is Topic.HISTORY, day_of(draft), texts[index].lower()

    taken = set(rivals)
    for (namespace, key), indexes in sorted(item for item in rivals.items() if len(item[1]) > 1):
        # One iterator for each text, so that a thousand equal lines are not tried a thousand times.
        options: dict[tuple[object, ...], Iterator[str]] = {}
        for index in sorted(indexes, key=seniority)[1:]:
            fresh = _alternatives(key, drafts[index], texts[index])
            untried = options.setdefault(seniority(index), fresh)
            chosen[index] = next(other for other in untried if (namespace, other) not in taken)
            taken.add((namespace, chosen[index]))
    return chosen
