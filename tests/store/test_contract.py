"""What every engine promises, through `Store` and `Memory`."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import psycopg
import pytest
from support import refused

from trueup import Refused, Write
from trueup.kernel.address import parse_address, parse_place
from trueup.kernel.context import Caller
from trueup.kernel.scopes import Access
from trueup.memory import backups
from trueup.memory.integrity import verify
from trueup.memory.recall import Question

AGENT, PERSON = Caller("agent"), Caller("owner", person=True)
AWKWARD = 'nul \0 one \1 \1\2 "},"body":{ \\ \\u0000 100% ? $1 \'; 😀 end'


def put(memory, address, text, context=None, **options):
    context = context or ask(memory, parse_address(address)).context
    return memory.remember(AGENT, [Write(address, text, "notes", **options)], context)


def put_all(memory, texts):
    writes = [Write(address, text, "notes") for address, text in texts.items()]
    for start in range(0, len(writes), 100):
        memory.remember(AGENT, writes[start : start + 100], None)


def ask(memory, query="", context=None, **options):
    return memory.recall(AGENT, Question(query, **options), context)


def texts(memory, query="", **options):
    return [entry.text for entry in ask(memory, query, **options).entries]


def faults(memory):
    with memory.reading() as ledger:
        return verify(ledger).faults


def erase(memory, address):
    heads = memory.store.heads
    memory.decide(
        PERSON, "erase", "test", lambda _, desk: desk.erase(address, heads.of([address])[address])
    )
    memory.store.database.scrub()


def at_once(engine, count, job):
    """`job(memory, number)` in threads that start together, each with its own connection."""
    start, memories = Barrier(count), [engine.open() for _ in range(count)]

    def run(number):
        start.wait()
        return job(memories[number], number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


@pytest.fixture
def memory(engine):
    return engine.open()


@pytest.fixture
def three(memory):
    put_all(memory, {"a": "alpha", "b": "beta", "c": "gamma"})
    return memory


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM events WHERE pos = 2",
        "DELETE FROM events",
        "UPDATE events SET seq = 9 WHERE pos = 2",
        "UPDATE events SET lane = 'x' WHERE pos = 2",
        "UPDATE events SET event = replace(event, 'alpha', 'omega') WHERE pos = 2",
        "INSERT INTO events SELECT * FROM events WHERE pos = 2"
        " ON CONFLICT (pos) DO UPDATE SET event = '{}'",
    ],
)
def test_the_database_refuses_to_change_the_log(engine, three, sql):
    with pytest.raises((sqlite3.Error, psycopg.Error), match="append-only"):
        engine.execute(sql)
    assert faults(three) == []


def test_text_cannot_be_taken_out_without_an_erasure(three):
    with pytest.raises((sqlite3.Error, psycopg.Error), match="append-only"), three.store.writing():
        three.store.log.strip_text([2])
    assert texts(three, "alpha") == ["alpha"]


def test_an_erasure_allows_no_other_change(engine, three):
    erase(three, "facts/project/a")
    with pytest.raises((sqlite3.Error, psycopg.Error), match="append-only"):
        engine.execute("UPDATE events SET event = replace(event, 'agent', 'x') WHERE pos = 2")


@pytest.mark.parametrize(
    ("sql", "fault"),
    [
        ("UPDATE events SET event = replace(event, 'beta', 'zeta')", "Row 3 was changed"),
        ("DELETE FROM events WHERE pos = 3", "missing between 2 and 4"),
        ("DELETE FROM events WHERE pos = 4", "should end at row 4"),
        (
            "INSERT INTO events SELECT 5, 'x', seq, kind, address, namespace, domain, at, session,"
            " delegated_by, agent, lane, chain, event FROM events WHERE pos = 2",
            "Row 5",
        ),
        ("DELETE FROM heads WHERE pos = 3", "index does not agree"),
    ],
)
def test_verify_finds_a_changed_removed_or_inserted_row(engine, three, sql, fault):
    assert faults(three) == []
    engine.tamper(sql)
    assert fault in " ".join(faults(three))


def test_a_write_that_fails_leaves_nothing(memory):
    with pytest.raises(ZeroDivisionError), memory.store.writing():
        put(memory, "a", "alpha")
        assert texts(memory) == ["alpha"]
        raise ZeroDivisionError
    assert texts(memory) == []


def test_any_text_comes_back_as_it_was_written(memory):
    stored = put(memory, "odd", AWKWARD).entries[0].text
    assert "\0" in stored
    assert texts(memory, "facts/project/odd") == texts(memory, "nul\0end") == [stored]
    memory.store.notes.put("topic", {AWKWARD: AWKWARD})
    assert memory.store.notes.some("topic", [AWKWARD, "other"]) == {AWKWARD: AWKWARD}
    assert faults(memory) == []


def test_addresses_sort_by_their_bytes(memory):
    put_all(memory, {f"{domain}/k": f"in {domain}" for domain in ("a", "a-b", "a0", "ab", "a_")})
    assert [row.event.address for row in memory.store.log.under("facts/a")] == ["facts/a/k"]


def test_writers_at_once_lose_nothing(engine):
    put(engine.open(), "count", "0")

    def work(memory, number):
        for n in range(5):
            put(memory, f"w{number}/n{n}", f"text {number} {n}")
            while True:
                read = ask(memory, "facts/project/count")
                try:
                    # Each has its own source, since a write of what is already so succeeds.
                    write = Write("count", str(int(read.entries[0].text) + 1), f"w{number}")
                    memory.remember(AGENT, [write], read.context)
                    break
                except Refused as refusal:
                    assert refusal.code == "stale-context"

    at_once(engine, 6, work)
    memory = engine.open()
    assert texts(memory, "facts/project/count") == ["30"]
    assert len(texts(memory, limit=100)) == 31
    assert faults(memory) == []


def test_a_reader_that_follows_the_log_skips_nothing(engine):
    def work(memory, number):
        if number:
            return [put(memory, f"w{number}/n{n}", f"{number} {n}") for n in range(10)]
        seen = [0]
        while seen[-1] < 41:
            with memory.store.reading():
                seen += [row.pos for row in memory.store.log.after(seen[-1])]
        return seen

    assert at_once(engine, 5, work)[0] == list(range(42))


def test_the_same_write_sent_many_times_at_once_is_stored_once(engine, memory):
    context = memory.brief(AGENT).context
    replies = at_once(engine, 4, lambda other, _: put(other, "a", "alpha", context))
    assert all(reply == replies[0] for reply in replies)
    assert len(memory.store.log.histories(["facts/project/a"])["facts/project/a"]) == 1


def test_parallel_calls_of_one_session_are_all_kept(engine, memory):
    put_all(memory, {f"d{n}/k": f"old {n}" for n in range(6)})
    context = ask(memory, "facts/none/none").context

    def work(other, number):
        if number < 6:
            return [ask(other, f"facts/d{number}/k", context).context for _ in range(3)][-1]
        return put(other, f"work/w{number}", f"task {number}", context).context

    contexts = at_once(engine, 8, work)
    assert len(set(contexts)) == 8
    context = ask(memory, "facts/none/none", contexts[0]).context
    writes = [Write(f"d{n}/k", f"new {n}", "notes") for n in range(6)]
    assert len(memory.remember(AGENT, writes, context).entries) == 6


def test_a_context_works_on_another_connection_and_goes_stale_there(engine, three):
    other = engine.open()
    context = ask(three, "facts/project/a").context
    context = put(other, "a", "alpha two", context).context
    put(other, "a", "alpha three")
    with refused("stale-context"):
        put(three, "a", "alpha four", context)


def test_expired_sessions_are_forgotten_even_when_many_start_at_once(engine, memory, clock):
    context = put(memory, "scratch/note", "a thought").context
    clock.shift(timedelta(days=400))
    at_once(engine, 4, lambda other, _: other.brief(AGENT))
    assert memory.store.database.query("SELECT count(*) FROM sessions") == [(4,)]
    assert memory.store.database.query("SELECT count(*) FROM scratch") == [(0,)]
    with refused("unknown-context"):
        ask(memory, "a", context)


def test_the_brief_shows_every_kind_of_entry(memory):
    put(memory, "pinned", "A pinned fact", pin=True)
    put(memory, "old", "An expired fact", until="2000-01-01")
    put(memory, "rule", "A proposed rule", rule=True)
    put(memory, "work/task", "A task")
    put(memory, "sensors/build", "A reading")
    titles = [section.title for section in memory.brief(AGENT).sections]
    assert titles == ["Pinned", "Work in flight", "Readings", "Stale", "Awaiting review"]


def test_search_finds_words_identifiers_starts_and_every_script(memory):
    long_word = "".join(random.Random(0).choices("абвгдежзклмнпрст", k=3_900))
    cases = {
        "The Pro plan costs $20 a month": ("How much does the Pro plan cost?", "$20", "mont"),
        "Call getUserById first": ("get_user_by_id", "GETUSERBYID"),
        "生产环境的数据库连接池大小设置为五十": ("数据库", "连接池有多大？", "池"),
        "カメラデータはメッセージパックでシリアライズされます": ("ｶﾒﾗ", "カメラの形式は何ですか"),
        "배포는 금요일에 하지 않습니다": ("배포",),
        "Le café ouvre à Zürich": ("cafe zurich",),
        "भुगतान सोमवार को होता है": ("भुगतान",),
        long_word: (long_word, long_word[:20]),
    }
    put_all(memory, {f"k{n}": text for n, text in enumerate(cases)})
    for text, queries in cases.items():
        for query in queries:
            assert texts(memory, query)[:1] == [text], query
    assert texts(memory, "pro plan", place=parse_place("facts/other")) == []


def test_the_index_gives_exactly_the_newest_current_heads_with_all_the_terms(memory):
    chance, words = random.Random(2), [a + b for a in "bcd" for b in ("al", "om", "ut")]
    put_all(memory, {f"k{n}": f"{n} {' '.join(chance.sample(words, 3))}" for n in range(2200)})
    for n in chance.sample(range(2200), 20):
        put(memory, f"k{n}", f"{n} again {chance.choice(words)}")
    heads = memory.store.database.query("SELECT pos, terms FROM heads ORDER BY pos DESC")
    for _ in range(60):
        *whole, last = chance.sample(words, chance.randint(1, 3))
        prefix, limit = chance.random() < 0.3, chance.choice([1, 64, 1_000])
        last = last[0] if prefix else last
        wanted = [*(f" {word} " for word in whole), f" {last}" + " " * (not prefix)]
        expected = [pos for pos, terms in heads if all(w in f" {terms} " for w in wanted)]
        reach = Access().reach()
        found = memory.store.heads.matching([*whole, last], reach, "", limit, prefix=prefix)
        assert found == expected[:limit]


def test_erasure_leaves_no_text_in_the_files(engine, three):
    put(three, "secret", f"The zqxvjkw account {AWKWARD}")
    context = put(three, "secret", "The zqxvjkw account, closed").context
    engine.execute("ANALYZE")
    assert engine.files_holding("zqxvjkw")
    erase(three, "facts/project/secret")
    assert engine.files_holding("zqxvjkw") == []
    assert texts(three, "zqxvjkw") == []
    assert [entry.text for entry in ask(three, "alpha", context).entries] == ["alpha"]
    assert faults(three) == []


def test_a_restore_replaces_the_log_and_its_sessions_and_stays_guarded(engine, three):
    with three.reading() as ledger:
        saved = b"".join(backups.lines(ledger))
    context = put(three, "d", "delta").context
    with three.writing() as ledger:
        backups.restore(ledger, backups.parse(saved, "saved"))
    assert sorted(texts(three)) == ["alpha", "beta", "gamma"]
    assert (texts(three, "delta"), texts(three, "beta"), faults(three)) == ([], ["beta"], [])
    with refused("unknown-context"):
        ask(three, "a", context)
    with pytest.raises((sqlite3.Error, psycopg.Error), match="append-only"):
        engine.execute("DELETE FROM events")
