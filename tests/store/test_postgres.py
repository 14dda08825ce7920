"""What only the PostgreSQL engine has to promise."""

import shutil
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psycopg
import pytest
from support import refused

from trueup import BadInput, Write
from trueup.errors import NewerFormat, StoreUnavailable
from trueup.kernel.context import Caller
from trueup.memory import Memory
from trueup.memory.call import Call
from trueup.memory.integrity import verify
from trueup.memory.recall import Question, recall
from trueup.store import Store
from trueup.store.postgres import Postgres
from trueup.store.postgres_schema import MIGRATIONS, Schema
from trueup.store.sqlite import SQLite

AGENT = Caller("agent")


def put(memory, address, text, context=None):
    return memory.remember(AGENT, [Write(address, text, "notes")], context)


def texts(memory, query="", context=None):
    return [e.text for e in memory.recall(AGENT, Question(query, limit=9_999), context).entries]


def faults(memory):
    with memory.reading() as ledger:
        return verify(ledger).faults


def elsewhere(job):
    """In another thread. It fails, and does not hang, if the job waits for this one."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(job).result(timeout=20)
    finally:
        pool.shutdown(wait=False)


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def memory(on_postgres):
    memory = on_postgres.open()
    put(memory, "a", "alpha")
    return memory


def test_both_schemas_have_the_same_tables_columns_and_indexes(on_postgres, memory):
    tables, indexes = {}, set()
    with closing(SQLite(None)) as lite:
        for schema in ("main", "side"):
            for kind, name in lite.query(f"SELECT type, name FROM {schema}.sqlite_master"):
                if kind == "table" and "search" not in name:
                    tables[name] = [row[1] for row in lite.query(f"PRAGMA table_info({name})")]
                elif kind == "index" and not name.startswith("sqlite_"):
                    indexes.add(name)
    here = f"= '{on_postgres.schema}'"
    theirs = on_postgres.execute(
        "SELECT table_name, array_agg(column_name::text ORDER BY ordinal_position)"
        f" FROM information_schema.columns WHERE table_schema {here}"
        " AND table_name !~ 'search|migrations' GROUP BY 1"
    )
    assert dict(theirs) == tables
    named = on_postgres.execute(f"SELECT indexname FROM pg_indexes WHERE schemaname {here}")
    assert {name for (name,) in named if not name.endswith("key")} == indexes


@pytest.mark.parametrize(
    "sql", ["TRUNCATE events", "SET session_replication_role = replica; DELETE FROM events"]
)
def test_not_even_a_superuser_empties_the_log_by_accident(cluster, on_postgres, memory, sql):
    with pytest.raises(psycopg.Error, match="append-only"):
        cluster.admin(f"SET search_path = {on_postgres.schema}; {sql}")


def test_verify_finds_a_trigger_that_was_turned_off(on_postgres, memory):
    on_postgres.execute("ALTER TABLE events DISABLE TRIGGER events_are_never_changed")
    assert "events_are_never_changed is off" in faults(memory)[0]


def test_projects_in_one_database_share_nothing(cluster):
    names = ["shop", "Shop", "shop'; --", "店", "铺", "x" * 200 + "1", "2" + "x" * 199 + "1"]
    memories = [Memory(Store(Postgres(cluster.url, name))) for name in names]
    contexts = [put(memory, "a", f"word {n}").context for n, memory in enumerate(memories)]
    for n, memory in enumerate(memories):
        assert texts(memory) == texts(memory, "word") == [f"word {n}"]
        with refused("unknown-context"):
            texts(memory, context=contexts[n - 1])
    with memories[0].writing():
        elsewhere(lambda: put(memories[1], "b", "not held up"))
    for memory in memories:
        memory.store.database.close()


def test_servers_that_start_at_once_apply_each_migration_once(on_postgres, tmp_path):
    def start(memory):
        return texts(memory)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(start, [on_postgres.open() for _ in range(6)])) == [[]] * 6
        running = on_postgres.open()
        put(running, "a", "alpha")
        later = shutil.copytree(MIGRATIONS, tmp_path / "later")
        (later / "999_later.sql").write_text("CREATE TABLE later AS SELECT 1")
        upgraded = [on_postgres.open() for _ in range(6)]
        for memory in upgraded:
            memory.store.database.schema = Schema(on_postgres.project, later)
        assert list(pool.map(start, upgraded)) == [["alpha"]] * 6
    assert on_postgres.execute("SELECT * FROM later") == [(1,)]
    with pytest.raises(NewerFormat, match="Upgrade trueup"):
        put(running, "b", "beta")


def test_a_reading_sees_one_moment_and_holds_up_no_writer(memory):
    with memory.looking(AGENT) as reader:
        elsewhere(lambda: put(memory, "b", "beta"))
        assert list(reader.states(["facts/project/a", "facts/project/b"])) == ["facts/project/a"]
    assert texts(memory, "beta") == ["beta"]


def test_a_read_waits_for_no_writer_and_no_other_session(memory):
    ours, theirs = memory.brief(AGENT).context, memory.brief(AGENT).context
    with memory.store.writing():
        put(memory, "b", "beta", ours)
        assert elsewhere(lambda: texts(memory, context=theirs)) == ["alpha"]
    with memory.store.reading():
        texts(memory, context=ours)
        memory.store.notes.put("shared", {"": "ours"})
        texts(memory)
        elsewhere(lambda: memory.store.notes.put("shared", {"": "theirs"}))
        assert elsewhere(lambda: texts(memory, "alpha", theirs)) == ["alpha"]
    assert memory.store.notes.get("shared") == "ours"


def test_a_read_overtaken_by_its_own_session_sees_that_call_and_keeps_its_work(memory):
    context = memory.brief(AGENT).context
    with memory.reading() as ledger:
        earlier = memory.brief(AGENT).context
        elsewhere(lambda: put(memory, "b", "beta", context))
        reply = recall(Call.resume(ledger, AGENT, context), Question("beta"))
        assert ledger.tip == memory.store.log.tip()
    assert [entry.text for entry in reply.entries] == ["beta"]
    assert texts(memory, "beta", earlier) == ["beta"]


def test_a_write_inside_a_reading_starts_from_the_latest_log(memory):
    with memory.reading():
        elsewhere(lambda: put(memory, "b", "beta"))
        put(memory, "c", "gamma")
    assert (len(texts(memory)), faults(memory)) == (3, [])


def test_a_writer_that_cannot_get_the_lock_says_so_and_can_try_again(cluster, on_postgres, memory):
    with closing(Postgres(cluster.url, on_postgres.project, wait=0.05)) as database:
        hurried = Memory(Store(database))
        with memory.writing(), pytest.raises(StoreUnavailable, match=r"locked.*Nothing was stored"):
            put(hurried, "b", "beta")
        assert put(hurried, "b", "beta").ok


@pytest.mark.parametrize("with_statistics", [False, True])
def test_no_everyday_call_walks_the_log(on_postgres, memory, with_statistics):
    """A plan is kept once it is made, so each call is first made while the log is short."""
    facts, database = 3_000, memory.store.database

    def rows_read():
        sql = (
            "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class"
            " WHERE relnamespace = current_schema()::regnamespace"
        )
        return database.query(sql)[0][0]

    def everyday(n):
        context, read = memory.brief(AGENT).context, {}
        calls = {
            "create": lambda: put(memory, f"new/k{n}", f"first{n}", context),
            "replace": lambda: put(memory, f"new/k{n}", f"second{n}", context),
            "read": lambda: memory.recall(AGENT, Question(f"new/k{n}"), context),
            "search": lambda: memory.recall(AGENT, Question(f"second{n}"), context),
            "brief": lambda: memory.brief(AGENT, f"second{n}"),
        }
        for name, call in calls.items():
            with database.transaction(writing=True):
                before = rows_read()
                context = call().context
                read[name] = rows_read() - before
        return read

    for n in range(3):
        everyday(n)
    for start in range(0, facts, 100):
        writes = [Write(f"old/k{n}", f"Fact {n}", "s") for n in range(start, start + 100)]
        memory.remember(AGENT, writes, None)
    if with_statistics:
        tables = database.query("SELECT tablename FROM pg_tables WHERE schemaname = current_schema")
        on_postgres.execute(f"ANALYZE {', '.join(table for (table,) in tables)}")
    read = everyday(3)
    assert all(0 < rows < facts / 10 for rows in read.values()), read


def test_only_writes_wait_for_the_disk(memory):
    store, show = memory.store, "SHOW synchronous_commit"
    with store.writing():
        assert store.database.query(show) == [("on",)]
    with store.reading():
        assert store.database.query(show) == [("off",)]


def test_service_resumes_unaided_after_a_restart(cluster, memory):
    context = memory.brief(AGENT).context
    cluster.restart()
    context = put(memory, "b", "beta", context).context
    cluster.stop()
    try:
        with pytest.raises(StoreUnavailable, match=r"Connection refused.*Nothing was stored"):
            put(memory, "c", "gamma", context)
    finally:
        cluster.start()
    assert put(memory, "c", "gamma", context).ok


def test_a_crash_loses_no_acknowledged_write_and_a_retry_is_stored_once(cluster, on_postgres):
    acknowledged, failures, going = [], [], [True]

    def write(name):
        memory = on_postgres.open()
        context, n = put(memory, f"{name}/first", name).context, 0
        while going:
            try:
                context = put(memory, f"{name}/k{n}", f"{name} {n}", context).context
                acknowledged.append(f"{name} {n}")
                n += 1
            except StoreUnavailable:
                failures.append(name)
                time.sleep(0.02)

    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(write, name) for name in "xyz"]
        try:
            for _ in range(2):
                until(lambda goal=len(acknowledged) + 30: len(acknowledged) > goal)  # noqa: B008
                cluster.restart(crash=True)
            until(lambda goal=len(acknowledged) + 30: len(acknowledged) > goal)  # noqa: B008
        finally:
            going.clear()
        for writer in writers:
            writer.result()
    memory = on_postgres.open()
    assert failures
    assert set(acknowledged) <= set(texts(memory))
    assert memory.store.log.tip().pos == len(texts(memory)) + 1
    assert faults(memory) == []


def test_a_scrub_waits_until_no_reader_can_see_the_text(cluster, on_postgres, memory):
    put(memory, "scratch/note", "kvxqzjw")
    with ThreadPoolExecutor(1) as pool:
        with on_postgres.connect() as reader:
            reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
            on_postgres.execute("DELETE FROM scratch; DELETE FROM answers")
            scrubbing = pool.submit(memory.store.database.scrub)
            with suppress(TimeoutError):
                scrubbing.result(timeout=1)
        scrubbing.result()
    assert cluster.files_holding("kvxqzjw") == []


def test_a_role_that_cannot_rewrite_the_files_is_told_so(cluster, on_postgres, memory):
    role, schema = f"guest_{on_postgres.project}", on_postgres.schema
    cluster.admin(f"CREATE ROLE {role} LOGIN PASSWORD '{cluster.password}'")
    with closing(Postgres(cluster.url_for(role), on_postgres.project)) as database:
        guest = Memory(Store(database))
        with pytest.raises(StoreUnavailable, match=r"permission denied.*Use a role"):
            texts(guest)
        on_postgres.execute(
            f"GRANT USAGE ON SCHEMA {schema} TO {role};"
            f" GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {schema} TO {role}"
        )
        put(guest, "b", "beta")
        with pytest.raises(StoreUnavailable, match="only the owner"):
            database.scrub()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://trueup:hunter2@{server}/memory", "password authentication failed"),
        ("postgresql://trueup@{server}/memory?password=hunter2", "password authentication"),
        ("postgresql://trueup:{password}@{server}/absent", '"absent" does not exist'),
        ("postgresql://trueup:x@hunter2@{server}/memory", "not a PostgreSQL URL"),
        ("postgresql://trueup:hunter2/x@{server}/memory", "not a PostgreSQL URL"),
        ("postgresql://trueup:hunter2%zz@{server}/memory", "not a PostgreSQL URL"),
        ("mysql://trueup:hunter2@{server}/memory", "not a PostgreSQL URL"),
    ],
)
def test_an_error_names_the_cause_and_never_the_password(cluster, url, cause):
    url = url.format(server=f"127.0.0.1:{cluster.port}", password=cluster.password)
    with pytest.raises((BadInput, StoreUnavailable), match=cause) as caught:
        Postgres(url, "shop").query("SELECT 1")
    printed = "".join(traceback.format_exception(caught.value))
    assert "hunter2" not in printed and cluster.password not in printed


def test_a_database_in_another_encoding_is_refused(cluster):
    cluster.admin("CREATE DATABASE latin OWNER trueup TEMPLATE template0 ENCODING 'LATIN1'")
    with pytest.raises(StoreUnavailable, match="not in UTF-8"):
        Postgres(cluster.url_for("trueup", "latin"), "shop").query("SELECT 1")
