"""Walk the outline and decide what is one entry: an item, a row, or a whole record."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from ..items import Skipped
from .blocks import Block, Kind
from .dates import DATE, DEADLINE, When, split_date, split_stamp, without_dates
from .outline import SECTIONS, label_of
from .phrases import (
    CHECKBOX,
    bare,
    first_line,
    leading_id,
    split_label,
    without_asides,
    without_bold,
)
from .vocabulary import (
    DATE_FIELD,
    LABEL_COLUMN,
    RECORD_FIELD,
    STATUS_FIELD,
    SUBJECT_FIELD,
    TASK_SIGN,
    VALUE_COLUMN,
    WORK,
    Topic,
    checkbox,
    checkboxes,
    residue,
    status_in,
    status_value,
    topic_of,
)

_MARK = re.compile(r"\[[^\]]?\]|[\u2190-\u2bff\U0001f000-\U0001faff]")
_NUMBER = re.compile(r"\A\d\d?[.)] +(?=\S)")
_BLANK = re.compile(r"yyyy|\[[^\]]+\](?!\()|<[^>]+>|\{[^}]+\}|:\**$", re.I)


@dataclass(frozen=True, slots=True)
class Setting:
    """What the file's name and the headings above a block say about it."""

    role: Topic | None
    when: When | None = None
    titles: tuple[str, ...] = ()
    topic: Topic | None = None
    diary: bool = False  # under a heading that is a date: true on that day, not for good


@dataclass(slots=True)
class Draft:
    setting: Setting
    block: Block
    head: str  # the words that name it
    body: list[Block]  # what follows its opening text
    opening: str
    when: When | None
    declared: Topic | None = None  # by a checkbox or a status field
    logged: bool = False  # opens with its date, as a line of a log does
    named: bool = False  # the head is a name, not the start of a sentence


def drafts(section: Block, setting: Setting) -> Iterator[Draft | Skipped]:
    latest = _latest_record(section.children)
    for block in section.children:
        if block.kind is Kind.COMMENT:
            yield Skipped(block.line, block.end_line, "a comment")
        elif block.kind is Kind.CAPTION:
            yield Skipped(block.line, block.end_line, "a table's title")
        elif block.kind in SECTIONS:
            yield from _section(block, setting, block is latest)
        elif block.kind is Kind.ROW:
            yield _row(block, setting)
        elif block.kind is Kind.FIELDS:
            alone = len(section.children) == 1
            yield _field_group(block, setting, alone)
        else:
            yield _single(block, setting)


def _single(block: Block, setting: Setting) -> Draft | Skipped:
    if block.kind is Kind.CODE:
        return Draft(setting, block, "", [], block.text, setting.when, named=True)
    declared = checkboxes(block.text)
    text = CHECKBOX.sub("", block.text, count=1) if checkbox(block.text) else block.text
    when, shown = split_date(text)
    reason = residue(shown or text)
    # In a list, "this file" is some other file.
    if reason and not (reason == "describes the file" and block.kind is Kind.ITEM):
        return Skipped(block.line, block.end_line, reason)
    logged = bool(when and split_stamp(text)[0])
    head = first_line(shown)
    return Draft(setting, block, head, [], shown or text, when or setting.when, declared, logged)


def _row(block: Block, setting: Setting) -> Draft | Skipped:
    when = declared = None
    head = ""
    shown = []
    for place, (column, cell) in enumerate(block.cells):
        name = bare(column)
        dating = DATE_FIELD.search(name) or (not place and not DEADLINE.search(name))
        if dating and not when and not DEADLINE.search(name) and DATE.fullmatch(cell.strip("*`")):
            when = split_stamp(cell.strip("*`"))[0]
            if when and when.day and len(block.cells) > 1:
                continue
        elif STATUS_FIELD.fullmatch(name) or checkbox(cell):
            declared = status_value(cell)
        elif not head and not (cell.isdigit() and name in ("#", "no", "")):
            head = cell
        shown.append(f"{column}: {cell}" if column else cell)
    if residue(head) and all(residue(cell) for _, cell in block.cells):
        return Skipped(block.line, block.line, "template text")
    opening = _as_label(block) or "; ".join(shown)
    logged = when is not None
    return Draft(setting, block, head, [], opening, when or setting.when, declared, logged, True)


def _as_label(row: Block) -> str:
    """Under `| Item | Value |`, a row reads as `Cache: off`."""
    match row.cells:
        case [(first, label), (second, value)] if LABEL_COLUMN.fullmatch(bare(first)):
            return f"{label}: {value}" if VALUE_COLUMN.fullmatch(bare(second)) else ""
    return ""


def _field_group(block: Block, setting: Setting, alone: bool) -> Draft | Skipped:
    values = [(label_of(field), split_label(field.text)[1]) for field in block.children]
    if all("\n" not in field.text for field in block.children) and all(
        residue(value) for _, value in values
    ):
        return Skipped(block.line, block.end_line, "template text")
    subjects = [value for label, value in values if SUBJECT_FIELD.fullmatch(label)]
    others = [field.text for field in block.children if not DATE_FIELD.fullmatch(label_of(field))]
    head = "" if alone and setting.titles else first_line([*subjects, *others, ""][0])
    return _record(block, setting, head, "", None)


def _record(block: Block, setting: Setting, head: str, opening: str, when: When | None) -> Draft:
    """A block and all below it as one entry, with the date and status that its fields give."""
    draft = Draft(setting, block, head, [], opening, when, logged=bool(when), named=True)
    for part in _parts(block):
        label, value = label_of(part), _value(part)
        if not draft.when and DATE_FIELD.fullmatch(label):
            draft.when, rest = split_stamp(value)
            if draft.when and not rest and "\n" not in part.text:
                continue
        elif label in ("decision", "decided", "decision outcome") and not setting.topic:
            draft.setting = replace(setting, topic=Topic.DECISIONS)
        elif STATUS_FIELD.fullmatch(label) and not when:
            draft.declared = draft.declared or status_value(value)
        draft.body.append(part)
    draft.when = draft.when or setting.when
    return draft


def whole_note(root: Block, setting: Setting, name: str, summary: str) -> Draft:
    # A name with no space in it only repeats the file's.
    title = root.text or (name if " " in name or not summary else "")
    opening = "\n".join(dict.fromkeys(filter(None, (summary, title))))
    return Draft(setting, root, name, root.children, opening, setting.when, named=True)


def whole_file(root: Block, setting: Setting, status: str) -> Draft | None:
    """A file that is one record, as a decision record is. `status` is its front matter's."""
    parts = [label_of(part) for part in root.children if part.kind is Kind.HEADING]
    fields = [part for part in parts if RECORD_FIELD.fullmatch(part)]
    if not root.text or len(fields) < 2 or len(set(parts)) < len(parts) or _holds_entries(root):
        return None
    if not all(_value(part) for part in root.children if label_of(part) in fields):
        return None
    when, title = split_stamp(root.text)
    return _record(root, setting, title, f"{title}\nStatus: {status}" if status else title, when)


def _section(block: Block, setting: Setting, latest: bool) -> Iterator[Draft | Skipped]:
    when, text = split_date(block.text, anywhere=block.kind is not Kind.LEAD_IN)
    stamped = split_stamp(block.text)[0] is not None
    title = first_line(text)
    topic = _section_topic(title, setting)
    named = bool(bare(without_dates(title)).strip("[]()-"))
    if topic is Topic.LEGEND and not stamped and (key := _legend(block)):
        yield Skipped(block.line, key[-1].last_line, "a legend or template")
        yield from drafts(replace(block, children=block.children[len(key) :]), setting)
    elif block.kind is Kind.STAMP and named and not block.children:
        yield _single(block, setting)
    elif named and block.children and _is_record(block, title, topic, stamped, setting):
        record = _record(block, setting, title, text, when if stamped else None)
        record.when = when or record.when
        if (
            topic in (Topic.OPEN, Topic.STATUS)
            and not leading_id(title)
            and (latest or not stamped)
        ):
            record.declared = record.declared or Topic.OPEN
        if all(not part.children and residue(part.text) for part in block.children) and not stamped:
            yield Skipped(block.line, block.last_line, "template text")
        elif latest and (setting.topic or setting.role) in WORK and not record.declared:
            yield from _with_open_parts(record)
        else:
            yield record
    elif not block.children and named and (stamped or leading_id(title) or _is_statement(title)):
        yield _single(block, setting)
    else:
        if "\n" in text or (block.kind is Kind.STAMP and not named and text != title):
            title = text
        if block.kind is Kind.STAMP and "\n" in block.text and not named:
            rest = block.text.partition("\n")[2]
            block.children.insert(0, Block(Kind.PROSE, block.line + 1, block.end_line, rest))
            title = first_line(text) if when and not when.day else ""
        below = list(drafts(block, _within(setting, title, topic, when, stamped)))
        if block.kind is Kind.LEAD_IN and all(isinstance(one, Skipped) for one in below):
            yield Skipped(block.line, block.end_line, "a label with no value")
        yield from below


def _legend(section: Block) -> list[Block]:
    """The blocks that open the section by explaining marks, or by giving a form to fill in."""
    return [] if section.kind is Kind.STAMP else list(takewhile(_is_key, section.children))


def _is_key(block: Block) -> bool:
    text = block.text or " ".join(cell for _, cell in block.cells)
    if block.kind is Kind.FIELDS:
        return all(map(_is_key, block.children))
    is_marked = len(text) < 80 and bool(_MARK.search(text)) and block.kind not in SECTIONS
    return block.kind is Kind.CODE or is_marked or bool(_BLANK.search(text) or residue(text))


def _is_statement(title: str) -> bool:
    """A heading with nothing under it may say something itself."""
    return all(split_label(title)) or title.endswith((".", "。")) or len(title.split()) > 7


def _section_topic(title: str, setting: Setting) -> Topic | None:
    topic = topic_of(title) if len(title) < 80 else None
    if topic is Topic.DONE and (setting.topic or setting.role) not in WORK:
        # Among notes, "Login bug (resolved)" heads what was learnt, not a list of tasks.
        return topic_of(without_asides(title))
    return topic


def _within(
    setting: Setting, title: str, topic: Topic | None, when: When | None, stamped: bool
) -> Setting:
    if not topic and (setting.topic or setting.role) in WORK:
        topic = status_in(title)
    if when and when.day:
        title = re.sub(rf"\s*[(（\[]{when.day}[)）\]]", "", title)
    # A section's number says nothing away from its page, and changes when another is put in.
    title = _NUMBER.sub("", without_bold(title).strip("* ").rstrip(":："))
    return Setting(
        setting.role,
        when or setting.when,
        (*setting.titles, title) if title else setting.titles,
        setting.topic if topic in (None, Topic.LEGEND) else topic,
        setting.diary or (stamped and setting.topic is not Topic.OPEN),
    )


def _is_record(
    block: Block, title: str, topic: Topic | None, stamped: bool, setting: Setting
) -> bool:
    if block.kind is Kind.STAMP:
        return True
    if _holds_entries(block):
        return False
    if stamped or leading_id(title):
        return True
    parts = list(_parts(block))
    if topic is Topic.STATUS:
        # The lines of a status report are one statement, and the next report replaces it.
        simple = all(part.kind in (Kind.ITEM, Kind.PROSE) for part in parts)
        return simple and setting.role is not Topic.RULES
    if topic in WORK:
        return False
    if block.kind is Kind.LEAD_IN:
        # `🔄 **Search**` above a list is one task and its details.
        if TASK_SIGN.match(title) and setting.topic in WORK:
            return all(part.kind is Kind.ITEM and not status_in(part.text) for part in parts)
        listed = any(part.kind is Kind.ROW or label_of(part) for part in parts)
        explains = setting.topic in (None, Topic.REFERENCE)
        return title.rstrip("* ").endswith((":", "：")) and not listed and explains
    labels = [label for part in parts if (label := label_of(part))]
    if len(set(labels)) < len(labels):
        return False
    has_status = any(
        STATUS_FIELD.fullmatch(label_of(part)) and status_value(_value(part)) for part in parts
    )
    return has_status or sum(bool(RECORD_FIELD.fullmatch(label)) for label in labels) >= 2


def _holds_entries(section: Block) -> bool:
    """Whether anything below has a checkbox, an id or a date of its own."""
    return any(
        checkbox(block.text)
        or split_stamp(block.text)[0]
        or (section.kind is not Kind.LEAD_IN and block.kind is not Kind.ROW and _has_id(block))
        or (block.kind is Kind.HEADING and _holds_entries(block))
        for block in section.children
    )


def _has_id(block: Block) -> bool:
    return bool(leading_id(block.text))


def _parts(block: Block) -> Iterator[Block]:
    for child in block.children:
        yield from child.children if child.kind is Kind.FIELDS else (child,)


def _value(part: Block) -> str:
    if part.kind in SECTIONS:
        return first_line(part.children[0].text) if part.children else ""
    return split_label(part.text)[1]


def _latest_record(blocks: list[Block]) -> Block | None:
    """The newest of a log's records. A log may run in either order."""
    days = [
        (when.day, block)
        for block in blocks
        if block.kind in SECTIONS and (when := split_stamp(block.text)[0]) and when.day
    ]
    if days and days[0][0] <= days[-1][0]:
        days.reverse()
    return max(days, key=lambda pair: pair[0])[1] if days else None


def _with_open_parts(record: Draft) -> Iterator[Draft]:
    """Only the newest record's next steps still hold. They keep one address as the log grows."""
    is_open = [
        topic_of(label_of(part)) is Topic.OPEN and not residue(_value(part) or part.text)
        for part in record.body
    ]
    if not any(is_open):
        yield record
        return
    start = is_open.index(True)
    kept, rest = record.body[:start], record.body[start:]
    block = record.block
    yield replace(record, block=replace(block, children=kept), body=kept)
    plan = Block(Kind.FIELDS, rest[0].line, block.last_line)
    yield Draft(record.setting, plan, "Where things stand", rest, "", record.when, Topic.OPEN)
