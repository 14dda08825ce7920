"""Nest blocks under whatever introduces them: a heading, a time stamp or a lead-in line."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from ..names import CJK
from .blocks import Block, Kind
from .dates import split_stamp
from .phrases import bare, first_line, split_label
from .vocabulary import RECORD_FIELD, checkbox, residue, topic_of

SECTIONS = (Kind.HEADING, Kind.STAMP, Kind.LEAD_IN)
_HAND_TYPED = "not in the log"
_BOLD_LABEL = re.compile(r"\*\*[^*\n]{1,80}(?:[:：]\*\*|\*\*[:：])")
_SHORT_TITLE = re.compile(
    rf"\*\*[^*。]{{0,79}}[^*.!。]\*\*|(?:[^\s.:：。{CJK}]+ ?){{1,5}}+|[^.:：。]{{1,20}}"
)


def label_of(block: Block) -> str:
    return bare(block.text if block.kind in SECTIONS else split_label(block.text)[0])


def outline(blocks: list[Block]) -> Block:
    """The file as a tree. Its root's text is the file's title, if it has one."""
    blocks = list(_with_lead_ins(list(_with_field_groups(blocks))))
    headings = [block for block in blocks if block.kind is Kind.HEADING]
    root = Block(Kind.HEADING, 1, 1)
    if title := _title(blocks, headings):
        root.text, root.line, root.end_line = title.text, title.line, title.end_line
        blocks.remove(title)
    names = Counter(bare(heading.text) for heading in headings)
    path = [root]
    stamp: Block | None = None
    after_rule = False
    for block in blocks:
        if block.kind is Kind.RULE:
            after_rule = True
            if stamp and len(path) == path.index(stamp) + 1:
                stamp = None
                path.pop()
            continue
        if block.kind is Kind.STAMP:
            # Memory banks append their records at the foot, below a template's last section.
            at_foot = (
                len(headings) > 3 and block.line > headings[-1].line and ":" in block.text[:15]
            )
            if stamp:
                del path[path.index(stamp) :]
            elif after_rule or at_foot or (block.text[0] == "[" and _is_blank(path[-1])):
                del path[1:]
            stamp = block
        elif block.kind is Kind.HEADING:
            if bare(block.text) == _HAND_TYPED:
                path, stamp = [root], None
                continue
            if stamp and not _owns(stamp, block, names):
                del path[path.index(stamp) :]
                stamp = None
            while path[-1].level >= block.level:
                path.pop()
        path[-1].children.append(block)
        if block.kind in (Kind.HEADING, Kind.STAMP):
            path.append(block)
        after_rule = False
    return root


def _is_blank(section: Block) -> bool:
    """A template's section that still holds its empty bullet."""
    return bool(section.children) and all(
        child.kind is Kind.ITEM and not child.text for child in section.children
    )


def _title(blocks: list[Block], headings: list[Block]) -> Block | None:
    if not headings or split_stamp(headings[0].text) == (split_stamp(headings[0].text)[0], ""):
        return None
    first = headings[0]
    if bare(first.text) == _HAND_TYPED:
        return None
    others = [heading for heading in headings[1:] if bare(heading.text) != _HAND_TYPED]
    if first.level == 1 and all(heading.level > 1 for heading in others):
        return first
    above_table = len(blocks) > 1 and blocks[0] is first and blocks[1].kind is Kind.ROW
    return first if above_table and not others else None


def _owns(stamp: Block, heading: Block, names: Counter[str]) -> bool:
    """Whether a heading is a part of the stamped record above it, or the file's next section."""
    if heading.level == 1 or split_stamp(heading.text)[0]:
        return False
    if stamp.children and stamp.children[-1].kind is Kind.HEADING:
        return True
    name = bare(heading.text)
    bold_title = not stamp.children and stamp.text.endswith("**")
    return bold_title or names[name] > 1 or bool(RECORD_FIELD.fullmatch(name))


def _with_field_groups(blocks: list[Block]) -> Iterator[Block]:
    def labelled(block: Block) -> bool:
        plain = block.kind in (Kind.ITEM, Kind.PROSE) and not checkbox(block.text)
        return plain and bool(split_label(block.text)[0])

    for (is_labelled, _), group in groupby(blocks, lambda block: (labelled(block), block.kind)):
        run = list(group)
        for record in _records(run) if is_labelled and len(run) > 1 else ([one] for one in run):
            if len(record) == 1:
                yield record[0]
            else:
                yield Block(Kind.FIELDS, record[0].line, record[-1].end_line, children=record)


def _records(run: list[Block]) -> list[list[Block]]:
    """Cut a run of `Label: value` lines into records, or into single lines if it holds none."""
    labels = [label_of(block) for block in run]
    distinct = set(labels)
    records = [[run[0]]]
    if sum(bool(RECORD_FIELD.fullmatch(label)) for label in distinct) >= 2:
        seen = {labels[0]}
        for block, label in zip(run[1:], labels[1:], strict=True):
            if label in seen:
                records.append([])
                seen.clear()
            records[-1].append(block)
            seen.add(label)
        return records
    for above, block in pairwise(run):
        if block.line > above.end_line + 1:
            records.append([])
        records[-1].append(block)
    alike = len(distinct) < len(run) and len(records) > 1
    if alike and all(1 < len(record) == len(set(map(label_of, record))) for record in records):
        return records
    return [[block] for block in run]


def _with_lead_ins(blocks: list[Block]) -> Iterator[Block]:
    index = 0
    while index < len(blocks):
        block = blocks[index]
        index += 1
        below = blocks[index].kind if index < len(blocks) else None
        if block.kind is Kind.PROSE and below is Kind.PROSE and _BOLD_LABEL.fullmatch(block.text):
            block.kind = Kind.LEAD_IN
            while index < len(blocks) and _is_plain_prose(blocks[index : index + 2]):
                block.children.append(blocks[index])
                index += 1
            block.kind = block.kind if block.children else Kind.PROSE
        elif block.kind is Kind.PROSE and _leads_in(block, below):
            # A caption adds nothing to rows that carry their column names.
            if (
                below is Kind.ROW
                and not topic_of(block.text)
                and _SHORT_TITLE.fullmatch(block.text)
            ):
                block.kind = Kind.CAPTION
                yield block
                continue
            block.kind = Kind.LEAD_IN
            while index < len(blocks) and blocks[index].kind is below:
                block.children.append(blocks[index])
                index += 1
        yield block


def _is_plain_prose(pair: list[Block]) -> bool:
    """Whether the first of two blocks is a paragraph that introduces nothing itself."""
    block, below = pair[0], pair[1].kind if pair[1:] else None
    is_label = split_label(block.text)[0] and block.text.startswith("**")
    return block.kind is Kind.PROSE and not is_label and not _leads_in(block, below)


def _leads_in(block: Block, below: Kind | None) -> bool:
    if below not in (Kind.ITEM, Kind.ROW, Kind.CODE):
        return False
    if block.text.rstrip("* ").endswith((":", "：")):
        return True
    text = block.text
    names_a_topic = len(text) < 40 and topic_of(text) and not all(split_label(text))
    titled = _SHORT_TITLE.fullmatch(text) or names_a_topic
    return text == first_line(text) and bool(titled) and not residue(text)
