"""Paths named in passing. Most that lead nowhere are no mistake, so an error needs evidence."""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...adopt.markdown.dates import DATE
from ...adopt.names import CJK
from .. import git
from ..controls import FileControl, Group, Hit, Level
from ..documents import Document
from ..references import Form, Reference, has_extension
from ..resolving import found_at, is_anchored, last_seen, missing, next_step
from ..roles import Role
from ..tree import Tree
from ..workspace import MAX_BYTES, Workspace
from .links import ILLUSTRATION

_PATH = re.compile(r"(?!-)[\w.+-][\w.@+()\[\]-]*(?:/[\w.@+()\[\]-]+)*/?")
_SENDS_READER = re.compile(
    r"(?:\b(?:see(?: also)?|read|refer to|consult|sources?|evidence|details"
    r"|(?:defined|documented|described|implemented|declared|explained|lives?) in"
    r"|(?:see|read|follow) the(?: [\w-]+){1,3} (?:in|at))"
    r"|参见|详见|参考|来源|出典|詳細は)[\s:：*_(]*$",
    re.I,
)
# In Japanese and Korean the verb comes after the path.
_THEN_SENDS_READER = re.compile(r"\S+?[`* ]*(?:を参照|を読|[을를] ?(?:참고|참조|읽))")
_SAYS_GONE = re.compile(
    r"\b(?:remov|delet|renam|replac|deprecat|retir|migrat|supersed|consolidat)\w+"
    r"|\b(?:moved|merged|dropped|split|was|were|old|legacy|former(?:ly)?|previous(?:ly)?|used to"
    r"|no longer|gone|missing|rm|mv)\b|~~|→|->|削除|廃止|移動|旧|删除|移除|废弃|삭제|제거"
    r"|\b(?:elimin|borrad|supprim|entfern|gelöscht|rimoss|удал)",
    re.I,
)
_FORBIDS = re.compile(
    r"\b(?:instead|no|not|never|avoid|bad|good|wrong)\b|n['’]t\b|❌|不要|禁止", re.I
)
# These leave a path in doubt even where the reader is sent to it.
_OPTIONAL = re.compile(
    r"\b(?:if|present|exists?|available|optional|(?:git-?)?ignored|untracked|uncommitted)\b", re.I
)
_ELSEWHERE_OR_A_PATTERN = re.compile(
    r"\b(?:repo(?:sitory)?|upstream|format|form|report as|cite|clickable|click"
    r"|(?:each|every|that|their) (?:package|project|app|service|module|skill))\b",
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
_OTHER_LANGUAGE = re.compile(rf"[\uac00-\ud7af]|[^\W\x00-\x7f{CJK}]")
_NEAR = 24  # characters: the few words that govern a path
_EXAMPLES = re.compile(r"example|template|naming|convention|例", re.I)


def _is_cited_path(document: Document, mention: Reference) -> bool:
    if mention.form in (Form.COMMAND, Form.ARGUMENT):
        return True
    if mention.form is not Form.CITATION or (mention.leads_row and document.is_index):
        return False
    shaped = "/" in mention.target or has_extension(mention.target)
    return shaped and bool(_PATH.fullmatch(mention.target))


class _Words(NamedTuple):
    """Of a path's sentence. Paths are not words."""

    before: str
    all: str
    sends_reader: bool


def _words(document: Document, mention: Reference) -> _Words:
    line = document.prose[mention.line - 1] or document.lines[mention.line - 1]
    before, after = line[: mention.column][-300:], line[mention.column :][:300]
    if mention.line > 1 and not re.match(r"\s*(?:[-*+|#]|\d+[.)])", line):
        before = f"{document.prose[mention.line - 2][-300:]} {before}"
    before = re.split(r"(?<!e\.g)(?<!i\.e)\. |。", before)[-1]
    after = re.split(r"\. |。", after)[0]
    sent = mention.cited_line or _SENDS_READER.search(before) or _THEN_SENDS_READER.match(after)
    return _Words(before, re.sub(r"`[^`]*`|[!-~]+/[!-~]*", " ", before + after), bool(sent))


def _is_history_or_plan(document: Document, mention: Reference) -> bool:
    if document.role is Role.ENTRY:
        return False
    if document.role is Role.LONG_TERM and "decision" in document.path.lower():
        return True
    return any(
        entry.namespace != "facts" and entry.line <= mention.line <= entry.end_line
        for entry in document.entries
    )


def _outlived(mention: Reference, words: _Words) -> Level:
    """The line was there when the file was, so it does not tell of the removal, in any language."""
    near = words.before[-_NEAR:]
    doubts = ILLUSTRATION, _SAYS_GONE, _FORBIDS, _MAY_NOT_EXIST
    in_doubt = not words.sends_reader and any(doubt.search(near) for doubt in doubts)
    # A bare name may well mean another file of that name.
    is_exact = "/" in mention.path or words.sends_reader
    in_doubt = in_doubt or bool(_MADE_BY_A_RUN.search(mention.path))
    return Level.ERROR if is_exact and not (in_doubt or _OPTIONAL.search(words.all)) else Level.NOTE


def _by_wording(tree: Tree, document: Document, mention: Reference, words: _Words) -> Level | None:
    heading, sent = document.heading_above(mention.line), words.sends_reader
    illustrates = ILLUSTRATION.search(words.before) and not mention.cited_line
    is_output = _MADE_BY_A_RUN.search(mention.path)
    if illustrates or is_output or _SAYS_GONE.search(f"{words.all} {heading}"):
        return None
    hedged = _MAY_NOT_EXIST.search(words.all) or _FORBIDS.search(words.all)
    if _OPTIONAL.search(words.all) or _ELSEWHERE_OR_A_PATTERN.search(words.all):
        return None
    if mention.form is Form.ARGUMENT or (not sent and (hedged or _EXAMPLES.search(heading))):
        return None
    if last_seen(tree, document, mention):
        is_plain = "/" in mention.path and not _OTHER_LANGUAGE.search(words.all)
        return Level.ERROR if sent or is_plain else Level.NOTE
    is_file = has_extension(mention.path)
    if not (is_file or mention.target.endswith("/")):
        return None
    if is_anchored(tree, document, mention):
        return Level.ERROR if sent and is_file else Level.NOTE
    return Level.NOTE if sent and ("/" in mention.path or mention.path.endswith(".md")) else None


def _judged(tree: Tree, document: Document, mention: Reference, earlier: str) -> Level | None:
    """`earlier` is the document as it was when the file was last seen."""
    words = _words(document, mention)
    outlived = document.lines[mention.line - 1].strip() in earlier
    if not (outlived and "/" in mention.path) and _has_other_form(tree, mention):
        return None
    level = _outlived(mention, words) if outlived else _by_wording(tree, document, mention, words)
    if level and _is_history_or_plan(document, mention):
        return Level.NOTE if words.sends_reader else None
    return Level.NOTE if level and DATE.search(document.heading_above(mention.line)) else level


def _has_other_form(tree: Tree, mention: Reference) -> bool:
    """A path may be shortened, and TypeScript imports `a.ts` as `a.js`."""
    stem, extension = posixpath.splitext(mention.path)
    endings = (".js", ".ts", ".tsx") if extension == ".js" else (extension,)
    return any(tree.has_ending(stem + ending) for ending in endings)


def _dead_paths(workspace: Workspace) -> Iterator[Hit]:
    tree = workspace.tree
    cited = [
        (document, mention)
        for document in workspace.pages()
        if document.role not in (Role.LOG, Role.PLAN)
        for mention in document.references
        if _is_cited_path(document, mention)
    ]
    absent = [(*each, last_seen(tree, *each) or "") for each in missing(tree, cited)]
    earlier = git.texts(tree.root, {(seen, page.path) for page, _, seen in absent if seen})
    for document, mention, seen in absent:
        if level := _judged(tree, document, mention, earlier.get((seen, document.path), "")):
            state = "has been deleted or moved" if seen else "does not exist"
            advice = next_step(tree, mention, "Correct the path or remove the mention.")
            yield Hit(level, document.path, mention.line, f"{mention.target} {state}.", advice)
    yield from filter(None, (_past_the_end(workspace, *each) for each in cited))


def _past_the_end(workspace: Workspace, document: Document, mention: Reference) -> Hit | None:
    path = found_at(workspace.tree, document, mention) if mention.cited_line else None
    if not path or workspace.real_path(path) not in workspace.tree.files:
        return None
    file = workspace.root / path
    if not (file.is_file() and os.access(file, os.R_OK) and 0 < file.stat().st_size <= MAX_BYTES):
        return None
    lines = len(file.read_bytes().splitlines())
    if mention.cited_line <= lines or _is_history_or_plan(document, mention):
        return None
    problem = f"{mention.target} ends at line {lines:,}, before line {mention.cited_line:,}."
    return Hit(Level.NOTE, document.path, mention.line, problem, "Cite where it is now.")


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
