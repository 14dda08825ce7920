"""From a failure, in the words of whoever met it, to the control that should have caught it."""

from collections import Counter
from math import log

from ..config import Config
from ..kernel.terms import index_terms, query_terms
from .controls import Control
from .registry import controls_of

_MATCHES = 3
# What people call a failure, where its control does not use the word.
EVERYDAY_WORDS = {
    "missed-brief": "forgot skipped ignored unaware scratch memory load",
    "unseen-version": "overwrite clobbered blind replaced lost",
    "stale-context": "concurrent race parallel clobbered outdated meanwhile agents",
    "entry-size": "truncated cut big large too long tokens instructions CLAUDE.md",
    "duplicate": "copy redundant identical",
    "out-of-scope": "subagent permission access allowed",
    "stray-file": "junk clutter temporary created",
    "needs-source": "unsourced citation reference provenance",
    "secret": "credential leak exposed",
    "disputed": "conflict branches",
    "view-edited": "manually hand directly",
    "open-receipt": "docs readme documentation updated propagate outdated sync elsewhere",
    "source-changed": "refactor drift match implementation",
    "contradiction": "inconsistent conflict",
    "missed-closeout": "forgot handoff hand over summary wrap",
    "loose-ends": "incomplete todo open abandoned",
    "stale": "expired outdated old obsolete",
    "red-line": "edited asking approval permission policy",
    "irreversible": "deleted destroyed wiped",
    "classification": "pii email phone private sensitive",
    "done-needs-evidence": "claimed said lied tests pass fixed works verified",
    "evidence-exists": "hallucinated fabricated fake made",
    "repeated-failure": "recurring error bug lesson twice",
}


def find(config: Config, symptom: str) -> list[Control]:
    """The best matches first. A rare word counts for more, and so does one in a name or symptom."""
    controls = list(controls_of(config).values())
    weights = [
        Counter(index_terms(f"{c.name} {c.symptom} {c.why} {c.evidence} {c.group}"))
        + Counter(index_terms(EVERYDAY_WORDS.get(c.name, "")) * 2)
        + Counter(index_terms(f"{c.name} {c.symptom or c.why}"))
        + Counter(index_terms(c.name))
        for c in controls
    ]
    rarity = {
        term: log(len(controls) / having)
        for term in query_terms(symptom)
        if (having := sum(term in weight for weight in weights))
    }
    scores = [sum(weight[term] ** 0.5 * rarity[term] for term in rarity) for weight in weights]
    ranked = sorted(zip(scores, controls, strict=True), key=lambda pair: -pair[0])
    return [control for score, control in ranked[:_MATCHES] if score > ranked[0][0] / 2]
