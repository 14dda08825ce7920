"""What must hold before a handwritten file becomes a view."""

from ..controls import Group, Rule
from ..examples import steps

_PROMOTE = "person: trueup shadow promote notes.md"
_NEW_ROW = "echo '- Mail goes out at night' >> notes.md"


def _rule(code: str, group: Group, *, symptom: str, why: str, edit: str) -> Rule:
    return Rule(
        name=code,
        code=code,
        group=group,
        symptom=symptom,
        why=why,
        trigger="every promotion",
        given=steps("echo '- Orders are in PostgreSQL' > notes.md", "trueup import notes.md"),
        flags=steps(edit, _PROMOTE),
        passes=_PROMOTE,
    )


RULES = (
    _rule(
        "unexplained",
        Group.DELIVERY,
        symptom="A handwritten file was replaced by a view that says something else.",
        why="Each difference between a file and the log has a class before the file is promoted.",
        edit="echo '- Orders are in PostgreSQL 17' > notes.md",
    ),
    _rule(
        "missing-rows",
        Group.CHANGE_CONDUCTION,
        symptom="Rows were lost when a handwritten file became a view.",
        why="A view replaces a file only if it has every row that still holds.",
        edit=_NEW_ROW,
    ),
    _rule(
        "changed-meanwhile",
        Group.HUMAN_REVIEW,
        symptom="What was installed is not the diff that a person had agreed to.",
        why="A person's yes holds only for what they were shown.",
        edit=f"meanwhile: {_NEW_ROW}",
    ),
)
