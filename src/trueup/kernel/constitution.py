"""The windows, scopes and limits of this build. No flag, variable or config file changes them."""

from datetime import timedelta
from hashlib import sha256
from types import MappingProxyType

NAMESPACES = ("facts", "decisions", "work", "sensors", "output", "scratch")
SHARED = ("facts", "decisions", "work", "sensors")
JOURNALED = ("facts", "decisions", "work")
# A change to one of these makes everyone who had read it stale.
LOAD_BEARING = ("facts", "decisions")
NEEDS_SOURCE = ("facts", "sensors")
FAILURES = "facts/failures"
DRIFT = "decisions/drift"
SCOPES = frozenset(f"{verb}:{namespace}" for verb in ("read", "write") for namespace in NAMESPACES)

FREEZES_AFTER = MappingProxyType(
    {"decisions": timedelta(days=14), "sensors": timedelta(days=5), "output": timedelta(days=30)}
)
FREEZE_WARNING = timedelta(days=3)
DONE_SHOWS_FOR = timedelta(hours=24)
IDLE_AFTER = timedelta(days=30)
TRUST_PERIOD = timedelta(days=14)
CONTEXT_LASTS = timedelta(days=30)
RETRY_LASTS = timedelta(hours=1)
ANSWER_LASTS = timedelta(days=1)

MAX_TEXT = 4_000
MAX_FIELD = 1_000
MAX_NAME = 100
MAX_WRITES = 100
MAX_BASED_ON = 100
MAX_QUERY = 100_000
MAX_DELEGATION_DEPTH = 16
MAX_BRIEF = 9_000
MAX_STANDING = 5_000
AUDIT_SAMPLE = 10


def fingerprint() -> str:
    laws = (
        f"{name}={sorted(value) if isinstance(value, frozenset) else value!s}"
        for name, value in sorted(globals().items())
        if name.isupper()
    )
    return sha256("\n".join(laws).encode()).hexdigest()[:16]
