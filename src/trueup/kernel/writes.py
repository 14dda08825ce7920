"""A request to write, and its one spelling."""

from datetime import date, datetime
from typing import Literal

import msgspec
from msgspec.structs import replace

from ..errors import BadInput
from .address import namespace_of, parse_address, parse_ref, quoted
from .constitution import MAX_BASED_ON
from .content import check_storable

NEVER = "never"


class Write(msgspec.Struct, frozen=True, omit_defaults=True):
    """One write. What is left out stays as the current version has it."""

    address: str
    text: str | None = None
    source: str | None = None
    # The last day on which it holds, or "never".
    until: str | None = None
    based_on: tuple[str, ...] = ()
    # Current refs, as proof of having seen them.
    replace: tuple[str, ...] = ()
    pin: bool | None = None
    rule: bool = False
    done: bool = False
    retire: bool = False
    owner: str | None = None
    why: str | None = None
    successor: str | None = None


class Imported(Write, frozen=True):
    """A write that comes from a file, with the date that it has there."""

    dated: datetime | None = None


def normalized(write: Write) -> Write:
    """The write with full addresses and trimmed text, or the reason why it makes no sense."""
    if max(len(write.based_on), len(write.replace)) > MAX_BASED_ON:
        raise BadInput(f"A write names at most {MAX_BASED_ON} refs. Keep the ones that matter.")
    # Before anything is lower-cased or repeated in a message.
    check_storable(
        {
            "address": write.address,
            "text": _trimmed(write.text),
            "source": write.source,
            "owner": write.owner,
            "reason": write.why,
            "successor": write.successor,
            "date": write.until,
        }
    )
    for ref in (*write.based_on, *write.replace):
        check_storable({"ref": ref})
    if write.retire and write.text:
        check_storable({"reason": _trimmed(write.text)})
    address = parse_address(write.address)
    if not write.address.islower():
        check_storable({"address": address})
    write = replace(
        write,
        address=address,
        text=_trimmed(write.text),
        source=_trimmed(write.source),
        owner=_trimmed(write.owner),
        why=_trimmed(write.why),
        until=str(parse_until(write.until)) if write.until else None,
        successor=parse_ref(write.successor).address if write.successor else None,
        based_on=tuple(dict.fromkeys(str(parse_ref(ref)) for ref in write.based_on)),
        replace=tuple(str(parse_ref(ref)) for ref in write.replace),
    )
    _check_options(write)
    return write


def parse_until(text: str) -> date | Literal["never"]:
    return "never" if text.strip().lower() == NEVER else parse_date(text)


def parse_date(text: str) -> date:
    """Year first only: 03/04 is a different day in different countries."""
    try:
        year, month, day = text.strip().partition("T")[0].replace("/", "-").split("-")
        if len(year) == 4:
            return date(int(year), int(month), int(day))
    except (ValueError, OverflowError):
        pass
    raise BadInput(f"{quoted(text)} is not a date. Write it as YYYY-MM-DD, such as 2030-01-31.")


def _trimmed(text: str | None) -> str | None:
    return (text and text.replace("\r\n", "\n").replace("\r", "\n").strip()) or None


def _check_options(write: Write) -> None:
    namespace = namespace_of(write.address)
    if (write.pin or write.rule) and namespace != "facts":
        raise BadInput(f"Only facts can be pinned or be rules, and this is {write.address}.")
    if write.done and namespace != "work":
        raise BadInput(f"Only work can be done, and this is {write.address}. Write to work/KEY.")
    if write.retire and (write.pin or write.done or write.until):
        raise BadInput("A write cannot retire an entry and also pin, finish or date it.")
    if write.successor and not write.retire:
        raise BadInput("A successor belongs to a retirement. Add retire, or leave it out.")
    for ref in map(parse_ref, write.replace):
        if ref.address != write.address or ref.seq is None:
            raise BadInput(f"replace takes a ref of this entry, such as {write.address}@12.")
