"""Facts that are also stated somewhere else."""

from collections.abc import Iterator

from ...checkout import CONFIG
from ..controls import Group, Hit, Level, LogControl
from ..examples import ANCHORED, NEW_PRICE, PRICE, steps
from ..mentions import Statement
from ..receipts import TIES, receipts
from ..scene import Scene


def _open_receipts(scene: Scene) -> Iterator[Hit]:
    for receipt in receipts(scene):
        for each in (each for each in receipt.dependents if each.state == "open"):
            level = Level.NOTE if each.tie in ("old-value", "cites") else Level.ERROR
            subject = each.name if each.tie == "based-on" else "this document"
            problem = f"{receipt.ref} was {receipt.change}, and {subject} {TIES[each.tie]}."
            advice = "Update it, or waive it with trueup receipts."
            if each.tie == "registered" and not scene.files.tree.exists(each.path):
                advice = f"It does not exist: correct [documents] in {CONFIG}."
            yield Hit(level, each.path, each.line, problem, advice)


OPEN_RECEIPT = LogControl(
    name="open-receipt",
    group=Group.CHANGE_CONDUCTION,
    symptom="A price changed, and a document still gives the old value.",
    why="A change is not finished while anything that depends on it says otherwise.",
    trigger="every `trueup check` after a fact is changed or retired",
    owner="whoever changed the fact",
    evidence="the receipt: each dependent, verified as updated or waived with a reason",
    schedule="weekly",
    given=steps(PRICE, "echo 'The Pro plan costs $20.' > plans.md", NEW_PRICE),
    flags="echo 'Ask us for more.' >> plans.md",
    passes="echo 'The Pro plan costs $25.' > plans.md",
    scan=_open_receipts,
)


def _stated_by_hand(scene: Scene) -> Iterator[Hit]:
    pages = {a: p.path for p in scene.config.pages for s in p.sections for a in s.anchors}
    for address, state in scene.reader.states(pages).items():
        for head in (head for head in state.live if not head.is_frozen(scene.reader.now)):
            for line in scene.prose.saying(Statement(address, head.event.said.text)):
                if address not in scene.config.documents.get(line.document.path, ()):
                    problem = f"This line states {head.ref} by hand, and will not follow it."
                    advice = f"Link to {pages[address]}, or register the document in {CONFIG}."
                    yield Hit(Level.NOTE, line.document.path, line.number, problem, advice)


ANCHOR_BY_HAND = LogControl(
    name="anchor-by-hand",
    group=Group.WRITE,
    symptom="One figure is copied by hand into several documents.",
    why="An anchor has one computed page. A copy elsewhere goes wrong at the next change.",
    owner="the document's maintainer",
    evidence="the line that has the anchor's text or value; logs and changelogs are exempt",
    schedule="weekly",
    given=steps(ANCHORED, PRICE),
    flags="echo 'Pro is $20 a month.' > faq.md",
    passes="echo 'Pro is $20 a month.' > CHANGELOG.md",
    scan=_stated_by_hand,
)
