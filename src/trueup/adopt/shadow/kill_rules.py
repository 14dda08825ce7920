"""The three rules that end a promotion, and putting the handwritten file back."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path

from ...checkout import Checkout
from ...errors import BadInput
from ...files import replace_file
from ...memory.ledger import Ledger
from ...memory.reader import Reader
from ...views.block import BEGIN, NOT_IN_THE_LOG
from ...views.pages import View
from ...views.promoted import Promotion, promotions
from ...views.typed import is_computed, versions_in
from .copies import Copies

DRIFT_CASES = 2
_CASES = "drift-cases"


def fired(ledger: Ledger, promotion: Promotion) -> str:
    """The rule that has fired, in words, if any has."""
    for data in (record.event.data for record in promotion.records):
        if "dispute" in data:
            return "a dispute was recorded over whether the log or the view is authoritative"
        if "upkeep" in data and int(data["upkeep"]) > int(data["baseline"]):
            return f"upkeep took {data['upkeep']} minutes a week, and {data['baseline']} by hand"
    cases = len(drift_cases(ledger, promotion))
    return f"{cases} of its rows drifted from the log, unexplained" if cases >= DRIFT_CASES else ""


def drift_cases(ledger: Ledger, promotion: Promotion) -> set[str]:
    return set((ledger.store.notes.get(_CASES, _key(promotion)) or "").split())


def drifted(reader: Reader, line: str) -> str:
    """The ref of a row that says what its version never did."""
    versions = versions_in(reader, line)
    return versions[0].ref if versions and not is_computed(reader, line) else ""


def record_drift(reader: Reader, promotion: Promotion, lines: Iterable[str]) -> None:
    """A row counts once, however long it stays and however often it is changed."""
    refs = filter(None, (drifted(reader, line) for line in lines))
    if new := {sha256(ref.encode()).hexdigest()[:12] for ref in refs}:
        cases = new | drift_cases(reader.ledger, promotion)
        reader.store.notes.put(_CASES, {_key(promotion): " ".join(sorted(cases))})


def enforce(checkout: Checkout, reader: Reader, views: Iterable[View]) -> list[str]:
    """For views that were just refreshed, so that changed rows have moved below the block."""
    promoted, notes = promotions(reader.ledger.policy), []
    for promotion in (promoted[view.path] for view in views if view.path in promoted):
        if not (content := generated(checkout, promotion.layout.path)):
            continue
        typed = content.partition(NOT_IN_THE_LOG.encode())[2].decode(errors="replace")
        record_drift(reader, promotion, typed.splitlines())
        if reason := fired(reader.ledger, promotion):
            try:
                kept = restore(checkout, reader.ledger, promotion, content)
            except BadInput as error:
                notes.append(f"{promotion.layout.path} is due for a rollback: {reason}. {error}")
            else:
                notes.append(
                    f"{promotion.layout.path} is rolled back to its handwritten form: {reason}."
                    f" The generated page, with any lines typed into it, is kept in {kept}."
                )
    return notes


def reminders(checkout: Checkout, ledger: Ledger) -> Iterator[str]:
    """They last until a person rolls the file back for good, or promotes it again."""
    for path, promotion in promotions(ledger.policy).items():
        if reason := fired(ledger, promotion):
            state = "is due for a rollback" if generated(checkout, path) else "was rolled back"
            yield f"{path} {state}: {reason}. A person settles it: trueup shadow rollback {path}"


def generated(checkout: Checkout, path: str) -> bytes:
    """The file's content, if it holds a view."""
    file = checkout.inside(path)
    content = file.read_bytes() if file and file.is_file() else b""
    return content if BEGIN.encode() in content else b""


def restore(checkout: Checkout, ledger: Ledger, promotion: Promotion, content: bytes) -> Path:
    """Put the handwritten file in place of `content`, and return where that is kept."""
    path = promotion.layout.path
    copies, file = Copies(checkout, path), checkout.inside(path)
    handwritten = copies.handwritten(promotion.data.get("sha256", ""))
    if handwritten is None or file is None:
        raise BadInput(
            f"Neither this clone nor its git history has the handwritten {path}."
            " Roll it back in the clone where it was promoted."
        )
    kept = copies.keep_generated(content, ledger.now)
    if not replace_file(file, handwritten, expected=content):
        raise BadInput(f"{path} changed meanwhile, and was left as it is. Try again.")
    return kept


def _key(promotion: Promotion) -> str:
    return f"{promotion.data.get('since')} {promotion.layout.path}"
