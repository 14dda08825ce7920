"""Many agents, two servers and one database, in calm and through crashes.

TRUEUP_FLEET_OPERATIONS=10000 runs the first test at its full size.
"""

import os
import random
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException
from itertools import count, cycle

import pytest
from servers import Server, TurnedAway, token_for

# Read on import, since tests run without trueup's variables.
OPERATIONS = int(os.environ.get("TRUEUP_FLEET_OPERATIONS", "640"))
AGENTS, COUNTERS, RACE_EVERY = 32, 4, 20
ENTRY = re.compile(r"^(\S+)@(\d+): (.*?) \(", re.M)


@pytest.fixture
def pair(team, nowhere):
    with Server(team, folder=nowhere) as one, Server(team, folder=nowhere) as other:
        yield one, other


def logged(team):
    """The ref and text of every version that an agent wrote."""
    with team.open() as memory:
        return {(e.ref, e.text) for e in memory.log(limit=10**6) if "policy/" not in e.address}


def versions_under(title, answer):
    return ENTRY.findall(answer.text.partition(f"# {title}\n")[2].partition("\n#")[0])


def stored_in(answer):
    return [(f"{at}@{seq}", text) for at, seq, text in versions_under("Stored", answer)]


class Agent:
    """Each call goes to the other server than the last, with the context that the last gave."""

    def __init__(self, number, token, servers):
        self.name, self._token, self._servers = f"a{number}", token, servers
        self._chance, self._calls = random.Random(number), count(number)
        self.context, self.acknowledged, self.added, self.won = "", [], Counter(), []
        self.already_so = set()
        self.call("brief")

    def call(self, tool, **arguments):
        server = self._servers[next(self._calls) % 2]
        answer = server.tool(self._token, tool, **{"context": self.context} | arguments)
        assert answer.code in (None, "stale-context"), answer.text
        if "context" not in arguments and tool != "delegate":
            self.context = answer.context
        self.acknowledged += stored_in(answer)
        return answer

    def write(self, *writes):
        """Its own entries are nobody else's business, so it is refused only for stale news."""
        writes = [{"address": at, "text": text, "source": "s"} for at, text in writes]
        answer = self.call("remember", writes=writes)
        if answer.failed:
            answer = self.call("remember", writes=writes)
        assert len(stored_in(answer)) == len(writes), answer.text

    def act(self, step):
        name, chance = self.name, self._chance
        match chance.choice(["create", "replace", "batch", "count", "read", "search", "other"]):
            case "create":
                self.write((f"{name}/k{step}", f"{name} made {step}"))
            case "replace":
                self.write((f"{name}/latest", f"{name} is at {step}"))
            case "batch":
                self.write(
                    *((f"{n}/{name}/k{step}", f"{name} {step}") for n in ("work", "sensors"))
                )
            case "count":
                self.add_one(chance.randrange(COUNTERS))
            case "read":
                self.call("recall", query=f"a{chance.randrange(AGENTS)}/latest")
            case "search":
                self.call("recall", query=f"made {chance.randrange(step + 1)}")
            case "other" if step % 2:
                self.call("brief", task="made")
            case "other":
                child = self.call("delegate", task=f"t{step}", scopes=["write:work", "read:work"])
                address = f"work/{name}/d{step}"
                assert stored_in(
                    self.call("remember", address=address, text="Go", context=child.context)
                )

    def add_one(self, number):
        """Whoever comes second is refused or, with the very same words, told that it is so."""
        counter, signed = f"sensors/shared/c{number}", number % 2
        found = ENTRY.findall(self.call("recall", query=counter).text)
        value = int(next(text for at, _, text in reversed(found) if at == counter))
        source = self.name if signed else "s"
        answer = self.call("remember", address=counter, text=str(value + 1), source=source)
        if stored_in(answer):
            self.added[counter] += 1
        elif not answer.failed:
            ((at, seq, text),) = versions_under("Already so: nothing stored", answer)
            assert (signed, at, text) == (0, counter, str(value + 1))
            self.already_so.add((f"{at}@{seq}", text))

    def race(self, step, everyone):
        """All read the same version in a new session, and then all replace it."""
        context = self.call("brief", context="").context
        context = self.call("recall", query="race/prize", context=context).context
        everyone.wait()
        write = {"address": "race/prize", "text": f"{self.name} won {step}", "source": "s"}
        if not self.call("remember", **write, context=context).failed:
            self.won.append(step)
        everyone.wait()


def test_32_agents_on_two_servers_lose_nothing_and_each_race_has_one_winner(team, pair):
    counters = [f"sensors/shared/c{n}" for n in range(COUNTERS)]
    for address in ("race/prize", *counters):
        team.put(address, "0")
    before, steps = logged(team), -(-OPERATIONS // AGENTS)
    agents = [Agent(n, token_for(team, f"a{n}"), pair) for n in range(AGENTS)]
    everyone, races = threading.Barrier(AGENTS), range(1, steps, min(RACE_EVERY, steps // 3))

    def work(agent):
        try:
            for step in range(steps):
                agent.race(step, everyone) if step in races else agent.act(step)
        except threading.BrokenBarrierError:
            pass  # Another has failed, and will say why.
        except BaseException:
            everyone.abort()
            raise

    with ThreadPoolExecutor(AGENTS) as pool:
        list(pool.map(work, agents))

    acknowledged = [version for agent in agents for version in agent.acknowledged]
    assert sorted(acknowledged) == sorted(logged(team) - before)
    assert len(acknowledged) > OPERATIONS / 3
    assert sorted(step for agent in agents for step in agent.won) == list(races)
    added = sum((agent.added for agent in agents), Counter())
    assert {counter: int(team.texts(counter)[0]) for counter in counters} == added
    for counter in counters:
        values = sorted(int(text) for ref, text in acknowledged if ref.startswith(f"{counter}@"))
        assert values == list(range(1, added[counter] + 1))
    assert all(agent.already_so <= set(acknowledged) for agent in agents)
    assert team.ok("verify")["faults"] == []
    assert not any('"error"' in server.log for server in pair)
    print(f"{steps * AGENTS:,} operations, {len(acknowledged):,} writes, {len(races)} races")
    print(f"{added.total()} counts, {sum(len(a.already_so) for a in agents)} that were already so")


def test_acknowledged_writes_outlive_crashes_and_a_retry_is_stored_once(team, pair, cluster):
    victim, _ = pair
    acknowledged, retries, stopping = [], [], threading.Event()

    def insist(token, tool, **arguments):
        """As a load balancer would, it tries one server and then the other."""
        deadline = time.monotonic() + 60
        servers = cycle(pair)
        while time.monotonic() < deadline:
            with suppress(OSError, HTTPException, TurnedAway):
                answer = next(servers).tool(token, tool, **arguments)
                if answer.code != "store-unavailable":
                    return answer
            retries.append(tool)
            time.sleep(0.05)
        raise AssertionError("Service did not resume.")

    def work(name, token):
        context = insist(token, "brief").context
        for step in count():
            writes = [
                {"address": f"{name}/{key}", "text": f"{name} {key} {step}", "source": "s"}
                for key in ("same", f"k{step}")
            ]
            answer = insist(token, "remember", writes=writes, context=context)
            assert len(stored_in(answer)) == 2, answer.text
            assert insist(token, "remember", writes=writes, context=context) == answer
            acknowledged.extend(stored_in(answer))
            context = answer.context
            if stopping.is_set():
                return

    def let_them_write():
        goal = len(acknowledged) + 40
        while len(acknowledged) < goal and not any(writer.done() for writer in writers):
            time.sleep(0.01)

    tokens = {f"w{n}": token_for(team, f"w{n}") for n in range(6)}
    with ThreadPoolExecutor(len(tokens)) as pool:
        writers = [pool.submit(work, *named) for named in tokens.items()]
        try:
            for crash in (True, False):
                let_them_write()
                victim.kill()
                let_them_write()
                victim.start()
                let_them_write()
                cluster.restart(crash=crash)
            let_them_write()
        finally:
            stopping.set()
        for writer in writers:
            writer.result()

    assert retries.count("remember") >= 4
    assert sorted(acknowledged) == sorted(logged(team))
    assert len({text for _, text in acknowledged}) == len(acknowledged)
    assert team.ok("verify")["faults"] == []
    assert [server.request("GET", "/readyz").status for server in pair] == [200, 200]
