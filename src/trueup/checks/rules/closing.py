"""What a closeout must account for."""

from ..controls import Group, Rule
from ..examples import BRIEF, steps


def _closeout(lists: str = "", outcome: str = "As planned") -> str:
    fields = ", ".join(filter(None, (f'"plan_vs_outcome": "{outcome}"', lists)))
    return f"echo '{{{fields}}}' | trueup closeout --context $C"


def _rule(name: str, group: Group, **fields: str) -> Rule:
    fields = {"given": BRIEF, "trigger": "every closeout", **fields}
    return Rule(name=name, group=group, **fields)


_DONE = '"done": [{"address": "refunds", "text": "Refunds work", "source": "%s"}]'
_SURPRISE = '"surprises": [{"address": "ci", "text": "CI was slow", "kind": "%s"}]'

RULES = (
    _rule(
        "plan-vs-outcome",
        Group.CLOSEOUT,
        shows="needs plan_vs_outcome",
        symptom="The work drifted from the plan, and nobody said so.",
        why="A closeout says in one line what was planned and what came of it.",
        flags=_closeout(outcome=""),
        passes=_closeout(),
    ),
    _rule(
        "loose-ends",
        Group.CLOSEOUT,
        shows="Still in flight",
        symptom="Unfinished work was left hanging at the end of the day.",
        why="A closeout names the work that is still in flight.",
        evidence="the closeout's reply",
        given=steps("trueup remember work/refunds 'Add refunds'", BRIEF),
        flags=_closeout(),
        passes=_closeout(_DONE % "README.md"),
    ),
    _rule(
        "done-needs-evidence",
        Group.DELIVERY,
        shows="needs a source",
        symptom="An agent reported a task complete, and it was not.",
        why="A claim that work is done comes with what shows it.",
        flags=_closeout(_DONE % ""),
        passes=_closeout(_DONE % "README.md"),
    ),
    _rule(
        "evidence-exists",
        Group.DELIVERY,
        shows="which does not exist",
        symptom="An agent invented a commit or a file as its evidence.",
        why="A path or commit that is given as evidence is looked for.",
        flags=_closeout(_DONE % "src/refunds.py"),
        passes=_closeout(_DONE % "README.md"),
    ),
    _rule(
        "surprise-class",
        Group.DELIVERY,
        shows="needs a kind",
        symptom="An unexpected result was shrugged off, unclassified.",
        why="Each surprise has a class, which decides where it is kept.",
        flags=_closeout(_SURPRISE % ""),
        passes=_closeout(_SURPRISE % "one-off"),
    ),
)
