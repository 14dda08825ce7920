"""Paths named in passing. Most that lead nowhere are no mistake, so an error needs evidence."""

import posixpath
import re
from collections.abc import Iterator

from ...adopt.markdown.dates import DATE
from ..controls import FileControl, Group, Hit, Level
from ..documents import Document
from ..references import Form, Reference, has_extension
from ..resolving import is_anchored, missing, next_step, readings
from ..roles import Role
from ..tree import Tree
from ..workspace import Workspace
from .links import ILLUSTRATION

_PATH = re.compile(r"(?!-)[\w.+-][\w.@+()\[\]-]*(?:/[\w.@+()\[\]-]+)*/?")
_SENDS_READER = re.compile(
    r"(?:\b(?:see(?: also)?|read|refer to|consult|sources?|evidence|details"
    r"|(?:defined|documented|described|implemented|declared|explained|lives?) in)"
    r"|参见|详见|参考|来源|出典|詳細は)[\s:：*_(]*$",
    re.I,
)
_SAYS_GONE = re.compile(
    r"\b(?:remov|delet|renam|replac|deprecat|retir|migrat|supersed|consolidat)\w+"
    r"|\b(?:moved|merged|dropped|split|was|were|old|legacy|former(?:ly)?|previous(?:ly)?|used to"
    r"|no longer|gone|missing)\b|~~|→|->|削除|廃止|移動|旧|删除|移除|废弃",
    re.I,
)
_FORBIDS = re.compile(
    r"\b(?:instead|no|not|never|avoid|bad|good|wrong)\b|n['’]t\b|❌|不要|禁止", re.I
)
# These leave a path in doubt even where the reader is sent to it.
_ELSEWHERE_OR_A_PATTERN = re.compile(
    r"\b(?:if|repo(?:sitory)?|upstream|present|exists?|available|optional|(?:git-?)?ignored"
    r"|untracked|uncommitted|(?:each|every|that|their) (?:package|project|app|service|module|skill)"
    r"|format|form|report as|cite|clickable|click)\b",
    re.I,
)
_MAY_NOT_EXIST = re.compile(
    r"\b(?:creat|generat|writ|sav|output|produc|propos|plan|scaffold|emit|cop[iy])\w*"
    r"|\b(?:add|new|will|would|should|could|optionally|todo|future|default|temp\w*|put"
    r"|place|stored?|go(?:es)? (?:in|to)|naming|named|branch)\b|\[ \]"
    r"|作成|生成|追加|出力|予定|創建|创建|新建|新增|输出|计划",
    re.I,
)
_MADE_BY_A_RUN = re.compile(
    r"(?:^|/)(?:dist|build|out|target|bin|obj|coverage|node_modules|\.?venv|\.?te?mp|\.?cache|logs?"
    r"|\.?artifacts|\.?generated|\.git|\.next|\.trueup)(?:/|$)"
    r"|\.(?:log|db|sqlite3?|zip|lock|pid|env)$|\.local\b|(?:^|/)\.env|\d{4}-?\d\d-?\d\d"
)
_EXAMPLES = re.compile(r"example|template|naming|convention|例", re.I)


def _is_cited_path(document: Document, mention: Reference) -> bool:
    if mention.form is not Form.CITATION or (mention.leads_row and document.is_index):
        return False
    shaped = "/" in mention.target or has_extension(mention.target)
    return (
        shaped and bool(_PATH.fullmatch(mention.target)) and not _MADE_BY_A_RUN.search(mention.path)
    )


def _sentence(document: Document, mention: Reference) -> tuple[str, str]:
    """The words before a path in its sentence, and the whole sentence. Paths are not words."""
    line = document.prose[mention.line - 1]
    before, after = line[: mention.column][-300:], line[mention.column :][:300]
    if mention.line > 1 and not re.match(r"\s*(?:[-*+|#]|\d+[.)])", line):
        before = f"{document.prose[mention.line - 2][-300:]} {before}"
    before = re.split(r"(?<!e\.g)(?<!i\.e)\. |。", before)[-1]
    after = re.split(r"\. |。", after)[0]
    return before, re.sub(r"`[^`]*`|\S+/\S*", " ", before + after)


def _is_history_or_plan(document: Document, mention: Reference) -> bool:
    if document.role is Role.ENTRY:
        return False
    if document.role is Role.LONG_TERM and "decision" in document.path.lower():
        return True
    return any(
        entry.namespace != "facts" and entry.line <= mention.line <= entry.end_line
        for entry in document.entries
    )


def _judged(tree: Tree, document: Document, mention: Reference) -> tuple[Level, str] | None:
    before, sentence = _sentence(document, mention)
    heading = document.heading_above(mention.line)
    illustrates = ILLUSTRATION.search(before) and not mention.has_line_number
    if illustrates or _SAYS_GONE.search(f"{sentence} {heading}"):
        return None
    sent = mention.has_line_number or _SENDS_READER.search(before)
    hedged = _MAY_NOT_EXIST.search(sentence) or _FORBIDS.search(sentence)
    if _ELSEWHERE_OR_A_PATTERN.search(sentence) or (
        not sent and (hedged or _EXAMPLES.search(heading))
    ):
        return None
    is_file = has_extension(mention.path)
    if not tree.once_tracked.isdisjoint(readings(tree, document, mention)):
        # A bare name may well mean another file of that name.
        level = Level.ERROR if "/" in mention.path or sent else Level.NOTE
        verdict = level, "has been deleted or moved"
    elif is_anchored(tree, document, mention) and (is_file or mention.target.endswith("/")):
        verdict = Level.ERROR if sent and is_file else Level.NOTE, "does not exist"
    elif sent and "/" in mention.path and (is_file or mention.target.endswith("/")):
        verdict = Level.NOTE, "does not exist"
    else:
        return None
    if _is_history_or_plan(document, mention):
        return (Level.NOTE, verdict[1]) if sent else None
    return (Level.NOTE, verdict[1]) if DATE.search(heading) else verdict


def _has_other_form(tree: Tree, mention: Reference) -> bool:
    """A path may be shortened, and TypeScript imports `a.ts` as `a.js`."""
    stem, extension = posixpath.splitext(mention.path)
    endings = (".js", ".ts", ".tsx") if extension == ".js" else (extension,)
    return any(tree.has_ending(stem + ending) for ending in endings)


def _dead_paths(workspace: Workspace) -> Iterator[Hit]:
    tree = workspace.tree
    cited = (
        (document, mention)
        for document in workspace.pages()
        if document.role not in (Role.LOG, Role.PLAN)
        for mention in document.references
        if _is_cited_path(document, mention)
    )
    for document, mention in missing(tree, cited):
        if not _has_other_form(tree, mention) and (verdict := _judged(tree, document, mention)):
            level, state = verdict
            advice = next_step(tree, mention, "Correct the path or remove the mention.")
            yield Hit(level, document.path, mention.line, f"{mention.target} {state}.", advice)


DEAD_PATH = FileControl(
    name="dead-path",
    group=Group.CHANGE_CONDUCTION,
    symptom="The agent looked for a source file that was renamed or deleted.",
    why="A statement that cites a missing file cannot be checked, and is often out of date too.",
    owner="whoever moved the file",
    evidence="the path, the words around it, and git's record of deleted files",
    flags={"AGENTS.md": "For the retry rules, see `src/retry.py`.\n", "src/app.py": ""},
    passes={"AGENTS.md": "We removed `src/retry.py`; see `src/app.py`.\n", "src/app.py": ""},
    scan=_dead_paths,
)
