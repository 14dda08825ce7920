"""Write docs/controls.md from the registry: `python tests/checks/reference.py`."""

from pathlib import Path

from trueup.checks.controls import QUESTIONS, FileControl, Rule
from trueup.checks.registry import CONTROLS
from trueup.checks.schedules import TITLES

PAGE = Path(__file__).parents[2] / "docs/controls.md"
OPENING = """\
# Controls

<!-- Generated from the registry by tests/checks/reference.py. -->

Every rule of the kernel and every scan, by the moment at which it acts. The tests run each control
on an example that it stops and on one that it passes. [The control map](control-map.md) tells how
to use them and add your own.
"""


def row(control):
    when = control.trigger
    if not isinstance(control, Rule) and TITLES[control.schedule] not in when:
        when += f"; the {TITLES[control.schedule]}"
    kind = "rule" if isinstance(control, Rule) else "scan of the log"
    kind = "scan of files" if isinstance(control, FileControl) else kind
    cells = control.symptom, control.why, when, control.owner, control.evidence
    return f"| `{control.name}` ({kind}) | {' | '.join(cells)} |\n"


def page():
    parts = [OPENING]
    for group, question in QUESTIONS.items():
        parts.append(f"\n## {group}\n\n{question}\n\n")
        parts.append(
            "| Control | Symptom | Why | Trigger | Owner | Evidence |\n" + "|---" * 6 + "|\n"
        )
        parts += (row(control) for control in CONTROLS.values() if control.group is group)
    return "".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
