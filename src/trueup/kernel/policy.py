"""People's standing decisions, read from the entries under `policy/`.

Where two clones decided differently, the stricter value holds until a person decides again.
"""

from collections.abc import Iterable
from datetime import date, datetime
from hashlib import sha256
from typing import Literal

from .address import POLICY
from .constitution import SCOPES, TRUST_PERIOD
from .heads import Head
from .tokens import BadToken, Token, token_in
from .words import WordMatcher

Tier = Literal["block", "prompt"]

LOCAL_SCOPES = f"{POLICY}/scopes/local"
TRUST = f"{POLICY}/trust/period"
CONSTITUTION = f"{POLICY}/constitution/fingerprint"


def word_address(word: str) -> str:
    return f"{POLICY}/word/{_short(word)}"


def private_address(domain: str) -> str:
    return f"{POLICY}/private/{domain}"


def guard_address(domain: str) -> str:
    return f"{POLICY}/guarded/{domain}"


def leave_address(domain: str, agent: str) -> str:
    return f"{POLICY}/leave/{domain}.{_short(agent)}"


def audit_address(month: str) -> str:
    return f"{POLICY}/audit/{month}"


def promotion_address(path: str) -> str:
    return f"{POLICY}/promoted/{_short(path)}"


class Policy:
    def __init__(self, heads: Iterable[Head] = ()) -> None:
        self.words: dict[str, Tier] = {}
        self.private: frozenset[str] = frozenset()
        self.guarded: frozenset[str] = frozenset()
        # By domain and agent; the empty name stands for every agent.
        self.leaves: dict[tuple[str, str], date] = {}
        self.audited: set[str] = set()
        # The records of handwritten files that have become views.
        self.promoted: list[Head] = []
        self.trust_until: datetime | None = None
        self.constitution = ""
        # By hash. Those that have expired are still here.
        self.tokens: dict[str, Token] = {}
        self._grants: list[frozenset[str]] = []
        for head in heads:
            if head.live:
                self._take(head)
        self._matcher = WordMatcher(self.words)

    @property
    def grants(self) -> tuple[frozenset[str], ...]:
        """What local sessions start with."""
        return tuple(self._grants) or (SCOPES,)

    def listed(self, text: str, tier: Tier) -> list[str]:
        return [word for word in self._matcher.find(text) if self.words[word] == tier]

    def scan(self, text: str) -> list[tuple[int, str]]:
        return self._matcher.find_by_line(text)

    def needs_leave(self, domain: str, agent: str, now: datetime) -> bool:
        return domain in self.guarded and not any(
            now.date() <= self.leaves.get((domain, name), date.min) for name in ("", agent)
        )

    def token(self, hashed: str, now: datetime) -> Token:
        token = self.tokens.get(hashed)
        if token is None or token.until < now.date():
            raise BadToken
        return token

    def is_building_trust(self, now: datetime) -> bool:
        return self.trust_until is not None and now < self.trust_until

    def _take(self, head: Head) -> None:
        event, text = head.event, head.event.said.text
        _, topic, key = event.address.split("/", 2)
        match topic:
            case "word" if self.words.get(text) != "block":
                self.words[text] = "prompt" if event.data.get("tier") == "prompt" else "block"
            case "private":
                self.private |= {key}
            case "guarded":
                self.guarded |= {key}
            case "leave":
                holder = key.rpartition(".")[0], event.said.owner
                self.leaves[holder] = min(
                    self.leaves.get(holder, date.max), event.until or date.min
                )
            case "scopes":
                self._grants.append(frozenset(text.split()))
            case "token":
                hashed, token = token_in(event)
                self.tokens[hashed] = token
            case "trust":
                self.trust_until = max(self.trust_until or event.at, event.at + TRUST_PERIOD)
            case "audit":
                self.audited.add(key)
            case "promoted":
                self.promoted.append(head)
            case "constitution":
                self.constitution = text


def _short(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]
