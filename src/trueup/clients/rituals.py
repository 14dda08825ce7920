"""Ritual words: phrases that ask for a memory ritual when they are said on their own.

"OK, wrap up for today" is one; "wrap up the call in a try block" is a task. A phrase in any
language counts as a clause by itself. Words of courtesy around it are known for the larger ones.
"""

import re
from collections.abc import Mapping, Sequence

from ..config import Config
from ..kernel.words import normalize

Words = Mapping[str, Sequence[str]]

DEFAULT_WORDS: Words = {
    "closeout": ("wrap up", "wrap it up"),
    "decision": ("note this",),
    "failure": ("that's wrong", "that is wrong"),
}
# What each ritual asks of the agent.
RITUALS = {
    "closeout": "finish whatever else was asked, then call `closeout`",
    "decision": "`remember` what was just decided, and why, as `decisions/project/<key>`",
    "failure": "`remember` what went wrong and what is right, as `facts/failures/<key>`",
}

_COURTESY = (
    "ok okay alright all right great good cool nice perfect yes yeah yep no nope hmm hey well so "
    "wait actually also just now please pls thanks thank you lets let us we i think guess can "
    "could shall should time to its go ahead for the today tonight day night here session down "
    "again too "
    "por favor vale bueno bien gracias ya ahora hoy vamos a obrigado obrigada agora hoje "
    "bitte danke gut jetzt dann für heute lass uns nein "
    "sil te vous plaît plait merci bon maintenant pour aujourdhui non "
    "per favore grazie ora adesso oggi "
    "пожалуйста спасибо давай давайте ладно хорошо всё все на сегодня нет"
)
_COURTESY_WORDS = frozenset(_COURTESY.split())
_UNSPACED_COURTESY = (
    "好的|好了|我们|我們|今天|现在|現在|谢谢|謝謝|可以|一下|[请請吧啦了那先就]|"
    "してください|ください|しましょう|しよう|お願いします|お願い|そろそろ|今日は|じゃあ|では|して|"
    "です|[よね]|해 ?주세요|해 ?줘|합시다|하자|이제|오늘은"
)
# "Commit and wrap up" asks for two things, of which the ritual is one.
_JOINER = r"\b(?:and|then|but|y|luego|und|dann|et|puis|e|poi|и|потом)\b|然后|然後"
# A decision or a correction is often followed at once by its content.
_CONTENT_OPENERS = frozenset(
    ("because", "since", "we", "i", "it", "its", "you", "the", "for", "use", "decision")
)
_QUOTED = (
    r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|^[ \t]*(?:>|[-*+#]+ |//)[^\n]*"
    r'|`[^`\n]*`|"[^"\n]*"|“[^“”\n]*”|«[^«»\n]*»|「[^「」\n]*」|(?<!\w)\'[^\'\n]*\'(?!\w)'
)
_SENTENCE_END = r"[.!?;](?!\w)|[!?;。¡¿؟।]"
_CLAUSE_END = r"[,:、،—–]"
_EDGE = 5_000  # characters; a person's own words come before or after a long paste
_NEARBY = 200  # characters; a longer stretch is never mere courtesy


def words_of(config: Config) -> Words:
    return {**DEFAULT_WORDS, **{str(ritual): own for ritual, own in config.rituals.items()}}


def ritual_in(prompt: str, words: Words = DEFAULT_WORDS) -> str | None:
    """The ritual that the prompt asks for, as its key in `words`."""
    phrases = [
        (ritual, plain)
        for ritual, spellings in words.items()
        for phrase in spellings
        if (plain := _plain(phrase).rstrip(".!?。").strip())
    ]
    whole = _plain(prompt)
    phrases = [(ritual, phrase) for ritual, phrase in phrases if phrase in whole]
    if not phrases:
        return None
    said = re.sub(_QUOTED, " quoted ", prompt)
    if len(said) > 2 * _EDGE:
        said = f"{said[:_EDGE]} pasted {said[-_EDGE:]}"
    for line in map(_plain, said.splitlines()):
        for ritual, phrase in phrases:
            for match in re.finditer(re.escape(phrase), line):
                before = line[max(0, match.start() - _NEARBY) : match.start()]
                after = line[match.end() : match.end() + _NEARBY]
                if _stands_alone(before, phrase, after, takes_content=ritual != "closeout"):
                    return ritual
    return None


def _plain(text: str) -> str:
    return normalize(text).replace("'", "").replace(" - ", " — ").replace("-", " ")


def _stands_alone(before: str, phrase: str, after: str, *, takes_content: bool) -> bool:
    if _one_word(before[-1:], phrase[0]) or _one_word(phrase[-1], after[:1]):
        return False
    before = re.split(_SENTENCE_END, before)[-1]
    after = re.split(_SENTENCE_END, after)[0]
    lead = re.split(f"{_CLAUSE_END}|{_JOINER}", before)[-1]
    trail = re.split(f"{_CLAUSE_END}|{_JOINER}", after)[0]
    if not _is_courtesy(lead) or ":" in before:
        return False
    opens_sentence = _is_courtesy(before)
    if takes_content and opens_sentence and _CONTENT_OPENERS.intersection(trail.split()[:1]):
        return True
    # A bare phrase in the middle of a sentence is an item in a list: "save, wrap up, cancel".
    listed = not (opens_sentence or lead.strip() or _is_courtesy(after) or after.startswith(":"))
    return _is_courtesy(trail) and not listed


def _one_word(left: str, right: str) -> bool:
    """Whether two neighbouring characters belong to one word of a script that uses spaces."""
    return all(char.isalnum() and char < "\u0e00" for char in (left, right))


def _is_courtesy(text: str) -> bool:
    text = re.sub(_UNSPACED_COURTESY, " ", text)
    return not re.search(r"[=(){}\[\]<>|_]", text) and _COURTESY_WORDS.issuperset(
        re.findall(r"\w+", text)
    )
