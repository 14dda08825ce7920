"""The marked block that tells an agent, in its entry file, how to use memory."""

import hashlib
import re

from ..client_facts import PROTOCOL_END as END
from ..client_facts import PROTOCOL_START as START
from ..config import Habits
from .rituals import RITUALS, Words

USUAL_HABITS = Habits()

_PROTOCOL = """\
## Project memory

This project keeps its memory in trueup. Use its MCP tools or the `trueup` command; if you have
neither, skip this section.

- Start with `brief`, unless this session was given one. Pass its `context` to every later call.
- Memory outranks your recollection, which outranks inference. `recall` before you guess.
- `remember` a lasting fact with its source ({evidence}). {detail}
- Never edit generated blocks or `.trueup/journal/`.
- Give a sub-agent its own context, from `delegate`.
- End with `closeout`."""
_DETAIL = {
    "lean": "Keep to the conclusion.",
    "detailed": "Give the reasons too, and what was ruled out.",
}
_SEAL = "<!-- Written by `trueup init`; keep your own text outside this block. Seal: {} -->"


def render(words: Words, habits: Habits = USUAL_HABITS) -> str:
    evidence = "a path, commit or URL" if habits.code else "a document, URL or person"
    lines = [_PROTOCOL.format(evidence=evidence, detail=_DETAIL[habits.records])]
    for ritual, request in RITUALS.items():
        if phrases := [_quoted(phrase) for phrase in words.get(ritual, ()) if phrase.strip()]:
            lines.append(f"- When the user says {' or '.join(phrases)} by itself, {request}.")
    body = "\n".join(lines)
    return f"{START}\n{_SEAL.format(_digest(body))}\n\n{body}\n\n{END}"


def find(text: str) -> tuple[int, int] | None:
    """Where the block is. Markers count only on lines of their own, outside code fences."""
    fence_or_marker = rf"(?ms)^(```|~~~).*?^\1|^({START}|{END})(?=[ \t]*\r?$)"
    markers = [match for match in re.finditer(fence_or_marker, text) if match[2]]
    if not markers:
        return None
    if [marker[2] for marker in markers] != [START, END]:
        raise ValueError(f"it needs one {START} followed by one {END}")
    return markers[0].start(), markers[1].end()


def is_untouched(block: str) -> bool:
    """Whether the block is as some release wrote it, give or take a formatter's white space."""
    before_seal, after_seal = map(re.escape, _SEAL.split("{}"))
    sealed = re.fullmatch(rf"(?s){START}\s*{before_seal}(\w+){after_seal}(.*){END}", block)
    return sealed is not None and sealed[1] == _digest(sealed[2])


def _digest(body: str) -> str:
    return hashlib.sha256("".join(body.split()).encode()).hexdigest()[:8]


def _quoted(phrase: str) -> str:
    return '"' + " ".join(phrase.split()).replace("<", "&lt;") + '"'
