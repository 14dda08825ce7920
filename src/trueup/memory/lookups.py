"""Finding versions through the links between them."""

from ..errors import BadInput
from ..kernel.address import parse_ref
from ..kernel.heads import Head, Heads, State, names
from .ledger import Ledger
from .reader import Reader


def dependents(reader: Reader, address: str) -> list[Head]:
    """The live values that are based on any version of the entry."""
    resting = reader.store.log.resting_on(address)
    states = reader.states(sorted(set(resting.values()) - {address}))
    return [head for state in states.values() for head in state.live if head.event.id in resting]


def policy_state(ledger: Ledger, address: str) -> State:
    return State(address, ledger.store.heads.of([address]).get(address, ()))


def heads_named(ledger: Ledger, text: str) -> Heads:
    """The heads that a ref or an address names, in any lane. For people, who see them all."""
    ref = parse_ref(text)
    heads = ledger.store.heads.of([ref.address]).get(ref.address, ())
    if named := tuple(head for head in heads if names(ref, head.event)):
        return named
    cause = f"{ref} is not current" if heads else f"There is no {ref.address}"
    raise BadInput(f"{cause}. Find the ref with trueup recall.")
