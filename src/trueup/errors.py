"""Failures that users are expected to meet. Anything else that is raised is a bug."""


class TrueupError(Exception):
    """The message names the cause and the next step."""

    code = "error"
    exit_code = 2


class BadInput(TrueupError):
    """An argument or a file that cannot be understood."""

    code = "bad-input"


class NotInitialised(TrueupError):
    code = "not-initialised"


class StoreUnavailable(TrueupError):
    """The store is locked, full, read-only or damaged."""

    code = "store-unavailable"


class Damaged(StoreUnavailable):
    code = "store-damaged"

    def __init__(self, symptom: str) -> None:
        super().__init__(
            f"The store is damaged: {symptom}. Run trueup sync to rebuild it from the journal, or"
            " trueup restore FILE."
        )


class NewerFormat(TrueupError):
    """A later release wrote this, so it is left as it is."""

    code = "newer-format"
