"""Which namespace an entry belongs in, and whether its work is done."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from ..names import slug
from .blocks import Kind
from .drafts import Draft
from .phrases import bare, leading_id, split_label
from .vocabulary import WORK, Topic, checkbox, status_in, topic_of


class Place(NamedTuple):
    namespace: str
    done: bool = False


FACT, DECISION = Place("facts"), Place("decisions")
IN_FLIGHT, DONE = Place("work"), Place("work", done=True)


def day_of(draft: Draft) -> date:
    return (draft.when and draft.when.day) or date.min


def places(drafts: list[Draft]) -> Iterator[Place]:
    """A place for each draft. Work that a log has since moved on from counts as done."""
    last_day = max((day_of(draft) for draft in drafts if draft.setting.diary), default=date.min)
    ids = [leading_id(draft.head).lower() for draft in drafts]
    last_word = {}
    for task, draft in sorted(zip(ids, drafts, strict=True), key=lambda pair: day_of(pair[1])):
        if draft.setting.diary or (draft.logged and not draft.setting.topic):
            last_word[task] = draft
    for task, draft in zip(ids, drafts, strict=True):
        place = _place(draft)
        if place is IN_FLIGHT and not checkbox(draft.block.text):
            # A log never takes a line back: a later line about the same thing supersedes it.
            if task and draft.when:
                superseded = last_word.get(task, draft) is not draft and draft.setting.diary
            else:
                superseded = draft.setting.diary and day_of(draft) < last_day
            place = DONE if superseded else place
        yield place


def finishes(draft: Draft) -> str:
    """The id of the task that a done draft closes. A log's mere mention of an id closes nothing."""
    task = leading_id(draft.head)
    if task and Topic.DONE in (draft.declared, draft.setting.topic, status_in(draft.head)):
        return slug(task)
    return ""


def _is_dated_record(draft: Draft) -> bool:
    """Whether a date is the draft's own, not that of a whole page or section."""
    own = draft.logged or draft.named or draft.setting.diary or draft.when != draft.setting.when
    return bool(draft.when) and own


def _place(draft: Draft) -> Place:
    setting = draft.setting
    topic = setting.topic or setting.role
    boxed = checkbox(draft.block.text)
    if setting.role is Topic.RULES or (setting.topic is Topic.REFERENCE and not boxed):
        return FACT
    label = bare(split_label(draft.head)[0])
    if not boxed and (topic is Topic.DECISIONS or label in ("decision", "decided")):
        # Decisions freeze, so one with no date is taken for a standing convention.
        return DECISION if _is_dated_record(draft) else FACT
    if draft.declared:
        return DONE if draft.declared is Topic.DONE else IN_FLIGHT
    if draft.block.kind is Kind.CODE and setting.topic not in WORK:
        return FACT
    if topic not in WORK:
        return FACT
    if own := status_in(draft.head):
        return DONE if own is Topic.DONE else IN_FLIGHT
    if setting.topic is Topic.DONE:
        return DONE
    if setting.topic in (Topic.OPEN, Topic.STATUS):
        return IN_FLIGHT
    if label and not draft.logged and topic_of(label) in (Topic.OPEN, Topic.STATUS):
        return IN_FLIGHT
    if topic is not Topic.OPEN and (draft.logged or setting.diary):
        return DONE
    # Prose around a list of work explains it, and other sections of a status page are background.
    if draft.block.kind in (Kind.PROSE, Kind.LEAD_IN):
        return DONE if setting.topic is Topic.HISTORY else FACT
    if topic is Topic.STATUS and setting.titles:
        return FACT
    return DONE if topic in (Topic.DONE, Topic.HISTORY) else IN_FLIGHT
