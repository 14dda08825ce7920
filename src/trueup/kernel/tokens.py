"""Bearer tokens. The log keeps each one's hash, and nothing keeps the secret."""

from datetime import date, timedelta
from hashlib import sha256
from typing import Literal

import msgspec

from ..errors import TrueupError
from .address import POLICY, key_of
from .constitution import SCOPES
from .events import Event

TOKENS = f"{POLICY}/token/"
PREFIX = "trueup_"
USUAL_LIFE = timedelta(days=90)

Use = Literal["agent", "person", "metrics"]
_OPENS = {"agent": "an agent's calls", "person": "the console, as a person", "metrics": "/metrics"}


class BadToken(TrueupError):
    """Unknown, expired and revoked read alike, so that a stranger learns nothing."""

    code = "bad-token"
    exit_code = 3

    def __init__(self, message: str = "") -> None:
        super().__init__(
            message
            or "The token is missing, has expired, was revoked or is another project's. Ask a"
            " person for one from trueup grant."
        )


class Token(msgspec.Struct, frozen=True):
    # Public: it names the token in lists, and binds contexts to it.
    id: str
    name: str
    person: bool
    scopes: frozenset[str]
    # The last day on which it works, in UTC.
    until: date

    @property
    def use(self) -> Use:
        return "person" if self.person else "agent" if self.scopes else "metrics"

    @property
    def opens(self) -> str:
        return _OPENS[self.use]

    def __str__(self) -> str:
        listed = " ".join(sorted(self.scopes - SCOPES if self.scopes >= SCOPES else self.scopes))
        twelve = "the twelve scopes" * (self.scopes >= SCOPES)
        reach = " and ".join(filter(None, (twelve, listed))) or self.opens
        return f"token {self.id} for {self.name}, until {self.until}: {reach}"


def secret_of(entropy: bytes) -> str:
    return PREFIX + entropy.hex()


def hash_of(secret: str) -> str:
    """A secret is random, so a slow or salted hash would add nothing."""
    return sha256(secret.encode(errors="replace")).hexdigest()


def token_address(hashed: str) -> str:
    return TOKENS + hashed[:12]


def token_data(hashed: str, *, person: bool) -> dict[str, str]:
    return {"holder": "person" if person else "agent", "sha256": hashed}


def token_in(event: Event) -> tuple[str, Token]:
    """The hash, and what it stands for."""
    said, person = event.said, event.data.get("holder") == "person"
    scopes, until = frozenset(said.text.split()), event.until or date.min
    token = Token(key_of(event.address), said.owner, person, scopes, until)
    return event.data.get("sha256", ""), token
