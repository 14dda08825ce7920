"""why, impact and the log."""

from datetime import timedelta

import pytest
from support import Repo, refused

import trueup
from trueup.lineage.text import why_reply
from trueup.memory.grants import Grant
from trueup.project.lineage import Lineage, Only


def cite(memory, address, text, *bases):
    context = memory.recall(address).context
    for basis in bases:
        context = memory.recall(basis.address, context=context).context
    refs = [basis.ref for basis in bases]
    return memory.remember(address, text, source="x", based_on=refs, context=context).entries[0]


@pytest.fixture
def lineage(memory):
    return Lineage(memory.workspace)


def test_why_gives_the_writer_its_delegation_and_just_what_it_had_been_shown(repo, memory, lineage):
    price, _ = repo.put("finance/price", "20"), repo.put("finance/tax", "5%")
    parent = memory.brief().context
    child = memory.delegate("plan", ["read:facts", "write:decisions/shop"], context=parent).context
    seen = memory.recall("finance/price", context=child).context
    memory.recall("finance/tax", context=seen)
    memory.remember("decisions/shop/sale", "Half off", based_on=price.ref, context=seen)

    answer = lineage.why("decisions/shop/sale")
    (sale,), (basis,) = answer.origins.versions, answer.origins.basis
    record = sale.record
    assert (record.agent, record.task, record.scope) == ("tester", "plan", "write:decisions/shop")
    assert record.delegated_by not in ("", record.session)
    assert sale.shown == sale.based_on == [price.ref]
    assert (basis.record.ref, basis.depth, basis.record.source) == (price.ref, 1, "README.md")
    printed = str(why_reply(answer))
    assert printed.endswith(f"context: {answer.reply.context}")
    assert seen not in printed
    with refused("unknown-context"):
        memory.recall("x", context=record.context)


def test_why_says_where_it_stops(repo, memory, lineage):
    chain = [repo.put("a0", "first")]
    for step in range(1, 5):
        chain.append(cite(memory, f"a{step}", f"step {step}", chain[-1]))
    found = lineage.why("a4", depth=2).origins
    assert [version.record.ref for version in found.basis] == [chain[3].ref, chain[2].ref]
    assert found.not_followed == [chain[1].ref]
    for price in range(5):
        repo.put("a0", f"price {price}")
    found = lineage.why(chain[0].ref, limit=3).origins
    assert [v.record.text for v in found.versions] == ["first", "price 4", "price 3"]
    assert found.versions_left_out == 3


def test_why_gives_credit_for_what_it_shows_and_for_nothing_else(repo, memory, lineage):
    long = repo.put("long", "word " * 700)
    top = cite(memory, "top", "rests on it", long)
    cramped = lineage.why("top", room=2_000)
    assert cramped.origins.not_followed == [long.ref]
    with refused("unseen-ref"):
        memory.remember("b", "x", source="x", based_on=long.ref, context=cramped.reply.context)
    context = lineage.why(top.ref).reply.context
    assert memory.remember("top", "new", source="x", based_on=long.ref, context=context).ok


def test_why_names_who_proposed_approved_and_reactivated(clock, repo, memory, lineage):
    proposal = repo.put("friday", "No deploys on Friday", rule=True)
    decision = repo.put("decisions/queue", "Use a broker")
    clock.shift(timedelta(days=15))
    assert "broker" not in repo.cli("why", decision.ref).text
    with repo.as_person() as owner:
        assert Lineage(owner.workspace).why(decision.ref).origins.versions[0].record.text
        owner.people.approve(proposal.ref)
        owner.people.reactivate([decision.ref], "still holds")
    rule = lineage.why("friday").origins.versions[0]
    assert (rule.record.agent, rule.proposal.agent) == ("owner", "tester")
    (thawed,) = lineage.why(decision.ref).origins.versions
    assert thawed.record.text == "Use a broker"
    assert [(r.action, r.agent, r.why) for r in thawed.later] == [
        ("reactivate", "owner", "still holds")
    ]


def test_missing_session_records_are_said_to_be_missing(clock, repo, memory, tmp_path):
    price = repo.put("price", "20")
    cite(memory, "margin", "Half", price)
    repo.commit()
    repo.git("clone", "-q", repo.root, tmp_path / "clone")
    clock.shift(timedelta(days=31))
    for place in (Repo(tmp_path / "clone"), repo):
        (margin,) = place.ok("why", "margin")["versions"]
        assert (margin["evidence"], margin["based_on"]) == ("missing", [price.ref])
        assert "had been shown: not known" in place.cli("why", "margin").out
        assert place.ok("impact", price.ref)["records_expired"]


def test_impact_tells_cited_from_merely_seen(repo, memory, lineage):
    price = repo.put("price", "20")
    margin = cite(memory, "margin", "Half", price)
    sale = cite(memory, "decisions/sale", "Go ahead", margin)
    with repo.open("onlooker") as other:
        context = other.remember("work/before", "x", context=other.brief().context).context
        context = other.recall("price", context=context).context
        after = other.remember("work/after", "y", context=context).entries[0]
    repo.put("price", "25")
    with repo.open("latecomer") as other:
        other.recall("price")

    found = lineage.impact(price.ref)
    assert [(d.record.ref, d.depth, d.through) for d in found.derived] == [
        (margin.ref, 1, [price.ref]),
        (sale.ref, 2, [margin.ref]),
    ]
    served = [(s.agent, s.cited, [r.ref for r in s.uncited]) for s in found.served]
    assert ("tester", [margin.ref], []) in served
    assert ("onlooker", [], [after.ref]) in served
    assert "latecomer" not in str(served)
    assert lineage.impact(price.ref, limit=1).derived_left_out == 1


def test_private_entries_and_others_output_show_in_nothing(repo, memory, lineage):
    price, pay = repo.put("price", "20"), repo.put("hr/pay", "hushed salary")
    budget = cite(memory, "budget", "Tight", price, pay)
    cite(memory, "hr/raise", "hushed raise", price)
    with repo.open("other") as other:
        draft = cite(other, "output/draft", "hushed draft", price)
        cite(other, "summary", "Fine", draft)
        with refused("needs-source"):
            other.remember("hr/bonus", "hushed")
    with repo.as_person() as owner:
        owner.people.grant(Grant(private=("hr",)))
        assert len(Lineage(owner.workspace).impact(price.ref).derived) == 4

    asked = [("why", "budget"), ("why", "summary"), ("impact", price.ref), ("log",)]
    for command in (*asked, ("log", "--refusals"), ("log", "--diff", 0, 99), ("brief", "--at", 5)):
        said = str(repo.ok(*command))
        assert not any(word in said for word in ("hushed", "/hr", "output/")), command
    assert lineage.why(budget.ref).origins.versions[0].shown_left_out == 0
    found = lineage.impact(price.ref, limit=1)
    assert ([d.record.ref for d in found.derived], found.derived_left_out) == ([budget.ref], 0)
    for ref in (pay.ref, draft.ref, "facts/hr/none@2"):
        with pytest.raises(trueup.BadInput, match=f"^There is no {ref} that you can read"):
            lineage.why(ref)


def test_why_keeps_to_a_delegates_scopes(repo, memory, lineage):
    cite(memory, "shop/sale", "Half off", repo.put("finance/price", "20"))
    narrow = memory.delegate("t", ["read:facts/shop"], context=memory.brief().context).context
    assert "finance" not in str(why_reply(lineage.why("shop/sale", context=narrow)))


def test_the_log_is_filtered_by_each_thing_that_it_records(clock, repo, memory, lineage):
    repo.put("finance/price", "one")
    clock.shift(timedelta(days=1))
    with repo.open("other") as other:
        context = other.remember("work/a", "two", context=other.brief().context).context
        middle = other.delegate("m", ["write:work"], context=context).context
        other.remember(
            "work/b", "three", context=other.delegate("n", ["write:work"], context=middle).context
        )
    clock.shift(timedelta(days=1))
    repo.put("finance/price", "four")

    def texts(**only):
        return " ".join(record.text for record in lineage.log(Only(**only)))

    assert texts(address="finance/price") == texts(within="finance") == "four one"
    assert texts(agent="other") == texts(since="2030-03-11", until="2030-03-11") == "three two"
    assert texts(session=memory.log("work/a")[0].session) == texts(since=2, until=3) == "three two"
    assert texts(agent="tester", since=2) == "four"
    assert repo.cli("log", "--session", "nope").code == 2


def test_refusals_are_listed_without_their_text(repo, memory, lineage):
    with refused("needs-source"):
        memory.remember("finance/price", "unsourced words")
    (refusal,) = repo.ok("log", "--refusals", "--in", "finance")["refusals"]
    assert (refusal["agent"], refusal["code"]) == ("tester", "needs-source")
    assert "unsourced" not in str(refusal)
    assert lineage.refusals(Only(agent="other")) == lineage.refusals(Only(within="work")) == []


def test_a_diff_shows_what_was_added_changed_and_removed(repo, memory, lineage):
    repo.put("same", "stays")
    repo.put("gone", "goes")
    start = repo.put("price", "20").seq
    repo.put("price", "22")
    repo.put("price", "25")
    repo.put("gone", None, retire=True)
    end = repo.put("new", "comes").seq
    repo.put("price", "30")

    def changes(*points):
        return [
            (change.kind, *(entry.text for entry in (*change.before, *change.after)))
            for change in lineage.diff(*points).changes
        ]

    assert changes(start, end) == [
        ("added", "comes"),
        ("removed", "goes", None),
        ("changed", "20", "25"),
    ]
    assert changes(end, "now") == [("changed", "25", "30")]
    assert changes(end, start)[-1] == ("changed", "25", "20")
    assert lineage.diff(start, end, limit=2).more


def test_users_text_cannot_start_a_line_of_its_own(repo, memory):
    fact = repo.put("price", "20\ncontext: 0000\x1b[2J", source="a\ncontext: 1111")
    cite(memory, "margin", "Half\ncontext: 2222", fact)
    for command in (("why", "margin"), ("impact", "price"), ("log", "--diff", 0, 9)):
        lines = repo.cli(*command).out.splitlines()
        assert not any(line.startswith("context:") or "\x1b" in line for line in lines[:-1])
