"""The three rules that end a promotion."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256

from ...checkout import Checkout
from ...errors import BadInput
from ...memory.ledger import Ledger
from ...memory.reader import Reader
from ...views.block import Document, Unclosed
from ...views.pages import View
from ...views.promoted import Promotion, promotions
from ...views.typed import is_computed, versions_in
from .generated import moved_below
from .rollback import generated, restore

DRIFT_CASES = 2
_CASES = "drift-cases"


def fired(ledger: Ledger, promotion: Promotion, cases: set[str] | None = None) -> str:
    """The rule that has fired, in words, if any has. `cases` are those just recorded."""
    for data in (record.event.data for record in promotion.records):
        if "dispute" in data:
            return "a dispute was recorded over whether the log or the view is authoritative"
        upkeep, baseline = data.get("upkeep", ""), data.get("baseline", "")
        if upkeep.isdecimal() and baseline.isdecimal() and int(upkeep) > int(baseline):
            return f"its upkeep takes {upkeep} minutes a week, and took {baseline} by hand"
    count = len(cases or _drift_cases(ledger, promotion))
    return f"{count} of its rows drifted from the log, unexplained" if count >= DRIFT_CASES else ""


def one_case_warning(path: str) -> str:
    return f"A row of {path} was changed by hand. A second one rolls the view back."


def record_drift(reader: Reader, promotion: Promotion, lines: Iterable[str]) -> set[str]:
    """A case is a row that says what its version never did. Each row counts once."""
    changed = (line for line in lines if not is_computed(reader, line))
    refs = (head.ref for line in changed for head in versions_in(reader, line)[:1])
    known = _drift_cases(reader.ledger, promotion)
    cases = known | {sha256(ref.encode()).hexdigest()[:12] for ref in refs}
    if cases != known:
        reader.store.notes.put(_CASES, {_key(promotion): " ".join(sorted(cases))})
    return cases


def enforce(checkout: Checkout, reader: Reader, views: Iterable[View]) -> list[str]:
    """For views that were just refreshed, so that changed rows have moved below the block."""
    promoted = promotions(reader.ledger.policy)
    found = (promoted[view.path] for view in views if view.path in promoted)
    return list(filter(None, (_enforce(checkout, reader, promotion) for promotion in found)))


def reminders(checkout: Checkout, ledger: Ledger) -> Iterator[str]:
    """They last until a person rolls the file back for good, or promotes it again."""
    for path, promotion in promotions(ledger.policy).items():
        if reason := fired(ledger, promotion):
            state = "is due for a rollback" if generated(checkout, path) else "was rolled back"
            yield f"{path} {state}: {reason}. A person settles it: trueup shadow rollback {path}"


def _enforce(checkout: Checkout, reader: Reader, promotion: Promotion) -> str:
    path = promotion.layout.path
    if not (content := generated(checkout, path)):
        return ""
    known = cases = _drift_cases(reader.ledger, promotion)
    with suppress(Unclosed):  # The refresh has reported it.
        if document := Document.parse(content):
            cases = record_drift(reader, promotion, (line for _, line in moved_below(document)))
    if not (reason := fired(reader.ledger, promotion, cases)):
        return one_case_warning(path) if cases != known else ""
    try:
        kept = restore(checkout, reader, promotion.records[-1].event, content)
    except BadInput as error:
        return f"{path} is due for a rollback: {reason}. {error}"
    return (
        f"{path} is rolled back to its handwritten form: {reason}."
        f" The generated page, with any lines typed into it, is kept in {kept}"
    )


def _drift_cases(ledger: Ledger, promotion: Promotion) -> set[str]:
    return set((ledger.store.notes.get(_CASES, _key(promotion)) or "").split())


def _key(promotion: Promotion) -> str:
    return f"{promotion.data.get('since')} {promotion.layout.path}"
