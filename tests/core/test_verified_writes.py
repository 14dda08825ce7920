from datetime import timedelta

import pytest
from support import refused

from trueup import BadInput, Write


def texts(entries):
    return [entry.text for entry in entries]


def test_a_write_under_another_key_is_refused_when_a_fact_that_was_read_has_changed(repo, memory):
    repo.put("finance/pricing", "Pro is $20 a month")
    read = memory.recall("pricing")
    repo.put("finance/pricing", "Pro is $25 a month")
    before = memory.log()

    with refused("stale-context") as refusal:
        memory.remember("marketing/spring", "Pro for $10", source="plan", context=read.context)

    reply = refusal.value.reply
    assert texts(reply.changed) == ["Pro is $25 a month"]
    assert memory.log() == before
    assert not repo.files_holding("Pro for $10")
    memory.remember("marketing/spring", "Pro for $12.50", source="plan", context=reply.context)
    assert repo.texts("marketing/spring") == ["Pro for $12.50"]


def test_a_retry_is_not_starved_by_busy_neighbours(repo, memory):
    repo.put("busy", "version 0")
    context = memory.recall("busy").context
    repo.put("busy", "version 1")
    with refused("stale-context") as refusal:
        memory.remember("mine", "text", source="s", context=context)
    repo.put("busy", "version 2")
    retry = refusal.value.reply.context

    with refused("stale-context"):
        memory.remember("another", "text", source="s", context=retry)
    reply = memory.remember("mine", "text", source="s", context=retry)

    assert texts(reply.changed) == ["version 2"]


def test_a_retry_is_still_checked_against_its_target_and_basis(repo, memory):
    repo.put("price", "10")
    with refused("unseen-version") as refusal:
        memory.remember("price", "11", source="s")
    repo.put("price", "12")
    retry = refusal.value.reply.context
    with refused("stale-context") as refusal:
        memory.remember("price", "11", source="s", context=retry)
    assert texts(refusal.value.reply.entries) == ["12"]


def test_only_a_prompt_retry_after_a_verification_refusal_is_let_off(repo, memory, clock):
    repo.put("price", "20")
    with refused("needs-source") as refusal:
        memory.remember("offer", "10", context=memory.recall("price").context)
    context = refusal.value.reply.context
    repo.put("price", "25")
    with refused("stale-context") as refusal:
        memory.remember("offer", "10", source="s", context=context)
    context = refusal.value.reply.context
    repo.put("price", "30")
    clock.shift(timedelta(hours=2))
    with refused("stale-context"):
        memory.remember("offer", "12.50", source="s", context=context)


def test_a_retry_lands_only_once_all_that_made_it_stale_was_shown(repo, memory):
    addresses = {repo.put(f"long/n{n}", f"old {n}").address for n in range(3)}
    context, shown = memory.recall(within="long").context, set()
    for attempt in range(3):
        for address in addresses:
            repo.put(address, f"{address} {attempt} " + "word " * 700)
        with refused("stale-context") as refusal:
            memory.remember("x", "y", source="s", context=context)
        context = refusal.value.reply.context
        shown |= {entry.address for entry in refusal.value.reply.changed}
    assert shown == addresses
    memory.remember("x", "y", source="s", context=context)


def test_a_read_corrects_stale_knowledge_before_it_becomes_a_refusal(repo, memory):
    repo.put("finance/pricing", "Pro is $20")
    context = memory.recall("finance/pricing").context
    repo.put("finance/pricing", "Pro is $25")
    repo.put("finance/vat", "VAT is 20%")
    repo.put("legal/terms", "Thirty days' notice")

    reply = memory.recall("something else entirely", context=context)

    assert texts(reply.changed) == ["Pro is $25", "VAT is 20%"]
    assert memory.remember("x", "y", source="s", context=reply.context).changed == []


@pytest.mark.parametrize("address", ["work/task", "sensors/build"])
def test_changed_work_and_readings_are_told_but_refuse_nothing(repo, memory, address):
    repo.put(address, "one")
    context = memory.recall(address).context
    repo.put(address, "two")
    assert texts(memory.remember("x", "y", source="s", context=context).changed) == ["two"]


def test_a_new_pinned_fact_makes_every_context_stale(repo, memory):
    context = memory.brief().context
    repo.put("freeze", "No releases this week", pin=True)
    with refused("stale-context") as refusal:
        memory.remember("work/release", "Release 2.0", context=context)
    assert texts(refusal.value.reply.changed) == ["No releases this week"]


def test_a_retired_fact_makes_its_readers_stale(repo, memory):
    repo.put("cache", "The cache is on")
    context = memory.recall("cache").context
    repo.put("cache", None, retire=True, why="removed in 2.0")
    with refused("stale-context") as refusal:
        memory.remember("x", "y", source="s", context=context)
    (entry,) = refusal.value.reply.changed
    assert (entry.status, entry.text) == ("retired", "removed in 2.0")


def test_parallel_reads_add_up_but_an_earlier_hash_gets_no_credit(repo, memory):
    a, b = repo.put("a", "alpha"), repo.put("b", "beta")
    start = memory.brief().context
    memory.recall("facts/project/a", context=start)
    latest = memory.recall("facts/project/b", context=start).context

    with refused("unseen-ref"):
        memory.remember("c", "gamma", source="s", based_on=a.ref, context=start)
    memory.remember("c", "gamma", source="s", based_on=[a.ref, b.ref], context=latest)


def test_own_writes_to_other_entries_never_make_a_session_stale(repo, memory):
    repo.put("a", "alpha")
    context = memory.recall("a").context
    memory.remember("a", "alpha two", source="s", pin=True, context=context)
    repo.put("unrelated/z", "so that the log has moved on")
    memory.remember("b", "beta", source="s", context=context)
    with refused("unseen-version"):
        memory.remember("a", "alpha three", source="s", context=context)


def test_a_version_that_was_read_and_then_replaced_is_no_basis(repo, memory):
    old = repo.put("price", "20")
    context = memory.recall("price").context
    repo.put("price", "25")
    context = memory.recall("price", context=context).context
    with refused("stale-context"):
        memory.remember("offer", "10", source="s", based_on=old.ref, context=context)


def test_an_entry_past_its_date_is_no_basis(repo, memory, clock):
    offer = repo.put("offer", "Half off", until="2030-03-10")
    context = memory.recall("offer").context
    memory.remember("a", "on its last day", source="s", based_on=offer.ref, context=context)
    clock.shift(timedelta(days=1))
    with refused("expired"):
        memory.remember("b", "a day later", source="s", based_on=offer.ref, context=context)


@pytest.mark.parametrize("namespace", ["facts", "decisions"])
def test_a_new_entry_may_not_repeat_a_live_one_in_its_domain(repo, memory, namespace):
    first = repo.put(f"{namespace}/shop/a", "Orders ship on Monday.")
    with refused("duplicate") as refusal:
        memory.remember(f"{namespace}/shop/b", "orders  ship on Monday", source="s")
    assert refusal.value.reply.entries[0].ref == first.ref
    memory.remember(f"{namespace}/other/b", "Orders ship on Monday.", source="s")


def test_an_entry_can_be_renamed_in_one_call(repo, memory):
    repo.put("old", "The same words")
    writes = [Write("old", retire=True, successor="new"), Write("new", "The same words", "s")]
    memory.remember_all(writes, context=memory.recall("old").context)
    assert repo.texts("words") == ["The same words"]


def test_the_same_command_with_the_same_context_is_stored_once_and_answered_alike(repo, memory):
    repo.put("price", "20")
    context = memory.recall("price").context
    first = memory.remember("price", "25", source="s", context=context)
    repo.put("price", "30")
    assert memory.remember("price", "25", source="s", context=context) == first
    assert texts(memory.log("price")) == ["30", "25", "20"]


def test_several_writes_land_together_or_not_at_all(repo, memory):
    with refused("needs-source"):
        memory.remember_all([Write("a", "alpha", "s"), Write("b", "beta")])
    assert repo.texts() == []
    reply = memory.remember_all(
        [Write("a", "alpha", "s"), Write("b", "beta", "s", based_on=("a",))]
    )
    assert texts(reply.entries) == ["alpha", "beta"]


def test_naming_the_current_ref_counts_as_having_seen_it(repo, memory):
    first = repo.put("price", "20")
    memory.remember("price", "25", source="s", replace=first.ref)
    with refused("stale-context"):
        memory.remember("price", "30", source="s", replace=first.ref)


def test_a_retired_entry_is_not_brought_back_blindly(repo, memory):
    repo.put("cache", "The cache is on")
    repo.put("cache", None, retire=True)
    with refused("unseen-version"):
        memory.remember("cache", "The cache is on", source="s")


def test_a_context_expires(memory, clock):
    context = memory.brief().context
    clock.shift(timedelta(days=31))
    with refused("unknown-context") as refusal:
        memory.recall("x", context=context)
    assert refusal.value.reply.context is None


def test_a_context_belongs_to_one_checkout(repo, memory, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "other")
    with type(repo)(tmp_path / "other").open() as other, refused("unknown-context"):
        other.recall("x", context=memory.brief().context)


def test_no_file_holds_a_usable_context(repo, memory):
    context = memory.brief().context
    after = memory.remember("a", "alpha", source="s", context=context).context
    assert repo.files_holding(context) == repo.files_holding(after) == []


def test_losing_the_session_records_costs_only_a_brief(repo):
    repo.put("a", "alpha")
    context = repo.ok("brief")["context"]
    (repo.root / ".git/trueup/sessions.db").write_bytes(b"what a power cut left" * 100)
    assert repo.cli("recall", "a", "--context", context).code == 3
    assert repo.texts("a") == ["alpha"]


def test_changes_that_do_not_fit_in_one_reply_come_with_the_next(repo, memory):
    addresses = [f"facts/long/n{i}" for i in range(6)]
    for address in addresses:
        repo.put(address, f"old {address}")
    context = memory.recall(within="long").context
    for address in addresses:
        repo.put(address, f"{address} " + "word " * 700)
    told = []
    while (reply := memory.recall("zzz", context=context)).changed:
        told.append([entry.address for entry in reply.changed])
        context = reply.context
    assert len(told) > 1
    assert sorted(address for some in told for address in some) == addresses


def test_work_needs_evidence_to_be_done_and_keeps_its_text(repo, memory):
    context = memory.remember("work/checkout", "Build it", source="the plan").context
    with refused("needs-source"):
        memory.remember("work/checkout", done=True, context=context)
    (entry,) = memory.remember(
        "work/checkout", done=True, source="4f2a91c", context=context
    ).entries
    assert (entry.status, entry.text, entry.owner) == ("done", "Build it", "tester")


def test_new_text_needs_its_own_source_and_keeps_the_pin(repo, memory):
    repo.put("price", "20", pin=True)
    context = memory.recall("price").context
    with refused("needs-source"):
        memory.remember("price", "25", context=context)
    assert memory.remember("price", "25", source="s", context=context).entries[0].pinned


def test_text_at_the_limit_is_kept_whole_and_more_is_refused(repo, memory):
    assert memory.remember("a", "字" * 4000, source="s").entries[0].text == "字" * 4000
    with refused("too-long"):
        memory.remember("b", "字" * 4001, source="s")


def test_pinning_past_the_budget_is_refused(repo, memory):
    repo.put("a", "a " * 1500, pin=True)
    with refused("over-budget"):
        repo.put("b", "b " * 1500, pin=True)
    repo.put("a", None, pin=False)
    repo.put("b", "b " * 1500, pin=True)


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("pricing", "facts/project/pricing"),
        ("Finance/Pricing", "facts/finance/pricing"),
        ("work/checkout", "work/project/checkout"),
        ("cafe\u0301/価格", "facts/café/価格"),
        (" decisions/api/v2.1 ", "decisions/api/v2.1"),
    ],
)
def test_an_address_has_one_spelling(memory, given, address):
    assert memory.remember(given, "text", source="s").entries[0].address == address


@pytest.mark.parametrize(
    "address",
    [
        "",
        "a//b",
        "a/b/c",
        "a/b/c/d",
        "facts/work/x",
        "../x",
        "a b",
        "x@1",
        "policy/word/x",
        "x" * 101,
    ],
)
def test_a_malformed_address_is_bad_input(memory, address):
    with pytest.raises(BadInput):
        memory.remember(address, "text", source="s")


@pytest.mark.parametrize("day", ["03/04/2030", "soon", "2030-02-30", "30-01-01"])
def test_a_doubtful_date_is_never_guessed(memory, day):
    with pytest.raises(BadInput, match="YYYY-MM-DD"):
        memory.remember("a", "text", source="s", until=day)


def test_a_context_is_stale_however_often_its_session_has_been_shown_the_entry_since(repo, memory):
    repo.put("price", "Pro is $0")
    early = context = memory.recall("price").context
    for number in range(1, 40):
        repo.put("price", f"Pro is ${number}")
        context = memory.recall("price", context=context).context
    with refused("stale-context"):
        memory.remember("offer", "Half off", source="a", context=early)
    assert memory.remember("price", "Pro is free", source="a", context=context).ok
