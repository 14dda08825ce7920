"""What someone was to do, and has not."""

from collections.abc import Iterator
from datetime import timedelta

from ...checkout import CONFIG, FOLDER
from ...client_facts import CLIENTS
from ...kernel.context import Caller
from ...kernel.plurals import counted
from ...memory.conversations import unclosed
from ..controls import Group, Hit, Level, LogControl
from ..examples import BRIEF, HOOK, PRICE, steps
from ..manual import runs, was_missed
from ..scene import Scene
from ..schedules import is_overdue, last_sign_off
from ..wording import listed

_RUNS_TO_PROVE_ITSELF = 3
_ENDED_AFTER = timedelta(days=1)


def _unbriefed(scene: Scene) -> Iterator[Hit]:
    sessions = scene.reader.store.sessions.active_since(scene.since)
    blind = [
        s for s in sessions if s.written and s.agent in CLIENTS and not (s.briefed or s.parent)
    ]
    for agent in sorted({session.agent for session in blind}):
        count = counted(sum(session.agent == agent for session in blind), f"{agent} session")
        problem = f"Since {scene.since.date()}, {count} wrote without a brief."
        yield Hit(Level.NOTE, FOLDER, 1, problem, "Have it call brief first, and pass the context.")


MISSED_BRIEF = LogControl(
    name="missed-brief",
    group=Group.INTAKE,
    symptom="An agent started work without reading the rules or the current state.",
    why="A session that has read nothing writes from what it assumes.",
    trigger="a client's session writes",
    owner="the session's agent",
    evidence="the kernel's record of the session",
    schedule="weekly",
    conditional=True,
    flags=f"claude: {PRICE}",
    passes=steps(f"claude: {BRIEF}", f"claude: {PRICE} --context $C"),
    scan=_unbriefed,
)


def _unclosed(scene: Scene) -> Iterator[Hit]:
    for each in unclosed(scene.reader.ledger, Caller("", str(scene.checkout.root))):
        if scene.since <= each.active <= scene.reader.now - _ENDED_AFTER:
            problem = f"A {each.agent} session of {each.active.date()} has no closeout."
            yield Hit(Level.NOTE, FOLDER, 1, problem, "Check git for work that memory lacks.")


MISSED_CLOSEOUT = LogControl(
    name="missed-closeout",
    group=Group.CLOSEOUT,
    symptom="A session ended with no handover, and its half-finished work was lost.",
    why="What a session does not account for, the next must find out again.",
    trigger="a client's session changes files and ends",
    owner="the session's agent",
    evidence="the hooks' record of the conversation",
    schedule="weekly",
    conditional=True,
    given=steps(f"{HOOK} session-start", "echo 'PORT = 8000' > app.py", f"{HOOK} stop"),
    flags="wait 1 days",
    passes=steps(
        f"claude: {BRIEF}",
        """claude: echo '{"plan_vs_outcome": "As planned"}' | trueup closeout --context $C""",
        "wait 1 days",
    ),
    scan=_unclosed,
)


def _missed(scene: Scene) -> Iterator[Hit]:
    for manual in scene.config.controls:
        if was_missed(scene, manual):
            watched = listed((*manual.when_files, *manual.when_entries), 3)
            yield _sign(
                manual.name, f"{manual.name} was missed: it has not run since {watched} changed."
            )


def _overdue(scene: Scene) -> Iterator[Hit]:
    for manual in scene.config.controls:
        if is_overdue(scene.reader, manual):
            signed = last_sign_off(scene.reader, manual.name)
            lapse = f"in the last {manual.every_days} days" if signed else "yet"
            yield _sign(manual.name, f"{manual.name} has not been signed off {lapse}.")


def _sign(name: str, problem: str) -> Hit:
    advice = f"Carry it out, then: trueup controls sign {name} --evidence SOURCE"
    return Hit(Level.NOTE, CONFIG, 1, problem, advice)


_SIGN = "trueup controls sign drill --evidence README.md"


def _drill(trigger: str) -> str:
    fields = (
        'name = "drill", group = "feedback", why = "Be sure", owner = "ops", evidence = "a log"'
    )
    added = f"echo 'controls = [{{{fields}, {trigger}}}]' >> {CONFIG}"
    return steps(added, _SIGN)


MISSED_RUN = LogControl(
    name="missed-run",
    group=Group.FEEDBACK,
    symptom="A manual checklist was skipped when the files that it guards were modified.",
    why="A control that does not run when its trigger fires protects nothing.",
    trigger="a change in what one of the project's own controls watches",
    owner="that control's owner",
    evidence="a digest of what it watches, against the one in its last sign-off",
    schedule="weekly",
    conditional=True,
    given=_drill('when_files = ["*.sql"]'),
    flags="echo 'DROP TABLE plans' > 002.sql",
    passes="echo 'Plans' > plans.md",
    scan=_missed,
)
SIGN_OFF_OVERDUE = LogControl(
    name="sign-off-overdue",
    group=Group.PERIODIC,
    symptom="A recurring manual drill has not been carried out on time.",
    why="A control that is kept by hand lapses unless something counts the days.",
    owner="that control's owner",
    evidence="the date of its last sign-off",
    schedule="weekly",
    given=_drill("every_days = 30"),
    flags="wait 31 days",
    passes="wait 30 days",
    scan=_overdue,
)


def _fruitless(scene: Scene) -> Iterator[Hit]:
    for manual in scene.config.controls:
        caught = [caught for _, caught in runs(scene.reader, manual)]
        if len(caught) >= _RUNS_TO_PROVE_ITSELF and not any(caught):
            problem = f"{manual.name} has caught nothing in {len(caught)} runs."
            yield Hit(Level.NOTE, CONFIG, 1, problem, "Decide whether it is worth its time.")


NEVER_CAUGHT = LogControl(
    name="never-caught",
    group=Group.FEEDBACK,
    symptom="The team spends time on a ritual that never finds anything.",
    why="A control that is kept by hand must earn the time that it takes.",
    trigger="the monthly audit",
    owner="that control's owner",
    evidence="its sign-offs, none of which caught a problem",
    schedule="monthly",
    given=steps(_drill("every_days = 7"), "wait 7 days", _SIGN, "wait 7 days"),
    flags=_SIGN,
    passes=f"{_SIGN} --caught",
    scan=_fruitless,
)


def _waiting(scene: Scene) -> Iterator[Hit]:
    items = [item for kind in ("proposal", "noted", "branch") for item in scene.waiting[kind]]
    if items:
        problem = f"Waiting for a person: {listed([item.subject for item in items], 3)}."
        yield Hit(Level.NOTE, FOLDER, 1, problem, "Run trueup review.")


AWAITING_REVIEW = LogControl(
    name="awaiting-review",
    group=Group.HUMAN_REVIEW,
    symptom="A proposal never took effect, because nobody looked at the queue.",
    why="What waits for a person holds up whoever proposed it.",
    owner="a person",
    evidence="the review queue",
    schedule="weekly",
    flags=f"{PRICE} --rule",
    passes=PRICE,
    scan=_waiting,
)


def _unaudited(scene: Scene) -> Iterator[Hit]:
    for item in scene.waiting["audit"]:
        problem = f"The sample of writes from {item.subject} has not been read."
        yield Hit(Level.NOTE, FOLDER, 1, problem, "A person signs it off in trueup review.")


AUDIT = LogControl(
    name="audit",
    group=Group.HUMAN_REVIEW,
    symptom="Nobody ever samples what the agents write.",
    why="Writes that need no approval are still read afterwards, by sample.",
    trigger="the monthly audit",
    owner="a person",
    evidence="a sign-off in the log for the month",
    schedule="monthly",
    given=steps(PRICE, "wait 30 days"),
    flags="trueup brief",
    passes="person: trueup review",
    scan=_unaudited,
)
