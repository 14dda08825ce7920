"""What headings, file names and marks mean, in English, Chinese and Japanese."""

import re
from enum import Enum, auto
from functools import lru_cache

from ..items import OURS
from .dates import without_dates
from .phrases import CHECKBOX, bare, first_line, split_label, without_asides


class Topic(Enum):
    """What a section or a file holds."""

    OPEN = auto()
    STATUS = auto()
    DONE = auto()
    HISTORY = auto()
    DECISIONS = auto()
    REFERENCE = auto()
    RULES = auto()
    LEGEND = auto()


WORK = frozenset({Topic.OPEN, Topic.STATUS, Topic.DONE, Topic.HISTORY})


def _any(pattern: str) -> re.Pattern[str]:
    """Whole words in Latin script, and any run of characters in the others."""
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.I)


# The first match wins. Each topic has phrases that count anywhere in a name, and everyday words
# that count only as the whole name: "Status" is a status, "HTTP status codes" is not.
_TOPICS = [
    (topic, _any(phrases), _any(words))
    for topic, phrases, words in (
        (Topic.LEGEND, r"legend$|凡例|图例", r"status key|(?:entry )?template"),
        (
            Topic.REFERENCE,
            r"definition of done|(?:acceptance|success|completion|exit) criteria|out of scope"
            r"|non-goals|not (?:building|doing|pursuing)|lessons|learnings|quick reference"
            r"|^(?:pinned|key|standing|known|lasting) facts$"
            r"|完了条件|完成标准|成功标准|教訓|教训",
            r"references?|links|notes|patterns|conventions|architecture|rules|commands|risks"
            r"|facts|pinned",
        ),
        (
            Topic.OPEN,
            r"not (?:yet )?(?:done|started|completed?|implemented|fixed)|unresolved|unfinished"
            r"|未完了|未完成|未着手|未解決|未解决|未対応|未実装|待完成|待解决",
            r"incomplete",
        ),
        (
            Topic.HISTORY,
            r"change ?log|log ?book|(?:update|revision|change|version|session|work|progress|dev)"
            r" ?(?:history|logs?)|(?:更新|変更|改善|作業)履歴|作業ログ"
            r"|(?:更新|变更|工作|开发)(?:日志|记录|历史)",
            r"history|log|journal|diary|updates|sessions?|履歴|历史|日志",
        ),
        (
            Topic.DONE,
            r"recent(?:ly)? (?:changes|touched|work|updates|progress|activity|done|fixes|fixed)"
            r"|^(?:recently )?(?:completed|resolved|finished|shipped)|(?:completed|resolved|done)$"
            r"|(?:old|past|fixed|archived) (?:errors?|bugs?|issues|failures|incidents)"
            r"(?: list| log)?$"
            r"|migration pointers|moved (?:elsewhere|out|sections|items)$"
            r"|accomplishments|achievements|what works|what's working"
            r"|完了(?:済み?|した.*|タスク|項目)?$|(?:解決|対応|実装)済|最近の(?:変更|更新|作業)"
            r"|已完成|已解决|已修复|已实现|最近的?(?:变更|更改|更新|变化)",
            r"(?:done|fixed|closed|verified|archived?|skipped|cancell?ed|dropped)"
            r"(?: (?:tasks|items|issues|bugs|work|today|this \w+))?|complete|implemented"
            r"|moved|migrated|完成",
        ),
        (
            Topic.DECISIONS,
            r"(?<!open )(?<!pending )(?:decisions|decision (?:log|records?))|adrs?"
            r"|決定|意思決定|决策|决定",
            r"decision|decided",
        ),
        (
            Topic.STATUS,
            r"(?:current|project|overall) (?:status|state)$|where (?:we are|things stand)"
            r"|active context|現在の(?:ステータス|状況|状態)|当前(?:状态|进度)|项目状态",
            r"status|progress|now|current|handoff|ステータス|現状|進捗(?:状況)?|状态|现状|进度|进展",
        ),
        (
            Topic.OPEN,
            r"in[ -](?:progress|flight)|to-?dos?|to do$|backlog|blockers|next (?:steps?|actions?|up"
            r"|session|tasks?|milestones?|sprint)|up next|what's (?:next|left)"
            r"|left to|to verify|working on"
            r"|action items|^(?:blocked|waiting) (?:on|for|by)$|parking lot"
            r"|(?:current|active|immediate) (?:work|focus|goals?|tasks?|sprint|issues|priorities)"
            r"|(?:known|open|outstanding) (?:issues?|questions?|bugs?|problems|tasks|items"
            r"|decisions)"
            r"|(?:remaining|pending|upcoming|planned|future) (?:work|tasks|items|features"
            r"|improvements|enhancements|decisions)|follow-?ups|tech(?:nical)? debt"
            r"|進行中|作業中|対応中|次の(?:ステップ|一手|作業|タスク|アクション)|既知の|今後の|残(?:課題|タスク|作業)"
            r"|現在の(?:作業|フォーカス|タスク|焦点|課題)|やること"
            r"|进行中|待办|待处理|下一步|后续(?:计划|工作)|已知问题|开放问题|当前(?:工作|任务|焦点|重点|目标|问题)",
            r"next|doing|wip|focus|tasks?|issues|bugs|questions|blocked|pending|planned|upcoming"
            r"|remaining|later|someday|fixme|open|active|waiting|roadmap|this week|today"
            r"|タスク|保留|任务|计划",
        ),
    )
]
_NAME_PARTS = re.compile(r"\s*(?:[/&:：,(（)）—–]|\s-\s|\band\b)\s*")
_RULE_FILES = re.compile(
    r"(?:claude|agents?|gemini|contributing|.*rules|.*instructions)(?: local)?"
)


@lru_cache(maxsize=1024)
def topic_of(name: str) -> Topic | None:
    plain = bare(without_dates(name))
    parts = [part for part in _NAME_PARTS.split(plain) if part]
    for topic, phrases, words in _TOPICS:
        if any(phrases.search(part) or words.fullmatch(part) for part in parts):
            return topic
    return None


def topic_of_file(name: str) -> Topic | None:
    return Topic.RULES if _RULE_FILES.fullmatch(name) else topic_of(name)


# The labels and sub-headings that are parts of one record, not subjects of their own.
DATE_FIELD = _any(r"date|when|timestamp|decided|created|added|updated|日付|日時|日期|时间")
STATUS_FIELD = _any(r"status|state|done\??|ステータス|状態|状況|状态")
RECORD_FIELD = _any(
    r"date|decision|why|rationale|reason|context|consequences|options considered|alternatives"
    r"|context and problem statement|considered options|decision (?:outcome|drivers)"
    r"|implementation details|implications|impact|bug|problem|symptom|(?:root )?cause|fix|solution"
    r"|lesson|how to apply|日付|決定|理由|原因|対策|内容|教訓|日期|决策|决定|问题|解决方案|影响"
)
SUBJECT_FIELD = _any(r"id|title|decision|task|bug|problem|symptom|決定|内容|决策|决定|问题")
# Headings that say no more of a task than its status does.
STATUS_HEADING = _any(
    r"in[ -](?:progress|flight)|to[ -]?dos?|doing|wip|now|recently touched"
    r"|(?:done|completed|finished|open|active|current)(?: (?:tasks|work|items))?|tasks"
    r"|未?完了|進行中|作業中|タスク|已完成|未完成|进行中|待办|任务"
)
# And those that say no more of a fact or a decision than its namespace does.
FACTS_HEADING = _any(r"(?:key |project )?facts|事実|事实")
DECISIONS_HEADING = _any(r"(?:key |recent )?decisions|decision log|決定事項|决策|决定")
# The headers of a table that is only a list of labels and their values.
LABEL_COLUMN = _any(r"item|key|name|field|property|attribute|setting|what|項目|项目|名称")
VALUE_COLUMN = _any(r"value|details?|description|値|内容|説明|值|说明")
FILLER_LABEL = _any(
    r"notes?|todo|fixme|done|completed?|fixed|resolved|added|updated|decision|decided|wip|blocked"
    r"|important|warning|in progress|next|完了|完成|注意"
)

_FINISHED = r"done|completed?|finished|fixed|resolved|closed|shipped|merged|deployed|implemented"
_OPEN_VALUE = _any(
    r"not|no|open|to ?do|pending|partial(?:ly)?|blocked|in[ _-](?:progress|review|flight)|wip|doing"
    r"|next|later|queued|planned|waiting|on hold|fail(?:ed)?|ongoing"
    r"|未.*|待.*|進行中|进行中|対応中|保留"
)
_DONE_VALUE = _any(rf"{_FINISHED}|yes|cancell?ed|dropped|skipped|won't ?fix|完了|完成|済み?|已.*")
_STATUS_NOTE = re.compile(r"(?:\bstatus|状态|ステータス)\**\s*[:：=]\s*([^;；)）]{1,30})", re.I)
_NESTED_ITEM = re.compile(r"\n *(?:-|\d+[.)]) +(.*)")
_OPEN_SIGN = re.compile("[🔄⏳🚧⬜☐🔲⏸]")
_DONE_SIGN = re.compile("[✅✔✓☑]")
TASK_SIGN = re.compile(f"{_OPEN_SIGN.pattern}|{_DONE_SIGN.pattern}|[🐛🐞]")
_OPENS_FINISHED = re.compile(
    rf"(?:{_FINISHED}|完了|已?完成) ?[:：]|[\[(](?:{_FINISHED})[\])]"
    r"|(?:done|completed|finished|implemented|resolved|shipped) |已(?:完成|修复|解决)"
    r"|.{0,80}\b(?<!be )(?:moved|migrated) to \[?[^\s\]]+\.md\b"
)
ENDS_FINISHED = re.compile(rf"(?:(?<![a-z])(?:{_FINISHED})|完了|已完成|済み)$", re.I)
_STILL_TO_HAPPEN = _any(
    r"not|n't|never|be|get|gets|until|when|once|if|after|before|ensure|verify|confirm|check|make"
    r"|mark|as|almost|nearly|partially|half|mostly|being|\d\d?%|未.*|部分.*"
)


def checkbox(text: str) -> Topic | None:
    box = CHECKBOX.match(text)
    if not box:
        return None
    return Topic.DONE if box[1] in ("x", "X", "✓", "✔", "-") else Topic.OPEN


def checkboxes(item: str) -> Topic | None:
    """An item is open while its own box or any nested under it is."""
    if "]" not in item:
        return None
    nested = [] if "```" in item else _NESTED_ITEM.findall(item)
    boxes = {checkbox(text) for text in (item, *nested)}
    return next((topic for topic in (Topic.OPEN, Topic.DONE) if topic in boxes), None)


def status_value(value: str) -> Topic | None:
    """What a status field or column says. Its first words decide."""
    if boxed := checkbox(value):
        return boxed
    if _DONE_SIGN.match(value):
        return Topic.DONE
    opening = re.split(r"[;,(（—]", bare(value))[0][:24]
    if _OPEN_SIGN.search(value) or _OPEN_VALUE.search(opening):
        return Topic.OPEN
    return Topic.DONE if _DONE_VALUE.search(opening) else None


def status_in(text: str) -> Topic | None:
    """What a line about work says of itself, by note, sign or wording."""
    line = first_line(text)
    if (note := _STATUS_NOTE.search(line)) and (noted := status_value(note[1])):
        return noted
    if _OPEN_SIGN.search(line):
        return Topic.OPEN
    if _DONE_SIGN.search(line) or line.startswith("~~"):
        return Topic.DONE
    plain = bare(line)
    if _OPENS_FINISHED.match(plain) or plain.endswith(
        ("(done)", "(fixed)", "(resolved)", "（完了）")
    ):
        return Topic.DONE
    for claim in (bare(split_label(line)[0]), plain):
        claim = without_asides(claim).strip()
        if ENDS_FINISHED.search(claim[-12:]) and not _STILL_TO_HAPPEN.search(claim):
            return Topic.DONE
    return None


_RESIDUE = {
    OURS: re.compile(r"trueup sync keeps the paths current\. .*: it stays"),
    "template text": re.compile(
        r"\W*yyyy-mm-dd(?: hh:mm(?::ss)?)?(?: ?[^\w ].*)?"
        r"|(?:initiali[sz]ed|created) (?:the )?memory bank(?: \(.*\))?"
        r"|(?:feature|tech|item|task|goal|pattern) \d|.{0,20}description of the \w+ and its.*"
        r"|(?:describe|define|provide a high-level) [\w -]*(?:the|this) (?:project|product)"
        r"|describe who will use this|\((?:bullets|fill|add|empty|none)[^)]*\)|\[[^\]\d]*\]"
        r"|<[^>:]*>|[\W_]*|template|tbd|todo"
    ),
    "says there is nothing": re.compile(
        r"(?:none|nothing|n/a)(?: yet| currently| so far| at \w+ \w+| known)?(?: ?\(.*\))?"
        r"|(?:特に)?(?:なし|無し|暂无|无)(?:（.*）)?"
    ),
    "a link's target": re.compile(r"\[[^\]^]+\]: <?(?:https?:|[./#])\S*(?: \".*\")?"),
    "describes the file": re.compile(
        r"this (?:file|document) (?:provides (?:guidance|instructions) (?:to|for) (?:claude|ai)"
        r"|(?:tracks|records|documents|contains) (?:the )?(?:project's (?:current status|progress)"
        r"|architectural (?:and implementation )?decisions|recurring patterns))(?:(?!\. ).)*"
        r"|this file provides a high-level overview of the project and the expected product .*"
        r"|it is optional, but recommended to be updated as the project evolves"
    ),
    "dates the file, not an entry": re.compile(
        r"_?(?:last[ -]updated?|last modified|updated|最終更新日?|最后更新|更新日期?)"
        r"[:： ].{0,16}(?:\d{4}|\d/\d\d?/\d).{0,24}"
    ),
}


def residue(text: str) -> str:
    """Why a text is no memory, or nothing if it is one."""
    line, _, more = text.partition("\n")
    plain = bare(line)
    for reason, pattern in _RESIDUE.items():
        if pattern.fullmatch(plain) and (
            not more or (reason == "describes the file" and all(map(residue, more.split("\n"))))
        ):
            return reason
    if text.endswith((":", "：", ":**")) and all(
        split_label(part.lstrip("- "))[0] and not split_label(part.lstrip("- "))[1]
        for part in text.split("\n")
    ):
        return "a label with no value"
    return ""
