"""Reading the past from the index gives what replaying the log up to that point gives."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from support import Repo, refused

import trueup
from trueup.kernel.context import Caller
from trueup.kernel.events import FORMAT, Body, Event, sealed
from trueup.kernel.scopes import Access
from trueup.kernel.shelves import Shelf
from trueup.memory import Memory
from trueup.memory.integrity import verify
from trueup.memory.past import as_of
from trueup.memory.reader import Reader
from trueup.memory.search import search
from trueup.store import Store
from trueup.store.point import Point
from trueup.store.sqlite import SQLite

START = datetime(2030, 3, 9, tzinfo=UTC)
WORDS = ["apple", "birch", "cedar", "dune"]
ADDRESSES = [f"{place}/k{n}" for place in ("facts/a", "facts/b", "work/a") for n in range(3)]


def tangled_history(chance):
    """Two clones' writes: equal seqs, times out of order, disputes, branches and proposals."""
    made = []
    for number in range(60):
        address = chance.choice(ADDRESSES)
        lane = chance.choice(["", "", "topic"]) if address.startswith("facts") else ""
        known = [e for e, at in made if e.address == address and at in ("", lane) and not e.awaits]
        parents = chance.sample(known[-2:], chance.randint(min(1, len(known)), len(known[-2:])))
        at = START + timedelta(minutes=number + chance.randint(-15, 15))
        event = Event(
            v=FORMAT,
            seq=max([number // 2 + 1, *(parent.seq + 1 for parent in parents)]),
            kind=chance.choice(["write"] * 5 + ["retire"]),
            address=address,
            body=Body(text=" ".join(chance.sample(WORDS, 2))),
            at=max([at, *(parent.at for parent in parents)]),
            agent="tester",
            pin=address.startswith("facts") and chance.random() < 0.2,
            awaits=("red-line",) if chance.random() < 0.1 else (),
            parents=tuple(parent.id for parent in parents),
        )
        made.append((sealed(event, b"%d" % number), lane))
    return made


def filled(database, batches):
    memory = Memory(Store(database))
    for batch in batches:
        with memory.writing() as ledger:
            ledger.put(batch)
    return memory


def everything(reader):
    def ids(states):
        return {
            s.address: [[h.event.id for h in hs] for hs in (s.values, s.unmerged)] for s in states
        }

    marks = "standing", "contested", "pending", "branched"
    return {
        "states": ids(reader.states(ADDRESSES).values()),
        "counts": [reader.counts(namespace) for namespace in ("facts", "work")],
        "shelf": ids(reader.shelf(Shelf("facts"), 50).states),
        "marks": [ids(reader.marked(mark).states) for mark in marks],
        "found": [ids(search(reader, word, 50)) for word in WORDS],
    }


@pytest.mark.parametrize("seed", range(8))
def test_the_past_is_what_a_replay_up_to_that_point_gives(seed, clock):
    chance = random.Random(seed)
    made = tangled_history(chance)
    shuffled = chance.sample(made, len(made))
    whole = filled(SQLite(None), [shuffled[start::6] for start in range(6)])
    points = [Point("seq", seq) for seq in range(0, 36, 3)]
    points += [Point("at", int(START.timestamp()) + 60 * minute) for minute in range(-5, 80, 7)]
    for point in points:
        replayed = filled(SQLite(None), [[(e, lane) for e, lane in made if point.includes(e)]])
        for lane in ("", "topic"):
            caller = Caller("tester", lane=lane)
            with whole.looking(caller) as now, replayed.reading() as then:
                assert everything(as_of(now, point)) == everything(Reader(then, Access(), lane))
    with whole.reading() as ledger:
        assert verify(ledger).faults == []


def test_search_and_brief_find_what_was_there_then(repo, memory):
    old = repo.put("price", "Pro costs twenty", pin=True)
    repo.put("price", "Pro costs thirty")
    repo.put("colour", "The logo is green")
    assert repo.texts("twenty") == repo.texts("thirty", "--at", old.seq) == []
    assert repo.texts("twenty", "--at", old.seq) == ["Pro costs twenty"]
    then = repo.ok("brief", "logo", "--at", old.seq)
    assert [entry["ref"] for entry in then["entries"]] == [old.ref]
    assert "more fact" not in str(then["notes"])
    assert memory.verify().faults == []


def test_a_past_page_shows_the_work_of_its_day_and_no_frozen_text(clock, repo, memory):
    repo.put("work/launch", "Launch the shop")
    repo.put("work/logo", "Draw the logo", done=True)
    last = repo.put("decisions/queue", "Use a broker")
    clock.shift(timedelta(days=40))
    repo.put("price", "20")
    assert memory.brief().entries == []
    for at in (last.seq, last.date):
        then = memory.brief("broker", at=at)
        assert {entry.text for entry in then.entries} == {"Launch the shop", "Draw the logo", None}
        assert "Use a broker" not in str(then)


def test_seeing_the_past_is_not_seeing_the_value_now(repo, memory):
    old = repo.put("price", "20", pin=True)
    repo.put("price", "25", pin=False)
    for reply in (memory.brief(at=old.seq), memory.recall("price", at=old.seq)):
        with refused("unseen-version"):
            memory.remember("price", "21", source="x", context=reply.context)


def test_erased_text_is_gone_from_the_past(tmp_path):
    repo = Repo.new(tmp_path / "shop")
    old = repo.put("contact", "reach zebediah by pigeon")
    repo.put("contact", "reach them by post")
    with repo.as_person() as owner:
        owner.people.erase("contact")
        assert owner.recall("zebediah", at=old.seq).entries == []
    assert repo.files_holding("zebediah") == []


def test_verify_finds_a_changed_index_of_the_past(repo, memory):
    repo.put("price", "20")
    repo.put("price", "25")
    memory.workspace.memory.store.database.query("UPDATE former SET ended_seq = 99")
    assert "replaced versions" in memory.verify().faults[0]


@pytest.mark.parametrize(
    ("at", "found"),
    [("2030-03-10", ["20"]), ("2030-03-10 11:59", []), ("2030-03-10T13:00+01:00", ["20"])],
)
def test_a_day_is_its_end_and_a_time_may_have_an_offset(clock, repo, at, found):
    repo.put("price", "20")
    assert repo.texts("price", "--at", at) == found


@pytest.mark.parametrize("at", ["yesterday", "-3", "2030-03-10T25:00", "9" * 20])
def test_what_is_not_a_point_is_refused_with_the_forms_that_are(memory, at):
    with pytest.raises(trueup.BadInput, match="Give a seq"):
        memory.brief(at=at)


def test_a_past_version_that_still_holds_counts_as_read(repo, memory):
    price, tax = repo.put("price", "20"), repo.put("tax", "5%")
    context = memory.recall("tax", at=tax.seq).context
    assert memory.remember("tax", "6%", source="x", context=context).ok
    context = memory.recall("price", at=price.seq).context
    repo.put("price", "25")
    with refused("stale-context"):
        memory.remember("margin", "Half", source="x", context=context)


def test_a_past_version_that_is_replaced_is_no_basis(repo, memory):
    old = repo.put("price", "20")
    repo.put("price", "25")
    for basis, code in ((old.ref, "stale-context"), ("price", "unseen-ref")):
        context = memory.recall("price", at=old.seq).context
        with refused(code):
            memory.remember("margin", "Half", source="x", based_on=basis, context=context)


def test_the_same_words_written_again_later_are_not_seen_through_the_past(repo, memory):
    old = repo.put("price", "20")
    repo.put("price", "25")
    repo.put("price", "20")
    context = memory.recall("price", at=old.seq).context
    with refused("unseen-version"):
        memory.remember("price", "21", source="x", context=context)
