import getpass
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from support import refused

from trueup.client_facts import CLIENTS
from trueup.memory.grants import Grant

MARKERS = [marker for client in CLIENTS.values() for marker in client.shell_markers]
COMMANDS = [
    ["review"],
    ["reactivate", "decisions/queue"],
    ["grant", "--private", "payroll"],
    ["words", "add", "synergy", "--tier", "block"],
    ["words", "retire", "listed"],
    ["erase", "decisions/queue"],
    ["restore", "../backup.jsonl"],
]


@pytest.fixture
def people(repo):
    with repo.as_person() as owner:
        yield owner.people


@pytest.fixture
def busy(repo, people):
    repo.put("decisions/queue", "Use Redis")
    repo.put("friday", "Never deploy on Friday", rule=True)
    people.add_word("listed", "prompt")
    repo.ok("backup", "../backup.jsonl")
    return repo


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: "-".join(command[:2]))
def test_a_persons_command_needs_a_terminal_no_marker_and_a_yes(busy, command):
    before = busy.ok("log")
    piped = busy.process(*command, "--json", stdin="y\n")
    assert (piped.code, piped.json["code"]) == (3, "needs-person")
    marked = busy.terminal(*command, typed="y\n", env={"CLAUDECODE": "1"})
    assert marked.code == 3
    assert "needs-person" in marked.out
    assert "[y/N" in busy.terminal(*command, typed="\n").out
    assert busy.ok("log") == before

    assert busy.terminal(*command, typed="y because I checked\n").code == 0

    with busy.as_person() as owner:
        decided = [record for record in owner.log() if record.why == "because I checked"]
    assert [record.agent for record in decided] == [getpass.getuser()]


@pytest.mark.parametrize("marker", [*MARKERS, "TRUEUP_AGENT"])
def test_every_clients_marker_tells_an_agent_from_a_person(repo, marker):
    assert repo.terminal("review", env={marker: "1"}).code == 3


def test_the_python_api_and_mcp_have_no_way_to_act_as_a_person(busy, memory):
    for act in (
        lambda people: people.approve("friday"),
        lambda people: people.queue(),
        lambda people: people.reactivate(["decisions/queue"]),
        lambda people: people.grant(Grant(all_scopes=True)),
        lambda people: people.add_word("x", "block"),
        lambda people: people.erase("decisions/queue"),
        lambda people: people.restore(busy.root.parent / "backup.jsonl"),
    ):
        with refused("needs-person"):
            act(memory.people)
    with busy.mcp() as call:
        names = {tool.name for tool in call.list().tools}
    assert names <= {"brief", "recall", "remember", "closeout", "delegate", "why"}


def test_an_agents_rule_is_a_proposal_and_is_never_served_as_current(repo, memory, people):
    proposal = repo.put("friday", "Never deploy on Friday", rule=True)
    assert proposal.status == "pending"
    pages = (str(memory.brief("deploy")), repo.read("MEMORY.md"), repo.read("NOW.md"))
    assert not any("Never deploy" in page for page in pages)
    assert memory.recall("deploy").entries == []
    read = memory.recall("friday")
    assert [entry.status for entry in read.entries] == ["pending"]
    with refused("unseen-ref"):
        memory.remember("x", "y", source="s", based_on=proposal.ref, context=read.context)

    people.approve(proposal.ref, "we learned this the hard way")

    assert "# Iron rules\nfacts/project/friday" in str(memory.brief())
    assert "Never deploy" in repo.read("MEMORY.md").partition("## Iron rules")[2]
    assert people.queue() == []


def test_changing_a_rule_is_a_proposal_too_and_review_shows_the_diff(repo, people):
    people.approve(repo.put("friday", "Never deploy on Friday", rule=True).ref)
    assert repo.put("friday", "Deploy whenever").status == "pending"
    result = repo.terminal("review", typed="r too risky\n")
    assert "- Never deploy on Friday\n+ Deploy whenever" in result.out
    assert repo.texts("friday") == ["Never deploy on Friday"]
    assert repo.ok("log")["events"][0].items() >= {"action": "reject", "why": "too risky"}.items()


def test_a_person_adds_a_rule_with_one_yes(repo):
    result = repo.terminal(
        "remember", "friday", "No Fridays", "--source", "s", "--rule", typed="y\n"
    )
    assert result.code == 0
    assert "No Fridays" in repo.read("MEMORY.md")


def test_retiring_a_rule_needs_a_reason_lists_what_rests_on_it_and_tells_readers(
    repo, memory, people
):
    people.approve(repo.put("friday", "Never deploy on Friday", rule=True).ref)
    context = memory.brief().context
    plan = memory.remember(
        "plan", "Ship on Thursday", source="s", based_on="friday", context=context
    )
    with refused("needs-reason"):
        repo.put("friday", None, retire=True)

    with refused("needs-reason"):
        repo.put("friday", None, retire=True, successor="ops/windows")
    repo.put("ops/windows", "Deploy within the agreed windows")
    proposal = repo.put("friday", None, retire=True, successor="ops/windows")
    (item,) = people.queue()
    assert item.dependents == [plan.entries[0].ref]
    people.approve(proposal.ref)

    (told,) = memory.recall("anything", context=plan.context).changed
    assert (told.status, told.text) == ("retired", "see facts/ops/windows")


def test_an_outdated_proposal_cannot_be_approved_and_holds_up_no_other(repo, people):
    people.grant(Grant(guard=["money"]))
    repo.put("money/limit", "The limit is 10")
    second = repo.put("money/limit", "The limit is 99")
    repo.put("money/fee", "The fee is 2")

    result = repo.terminal("review", typed="y\nn\ny\n")

    assert "Outdated: facts/money/limit has changed" in result.out
    assert repo.texts("--in", "money") == ["The fee is 2", "The limit is 10"]
    with refused("outdated"):
        people.approve(second.ref)


def test_a_proposal_whose_basis_has_changed_is_outdated(repo, memory, people):
    repo.put("price", "20")
    context = memory.recall("price").context
    memory.remember(
        "floor", "Never below 20", source="s", rule=True, based_on="price", context=context
    )
    repo.put("price", "15")
    assert "based on" in people.queue()[0].outdated


def test_a_guarded_domain_takes_writes_only_under_leave_that_has_not_expired(repo, people, clock):
    people.grant(Grant(guard=["money"]))
    assert repo.put("money/a", "one").awaits == ("pre-authorization",)
    people.grant(Grant(allow=["money"], until="2030-03-11", agent="tester"))
    assert repo.put("money/b", "two").status == "current"
    with repo.open("another") as other:
        assert other.remember("money/c", "three", source="s").entries[0].status == "pending"
    clock.shift(timedelta(days=2))
    assert repo.put("money/d", "four").status == "pending"
    people.grant(Grant(allow=["money"], until="2030-04-01"))
    people.grant(Grant(revoke=["money"]))
    assert repo.put("money/e", "five").status == "pending"


def test_personal_data_waits_in_the_store_alone_until_a_person_classifies_it(repo, people):
    phone = "+44 20 7946 0958"
    proposal = repo.put("contact", f"Call the buyer on {phone}")
    repo.ok("sync")
    assert proposal.awaits == ("classification",)
    assert phone not in repo.cli("recall", "contact").out + repo.cli("log").out
    assert [file for file in repo.files_holding(phone) if ".git" not in file.parts] == []
    people.approve(proposal.ref, "it is the switchboard")
    assert phone in repo.read("MEMORY.md")


def test_personal_data_in_an_owner_waits_too(repo):
    assert repo.put("work/a", "A task", owner="j.roe@mailbox.org").awaits == ("classification",)


def test_a_task_with_personal_data_or_a_secret_is_not_recorded(repo, memory):
    for n, task in enumerate(["call +44 20 7946 0958", "log in with password=Xk29vPq81zLm"]):
        memory.remember(f"a{n}", f"text {n}", source="s", context=memory.brief(task).context)
        assert repo.files_holding(task[-12:]) == []


def test_the_trust_building_period_makes_new_facts_proposals_for_two_weeks(repo, people, clock):
    people.grant(Grant(trust_period=True))
    assert repo.put("a", "alpha").awaits == ("trust-building",)
    assert repo.put("work/a", "A task").status == "current"
    clock.shift(timedelta(days=14))
    assert repo.put("b", "beta").status == "current"


def test_last_months_writes_are_sampled_for_a_sign_off(repo, people):
    last_month = datetime.now(UTC).replace(day=1) - timedelta(days=5)
    with time_machine.travel(last_month):
        for n in range(14):
            repo.put(f"n{n}", f"fact {n}")
        assert people.queue() == []
    (item,) = people.queue()
    assert (item.kind, item.subject, len(item.entries)) == ("audit", f"{last_month:%Y-%m}", 10)
    assert repo.terminal("review", typed="y all sound\n").code == 0
    assert people.queue() == []


def test_the_five_kinds_of_decision_stay_distinct_in_the_log(repo, people, clock):
    repo.put("oops", "A mistake")
    people.approve(repo.put("friday", "No Fridays", rule=True).ref, "1")
    people.grant(Grant(guard=["money"]), "2")
    people.erase("oops", "3")
    people.grant(Grant(private=["payroll"]), "4")
    people.sign_audit("2030-02", "5")
    with repo.as_person() as owner:
        decided = {r.why: (r.agent, *r.decided) for r in owner.log() if r.why}
    kinds = ["red-line", "pre-authorization", "irreversible", "classification", "audit"]
    assert decided == {str(n): ("owner", kind) for n, kind in enumerate(kinds, 1)}


def test_other_grounds_for_retiring_a_rule_are_another_proposal(repo):
    with repo.as_person() as owner:
        owner.people.approve(repo.put("push", "Never push to main", rule=True).ref)
        repo.put("protection", "The host protects main")
        first = repo.put("push", None, retire=True, why="It is old")
        assert repo.put("push", None, retire=True, why="It is old").ref == first.ref
        second = repo.put("push", None, retire=True, successor="protection")
        assert "see facts/project/protection" in second.text
        assert [item.subject for item in owner.people.queue()] == [first.ref, second.ref]
