"""Addresses (`namespace/domain/key`) and refs (`address@seq`), in their one spelling."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from ..errors import BadInput
from .constitution import MAX_NAME, NAMESPACES
from .secrets import find_secret

DEFAULT_DOMAIN = "project"
# People's standing decisions are entries too, in a namespace that no address can name.
POLICY = "policy"

_PLAIN = re.compile(r"[a-z0-9_][a-z0-9_.+#-]*")
_FORMS = "Write it as key, domain/key or namespace/domain/key, such as finance/pricing."


class Ref(NamedTuple):
    """A version of an entry or, with no `seq`, whichever version is current."""

    address: str
    seq: int | None = None
    id_prefix: str = ""

    def __str__(self) -> str:
        version = "" if self.seq is None else f"@{self.seq}"
        return self.address + version + (f".{self.id_prefix}" if self.id_prefix else "")


class Place(NamedTuple):
    namespace: str
    domain: str | None = None

    def __str__(self) -> str:
        return f"{self.namespace}/{self.domain}" if self.domain else self.namespace


def namespace_of(address: str) -> str:
    return address.partition("/")[0]


@lru_cache(maxsize=2_048)
def domain_of(address: str) -> str:
    return address.split("/", 2)[1]


def key_of(address: str) -> str:
    return address.rpartition("/")[2]


def parse_address(text: str) -> str:
    parts = _parts(text)
    if len(parts) == 1:
        parts = ["facts", DEFAULT_DOMAIN, *parts]
    elif len(parts) == 2 and parts[0] in NAMESPACES:
        parts.insert(1, DEFAULT_DOMAIN)
    elif len(parts) == 2:
        parts.insert(0, "facts")
    if len(parts) > 3:
        raise BadInput(f"The address {quoted(text)} has {len(parts)} parts. {_FORMS}")
    return f"{_namespace(parts[0])}/{parse_domain(parts[1])}/{_name(parts[2], text)}"


def parse_ref(text: str) -> Ref:
    address, at, version = text.strip().strip("`").partition("@")
    if not at:
        return Ref(parse_address(address))
    if match := re.fullmatch(r"([0-9]{1,15})(?:\.([0-9a-f]{1,64}))?", version):
        return Ref(parse_address(address), int(match[1]), match[2] or "")
    raise BadInput(f"{quoted(text)} is not a ref. Copy one from a reply, such as pricing@12.")


def parse_place(text: str) -> Place:
    """`namespace`, `namespace/domain`, or a domain of facts."""
    parts = _parts(text.strip().rstrip("/"))
    if len(parts) == 1:
        return Place(*parts) if parts[0] in NAMESPACES else Place("facts", parse_domain(parts[0]))
    if len(parts) > 2:
        raise BadInput(f"{quoted(text)} is not a namespace or namespace/domain. Drop the key.")
    return Place(_namespace(parts[0]), parse_domain(parts[1]))


def parse_domain(text: str) -> str:
    domain = _name(_fold(text), text)
    if domain in NAMESPACES:
        raise BadInput(f"'{domain}' is a namespace, so it cannot be a domain. {_FORMS}")
    return domain


def quoted(text: str) -> str:
    """Input as an error message may repeat it: short, on one line, and never a secret."""
    return "(not shown)" if find_secret(text[:MAX_NAME]) else repr(text[:MAX_NAME])


def _fold(text: str) -> str:
    if len(text) > 4 * MAX_NAME:
        raise BadInput(f"A domain or key has at most {MAX_NAME} characters. Choose a shorter one.")
    return unicodedata.normalize("NFC", text.strip().lower())


def _parts(text: str) -> list[str]:
    return _fold(text).split("/")


def _namespace(name: str) -> str:
    if name not in NAMESPACES:
        raise BadInput(f"{quoted(name)} is not a namespace. Use one of {', '.join(NAMESPACES)}.")
    return name


def _name(name: str, whole: str) -> str:
    if whole.strip().count(" ") > 1:
        raise BadInput(
            f"{quoted(whole)} is not an address. Give a short one, such as finance/pricing, apart"
            " from the text."
        )
    if len(name) > MAX_NAME:
        raise BadInput(f"A domain or key has at most {MAX_NAME} characters. Choose a shorter one.")
    if _PLAIN.fullmatch(name):
        return name
    if not name.strip("."):
        raise BadInput(f"The address {quoted(whole)} has an empty part. {_FORMS}")
    if "@" in name:
        raise BadInput(f"{quoted(whole)} names a version. Give the address, without '@'.")
    for char in name:
        if char not in "_.+#-・" and unicodedata.category(char)[0] not in "LMN":
            raise BadInput(
                f"The address {quoted(whole)} holds {char!r}. Use letters, digits and - _ . + #"
                " in domains and keys."
            )
    return name
