"""Who may read and write what."""

from collections.abc import Iterable

import msgspec

from ..errors import BadInput
from .address import parse_domain, quoted
from .constitution import NAMESPACES, SCOPES


class Reach(msgspec.Struct, frozen=True):
    """What may be read, in a form that a store can filter by."""

    namespaces: tuple[str, ...]
    # The domains that those namespaces do not take in.
    private: tuple[str, ...] = ()
    # `namespace/domain` pairs that are in reach all the same.
    named: tuple[str, ...] = ()


class Access(msgspec.Struct, frozen=True):
    """The grant and each delegation under it. What any one of them lacks is out of scope."""

    layers: tuple[frozenset[str], ...] = (SCOPES,)
    private: frozenset[str] = frozenset()

    def allows(self, verb: str, address: str) -> bool:
        namespace, domain, _ = address.split("/", 2)
        return self.holds(f"{verb}:{namespace}/{domain}")

    def holds(self, scope: str) -> bool:
        broad, _, domain = scope.partition("/")
        return all(
            scope in layer or (broad in layer and domain not in self.private)
            for layer in self.layers
        )

    def write_scope(self, address: str) -> str:
        """The scope under which a write to this address is made."""
        narrow = f"write:{address.rpartition('/')[0]}"
        return narrow if narrow in self.layers[-1] else narrow.partition("/")[0]

    def reach(self) -> Reach:
        named = {
            scope.removeprefix("read:")
            for layer in self.layers
            for scope in layer
            if "/" in scope and scope.startswith("read:") and self.holds(scope)
        }
        whole = tuple(namespace for namespace in NAMESPACES if self.holds(f"read:{namespace}"))
        return Reach(whole, tuple(sorted(self.private)), tuple(sorted(named)))


def parse_scopes(scopes: Iterable[str]) -> frozenset[str]:
    return frozenset(map(_parse_scope, scopes))


def _parse_scope(text: str) -> str:
    broad, slash, domain = text.strip().lower().partition("/")
    if broad not in SCOPES or "*" in domain:
        raise BadInput(
            f"{quoted(text)} is not a scope. Write read: or write:, then one of"
            f" {', '.join(NAMESPACES)}, and /domain to narrow it, such as read:facts/finance."
        )
    return f"{broad}/{parse_domain(domain)}" if slash else broad
