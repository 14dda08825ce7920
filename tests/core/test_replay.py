"""The state and the pages are a function of the log, and of nothing else."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from unittest.mock import patch

import time_machine
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Repo

from trueup import BadInput, Refused, Write
from trueup.config import Config
from trueup.kernel.context import Caller
from trueup.memory import Memory, review
from trueup.memory.integrity import verify
from trueup.memory.recall import Question
from trueup.store import Store
from trueup.store.sqlite import SQLite
from trueup.views import pages
from trueup.views.pages import views_of
from trueup.views.writer import reader_for_views

ADDRESSES = ["facts/a/x", "facts/a/y", "facts/b/x", "decisions/a/x", "work/a/x", "sensors/a/x"]
LANES = ["", "", "feature", "fix"]

steps = st.lists(
    st.tuples(
        st.sampled_from(ADDRESSES),
        st.sampled_from(["one", "two", "三", "four\nlines"]),
        st.sampled_from(
            [
                {},
                {},
                {"pin": True},
                {"pin": False},
                {"rule": True},
                {"retire": True},
                {"done": True},
                {"until": "2030-03-12"},
                {"until": "2030-03-01"},
                {"until": "never"},
            ]
        ),
        st.sampled_from(LANES),
        st.sampled_from([0, 0, 1, 30, 200]),
        st.sampled_from([None, None, review.approve, review.reject]),
    ),
    min_size=5,
    max_size=30,
)


def everything(memory):
    with memory.reading() as ledger:
        assert verify(ledger).faults == []
        readers = [reader_for_views(ledger, lane) for lane in LANES]
        drawn = [view.render(reader) for reader in readers for view in views_of(Config())]
        return ledger.store.heads.of(ADDRESSES), [r.counts("facts") for r in readers], drawn


@settings(max_examples=60)
@given(steps, st.randoms(use_true_random=False))
def test_replaying_the_log_in_any_order_gives_the_same_state_and_pages(steps, chance):
    lived, replayed = Memory(Store(SQLite(None))), Memory(Store(SQLite(None)))
    with time_machine.travel(datetime(2030, 3, 10, tzinfo=UTC), tick=False) as clock:
        for address, text, options, lane, hours, verdict in steps:
            clock.shift(timedelta(hours=hours))
            caller = Caller("agent", lane=lane)
            with suppress(Refused, BadInput):
                context = lived.recall(caller, Question(address)).context
                (entry,) = lived.remember(
                    caller, [Write(address, text, "s", **options)], context
                ).entries
                if verdict:
                    person = Caller("owner", person=True)
                    lived.decide(person, "review", "", partial(verdict, ref=entry.ref))
        rows = [(row.event, row.lane) for row in lived.store.log.after()]
        chance.shuffle(rows)
        for row in rows:
            with replayed.writing() as ledger:
                ledger.put([row])

        assert everything(replayed) == everything(lived)


@settings(max_examples=25)
@given(steps)
def test_pages_redrawn_write_by_write_equal_pages_drawn_afresh(tmp_path_factory, steps):
    repo = Repo(tmp_path_factory.mktemp("redrawn"))
    repo.ok("init")
    with (
        time_machine.travel(datetime(2030, 3, 10, tzinfo=UTC), tick=False) as clock,
        patch.object(pages, "SHORTEST_ROW", 7_000),
        repo.open() as memory,
    ):
        for address, text, options, _, hours, _ in steps:
            clock.shift(timedelta(hours=hours))
            with suppress(Refused, BadInput):
                context = memory.recall(address).context
                memory.remember(address, text, source="s", context=context, **options)
            assert memory.sync(check=True).diff == ""
