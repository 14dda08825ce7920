"""Keys that stay put when a file is edited."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from ..names import MAX_NAME, clipped, digest, joined, slug, words
from .dates import without_dates
from .drafts import Draft
from .phrases import bare, leading_id, split_label, unmarked, without_asides
from .placing import Place, day_of
from .vocabulary import ENDS_FINISHED, FACTS_HEADING, FILLER_LABEL, Topic

# An item is named by what comes before its value, its explanation or its second sentence.
_END_OF_SUBJECT = re.compile(
    r"\s(?:[—–=→-]\s|#[^\W\d]|(?:is|are|costs?|at|to)\s+[$€£¥]?\d|[$€£¥]\d)|[;；。、，✅]|\.\s"
    r"|,\s(?:to|so|since|as|which)\s|\sbecause\s",
    re.I,
)
_CATEGORY = re.compile(r"\A\[[^\W\d]{2,20}\] ")


@lru_cache(maxsize=16)
def _section(titles: tuple[str, ...]) -> str:
    if not titles or FACTS_HEADING.fullmatch(bare(titles[-1])):
        return ""
    return unmarked(without_asides(without_dates(titles[-1][:200])))


def _key(draft: Draft, place: Place) -> str:
    head = _CATEGORY.sub("", without_dates(draft.head[:600]))
    section = _section(draft.setting.titles)
    task = leading_id(head)
    if task and (place.namespace != "facts" or draft.named or split_label(head)[0]):
        return slug(task)
    label, value = split_label(head)
    if label and FILLER_LABEL.fullmatch(label) and value:
        label, head = split_label(value)[0], value
    subject = without_asides(label or unmarked(head))
    if not label:
        subject = _END_OF_SUBJECT.split(subject, maxsplit=1)[0]
    if place.namespace == "work":
        subject = ENDS_FINISHED.sub("", subject.strip("*~ "))
    key = slug(subject) or slug(head)
    if not key:
        return slug(section) or slug(draft.opening) or digest(draft.opening)
    # Labels repeat from section to section. Work moves between sections, so it goes without.
    if place.namespace == "facts" and (label or draft.block.cells) and (within := slug(section, 3)):
        return clipped(f"{within}.{key}", MAX_NAME)
    return key


def _alternatives(key: str, draft: Draft, text: str) -> Iterator[str]:
    if draft.when and draft.when.day:
        yield joined(key, f".{draft.when.day}")
    used = set(re.split(r"[-.]", key))
    for source in (draft.head, text):
        if more := slug(" ".join(word for word in words(source) if word not in used), 3):
            yield joined(key, f".{more}")


def keys(drafts: list[Draft], places: list[Place], texts: list[str]) -> list[str]:
    """A key for each draft. Where several want one, their order in the file does not decide.

    Drafts that no words tell apart are left with one key, for `Addresses` to settle.
    """
    chosen = [_key(draft, place) for draft, place in zip(drafts, places, strict=True)]
    rivals = defaultdict(list)
    for index, key in enumerate(chosen):
        rivals[places[index].namespace, key].append(index)

    def seniority(index: int) -> tuple[bool, object, str]:
        draft = drafts[index]
        return draft.setting.topic is Topic.HISTORY, day_of(draft), texts[index].lower()

    taken = set(rivals)
    for (namespace, key), indexes in sorted(item for item in rivals.items() if len(item[1]) > 1):
        for index in sorted(indexes, key=seniority)[1:]:
            others = _alternatives(key, drafts[index], texts[index])
            free = (other for other in others if (namespace, other) not in taken)
            chosen[index] = next(free, None) or joined(key, f".{digest(texts[index])}")
            taken.add((namespace, chosen[index]))
    return chosen
