"""What may be stored at all, whoever writes it and however it arrives."""

from collections.abc import Mapping

from ..errors import BadInput
from .constitution import MAX_FIELD, MAX_TEXT
from .events import Event
from .personal import find_personal_data
from .policy import Policy
from .refusal import Refusal
from .secrets import find_secret


def check_storable(fields: Mapping[str, str | None]) -> None:
    """Refuse a field that is too long or holds a secret, without repeating it."""
    for name, value in fields.items():
        if not value:
            continue
        limit = MAX_TEXT if name == "text" else MAX_FIELD
        if len(value) > limit:
            raise Refusal(
                "too-long",
                f"The {name} has {len(value):,} characters and the limit is {limit:,}."
                " Keep the conclusion, and point to a file for the rest.",
            )
        try:
            value.encode()
        except UnicodeEncodeError:
            raise BadInput(f"The {name} is not valid Unicode. Send it as UTF-8.") from None
        if kind := find_secret(value):
            raise Refusal(
                "secret",
                f"The {name} holds what looks like {kind}, so nothing was stored."
                " Say where the secret is kept instead, such as the name of its variable.",
            )


def check_words(text: str, policy: Policy, next_step: str = "") -> None:
    if blocked := policy.listed(text, "block"):
        raise Refusal(
            "blocked-word",
            f"The word list blocks {', '.join(map(repr, blocked))}. "
            + (next_step or "Say it another way."),
            words=blocked,
        )


def fields_of(event: Event) -> dict[str, str]:
    said = event.said
    return {
        "address": event.address,
        "text": said.text,
        "source": said.source,
        "owner": said.owner,
        "task": said.task,
        "reason": said.why,
        "successor": said.successor,
        "agent": event.agent,
        "branch": event.branch,
        "data": " ".join(event.data.values()),
    }


def prose_of(event: Event) -> str:
    """What the word list applies to. A retirement must be able to name what it takes away."""
    said = event.said
    if event.kind != "write":
        return said.why
    return "\0".join((event.address.partition("/")[2], said.text, said.source, said.why))


def words_of(event: Event) -> tuple[str, ...]:
    """Where personal data is looked for."""
    said = event.said
    return said.text, said.source, said.why, said.owner


def recordable(text: str, policy: Policy) -> str:
    """The text if it could be stored as it is, else nothing. For what is recorded in passing."""
    text = text if len(text) <= MAX_FIELD else ""
    try:
        check_storable({"task": text})
        check_words(text, policy)
    except (Refusal, BadInput):
        return ""
    return "" if find_personal_data(text) else text
