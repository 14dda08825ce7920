"""Everything that a decision about a write depends on, loaded beforehand."""

import msgspec
from msgspec.structs import replace

from .address import domain_of, namespace_of
from .context import Caller, Context, Session, Sight, Sights
from .events import Event
from .heads import MAINLINE, Head, Heads, State, lanes_of, seen_from
from .policy import Policy
from .scopes import Access


class Situation(msgspec.Struct, kw_only=True):
    caller: Caller
    session: Session
    context: Context
    context_digest: str
    access: Access
    policy: Policy
    # The highest seq that the store has seen.
    seq: int
    entropy: bytes
    # For each address that a write names or that is `alike`.
    heads: dict[str, Heads]
    sights: dict[str, Sights]
    # The versions that `based_on` names, by ref.
    cited: dict[str, list[Event]] = {}
    # The entries that may be worded like a write, by `namespace/domain` and wording.
    alike: dict[tuple[str, str], tuple[str, ...]] = {}
    # The length of each rule and pinned fact.
    standing: dict[str, int] = {}
    # The fingerprint of the lines that each source cites.
    fingerprints: dict[str, str] = {}
    # What this context has read and someone else has changed, new rules and pins included.
    outdated: tuple[str, ...] = ()

    def draft(self) -> "Situation":
        """A copy that writes can be added to."""
        return replace(
            self,
            heads=dict(self.heads),
            sights=dict(self.sights),
            alike=dict(self.alike),
            standing=dict(self.standing),
        )

    def lane_for(self, address: str) -> str:
        """Only facts depend on the branch, and only output on the agent."""
        namespace, lane = namespace_of(address), self.caller.lane
        if namespace != "facts":
            return self.session.output_lane if namespace == "output" else MAINLINE
        # No journal would ever merge a private fact. What a branch wrote before then stays its own.
        private = domain_of(address) in self.policy.private
        return MAINLINE if private and lane not in lanes_of(self.heads.get(address, ())) else lane

    def state(self, address: str) -> State:
        return seen_from(self.lane_for(address), address, self.heads.get(address, ()))

    def worded_like(self, address: str, wording: str) -> list[Head]:
        """The values in the address's domain that have this wording."""
        others = self.alike.get((address.rpartition("/")[0], wording), ())
        return [h for other in others for h in self.state(other).values if h.wording == wording]

    def can_read(self, address: str) -> bool:
        return self.access.allows("read", address)

    def add(self, heads: Heads, standing_length: int) -> None:
        """Take in a decided write, the last of `heads`. Its writer has seen it."""
        head = heads[-1]
        event = head.event
        self.heads[event.address] = heads
        self.seq = max(self.seq, event.seq)
        if event.awaits:
            return
        sight = Sight((event.id,), (event.id,))
        self.sights[event.address] = [*self.sights.get(event.address, ()), (0, sight)]
        self.standing[event.address] = standing_length
        wording = event.address.rpartition("/")[0], head.wording
        self.alike[wording] = (*self.alike.get(wording, ()), event.address)
