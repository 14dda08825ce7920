"""The questions of `init --interview`. Enter keeps what the project has now."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import click

from ..client_facts import CLIENTS, Client
from ..clients.install import choose_clients
from ..clients.rituals import words_of
from ..config import Config, Habits
from ..errors import BadInput
from .output import say

T = TypeVar("T")

# As in "Claude Code and Gemini CLI".
_PADDING = ("code", "cli", "github", "and")
_RITUALS = {
    "closeout": "end a session",
    "decision": "record a decision",
    "failure": "record a failure",
}


class Answers(NamedTuple):
    clients: list[Client]
    untracked: bool
    habits: Habits
    rituals: dict[str, list[str]]
    trust_period: bool


def interview(
    root: Path, clients: Sequence[Client], config: Config, *, may_hide: bool, has_store: bool
) -> Answers:
    """Solo or team is asked only where memory `may_hide` from git: before it is first set up."""
    now, yes_no = config.habits, {"yes": True, "no": False}
    chosen = _clients(root, clients)
    code = _choose("Is this a code project, with commits as evidence?", yes_no, now.code)
    sizes = {"small": 30, "medium": 70, "large": 150}
    rows = _choose("How big is it? That sets the length of INDEX.md.", sizes, now.index_rows)
    sharing = "Is memory for a team (committed to git), or solo (this clone only)?"
    untracked = may_hide and _choose(sharing, {"team": False, "solo": True}, False)
    use = "How heavy is the use? Heavier use brings up more facts with a prompt."
    facts = _choose(use, {"light": 1, "regular": 3, "heavy": 5}, now.facts_per_prompt)
    detail = "Should records be lean (the conclusion), or detailed (with reasons)?"
    detailed = _choose(detail, {"lean": False, "detailed": True}, now.records == "detailed")
    periods = {"never": 0, "daily": 1, "weekly": 7, "monthly": 30}
    days = _choose("How often should a brief ask for a check?", periods, now.check_every_days)
    words = words_of(config)
    phrases = {name: _phrases(purpose, words[name]) for name, purpose in _RITUALS.items()}
    approval = "For two weeks, should each new fact wait for your approval?"
    trust = has_store and _choose(approval, yes_no, False)
    habits = Habits(code, "detailed" if detailed else "lean", rows, facts, days)
    own = {name: said for name, said in phrases.items() if said != list(words[name])}
    return Answers(chosen, untracked, habits, own, trust)


def _clients(root: Path, found: Sequence[Client]) -> list[Client]:
    while True:
        names = _listed(
            f"Which of {', '.join(CLIENTS)} do you use?", [client.name for client in found]
        )
        try:
            words = " ".join(names).lower().split()
            return choose_clients(root, [word for word in words if word not in _PADDING])
        except BadInput as error:
            say(str(error), aside=True)


def _phrases(purpose: str, now: Sequence[str]) -> list[str]:
    said = _listed(f"What do you say to {purpose}? - for nothing.", now or ["-"])
    return [phrase for phrase in said if phrase != "-"]


def _choose(question: str, options: Mapping[str, T], now: T) -> T:
    current = next((name for name, value in options.items() if value == now), str(now))
    options = {**options, current: now}
    while True:
        asked = click.prompt(f"{question} ({'/'.join(options)})", current, err=True)
        if len(meant := [name for name in options if name.startswith(asked.strip().lower())]) == 1:
            return options[meant[0]]
        say(f"Answer one of: {', '.join(options)}.", aside=True)


def _listed(question: str, now: Sequence[str]) -> list[str]:
    answer = click.prompt(f"{question} (commas between)", ", ".join(now), err=True)
    parts = answer.replace("，", ",").replace("、", ",").split(",")
    return [phrase for part in parts if (phrase := part.strip().strip('"“”'))]
