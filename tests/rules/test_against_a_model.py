"""Several agents at random, against a model that knows only what each one was shown."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import time_machine
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from trueup import Refused, Write
from trueup.kernel.constitution import SCOPES
from trueup.kernel.context import Caller
from trueup.memory import Memory
from trueup.memory.integrity import verify
from trueup.memory.recall import Question
from trueup.store import Store
from trueup.store.sqlite import SQLite

ADDRESSES = ["facts/a/x", "facts/a/y", "facts/b/x", "decisions/a/x", "work/a/x"]
NARROW = {"read:facts/a", "write:facts/a", "read:decisions"}
CALLER = Caller("agent")
addresses, agents = st.sampled_from(ADDRESSES), st.integers(0, 2)


@dataclass
class Version:
    ref: str
    at: datetime
    pinned: bool


@dataclass
class Agent:
    scopes: set
    context: str
    believes: dict = field(default_factory=dict)
    has_read: set = field(default_factory=set)
    may_retry: str | None = None

    def may(self, verb, address):
        namespace, domain, _ = address.split("/")
        return bool({f"{verb}:{namespace}", f"{verb}:{namespace}/{domain}"} & self.scopes)


class Agents(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.travel = time_machine.travel(datetime(2030, 1, 1, tzinfo=UTC), tick=False)
        self.clock = self.travel.start()
        self.memory = Memory(Store(SQLite(None)))
        self.current, self.refs, self.texts = {}, [], 0

    def teardown(self):
        with self.memory.reading() as ledger:
            assert verify(ledger).faults == []
        self.travel.stop()

    @initialize()
    def start(self):
        contexts = [self.memory.brief(CALLER).context for _ in range(2)]
        narrow = self.memory.delegate(CALLER, "sub-task", sorted(NARROW), contexts[0]).context
        self.agents = [*(Agent(set(SCOPES), c) for c in contexts), Agent(NARROW, narrow)]

    @rule(who=agents, address=addresses)
    def read(self, who, address):
        agent = self.agents[who]
        self.take(agent, self.memory.recall(CALLER, Question(address), agent.context))
        assert self.outdated(agent) == []

    @rule(who=agents)
    def brief(self, who):
        agent = self.agents[who]
        self.take(agent, self.memory.brief(CALLER, "x", agent.context))

    @rule()
    def a_week_passes(self):
        for who in range(3):
            self.read(who, "work/a/x")
        self.clock.shift(timedelta(days=8))

    @rule(who=agents, address=addresses, basis=st.none() | st.integers(0, 5), pin=st.booleans())
    def write(self, who, address, basis, pin):
        ref = self.refs[-1 - basis % len(self.refs)] if self.refs and basis is not None else None
        self.attempt(self.agents[who], address, ref, pin and address.startswith("facts/"))

    @rule(who=st.integers(0, 1), address=addresses)
    def no_writer_starves(self, who, address):
        """However busy the neighbours are between its attempts, the second one lands."""
        agent, neighbour = self.agents[who], self.agents[1 - who]
        for _ in range(2):
            for other in (a for a in ADDRESSES if a != address):
                assert self.attempt(neighbour, other) or self.attempt(neighbour, other)
            if self.attempt(agent, address):
                return
        raise AssertionError("the retry was refused")

    def attempt(self, agent, address, basis=None, pin=False):
        self.texts += 1
        write = Write(
            address, f"text {self.texts}", "s", based_on=(basis,) if basis else (), pin=pin
        )
        sound = self.is_sound(agent, address, basis)
        try:
            reply = self.memory.remember(CALLER, [write], agent.context)
        except Refused as refusal:
            assert not sound, refusal
            self.take(agent, refusal.reply)
            agent.may_retry = address
            return False
        assert sound
        self.current[address] = Version(reply.entries[0].ref, datetime.now(UTC), pin)
        self.refs.append(reply.entries[0].ref)
        self.take(agent, reply)
        return True

    def is_sound(self, agent, address, basis):
        """In scope, and resting on nothing that is unseen, stale or frozen."""
        target = self.current.get(address)
        if not agent.may("write", address) or (
            target and agent.believes.get(address) != target.ref
        ):
            return False
        if basis:
            cited = basis.partition("@")[0]
            if (
                basis not in agent.has_read
                or self.current[cited].ref != basis
                or self.frozen(cited)
            ):
                return False
        return agent.may_retry == address or not self.outdated(agent)

    def outdated(self, agent):
        return [
            address
            for address, version in self.current.items()
            if not address.startswith("work/") and agent.may("read", address)
            if (address in agent.believes or version.pinned)
            and agent.believes.get(address) != version.ref
        ]

    def frozen(self, address):
        age = datetime.now(UTC) - self.current[address].at
        return address.startswith("decisions/") and age >= timedelta(days=14)

    def take(self, agent, reply):
        agent.context, agent.may_retry = reply.context, None
        for entry in (*reply.changed, *reply.entries, *reply.domain_record):
            assert agent.may("read", entry.address)
            assert entry.ref == self.current[entry.address].ref
            assert (entry.text is None) == self.frozen(entry.address)
            agent.believes[entry.address] = entry.ref
            agent.has_read |= {entry.ref} if entry.text else set()


TestAgents = Agents.TestCase
TestAgents.settings = settings(max_examples=80, stateful_step_count=40)
