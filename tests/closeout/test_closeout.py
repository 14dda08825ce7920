import json
import re

import pytest
from support import refused

import trueup
from trueup.kernel.citations import citations

PLAN = {"plan_vs_outcome": "Planned checkout and refunds; refunds slipped"}


def item(address, source="README.md", **more):
    return {"address": address, "text": f"About {address}", "source": source} | more


def close(memory, context=None, **lists):
    return memory.closeout(PLAN | lists, context=context or memory.brief().context)


def test_everything_is_sorted_by_the_four_questions(repo, memory):
    repo.write("scratch/mine.txt", "a file of the user's")
    context = memory.remember("scratch/try", "A note", context=memory.brief().context).context

    reply = close(
        memory,
        context,
        facts=[item("finance/pricing")],
        decisions=[item("use-stripe")],
        done=[item("checkout", repo.git("rev-parse", "HEAD"))],
        in_flight=[item("refunds")],
    )

    *stored, drift = [(entry.address, entry.status) for entry in reply.entries]
    assert stored == [
        ("facts/finance/pricing", "current"),
        ("decisions/project/use-stripe", "current"),
        ("work/project/refunds", "current"),
        ("work/project/checkout", "done"),
    ]
    assert repo.texts(drift[0]) == [PLAN["plan_vs_outcome"]]
    assert not memory.recall(within="scratch", context=reply.context).entries
    assert repo.read("scratch/mine.txt") == "a file of the user's"


def test_each_class_of_surprise_has_its_place(memory):
    kinds = ["failure", "discovery", "one-off", "unexplained"]
    reply = close(memory, surprises=[item(kind, kind=kind) for kind in kinds])
    assert [entry.address for entry in reply.entries[:4]] == [
        "facts/failures/failure",
        "facts/project/discovery",
        "decisions/surprises/one-off",
        "work/surprises/unexplained",
    ]


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("needs-reason", {"plan_vs_outcome": " "}),
        ("needs-reason", {"surprises": [item("odd")]}),
        ("needs-source", {"done": [item("checkout", None)]}),
        ("needs-source", {"done": [item("checkout", "Done.")]}),
        ("needs-source", {"done": [item("checkout", "src/gone.py:12")]}),
        ("needs-source", {"done": [item("checkout", "merged in 4f2a91c")]}),
        ("needs-source", {"decisions": [item("why", "see docs/gone.md")]}),
        ("secret", {"decisions": [item("key", text="ghp_" + "a1B2c3" * 6)]}),
    ],
)
def test_a_refused_closeout_stores_nothing_and_keeps_its_scratch(repo, memory, code, fault):
    context = memory.remember("scratch/try", "A note", context=memory.brief().context).context
    with refused(code):
        close(memory, context, facts=[item("pricing")], **fault)
    assert repo.texts("--in", "facts") == repo.texts("--in", "decisions") == []
    assert memory.recall(within="scratch", context=context).entries


@pytest.mark.parametrize(
    "source",
    [
        "src/cart.py:10-20",
        "src/cart.py::test_total",
        "cart.py",
        "docs/my notes.md",
        "removed `README.md`.",
        "feature/checkout",
        "https://example.com/a/b.md",
        "12/12 tests pass on Node.js, and/or by hand",
        "owner/repo#12",
    ],
)
def test_evidence_is_taken_as_people_write_it(repo, memory, source):
    repo.write("src/cart.py", "")
    repo.write("docs/my notes.md", "")
    repo.git("branch", "feature/checkout")
    (repo.root / "README.md").unlink()
    assert close(memory, done=[item("checkout", source)]).entries[0].status == "done"


def test_paths_and_commits_are_found_in_a_sentence():
    found = citations("commit 1234567 and 4f2a91c (see [plan](docs/plan.md#why), src/).")
    assert found == (["docs/plan.md", "src/"], ["1234567", "4f2a91c"])


def test_a_misspelt_list_is_an_error_and_not_lost(repo):
    with repo.mcp() as call:
        answer = call("closeout", **PLAN, fact=[item("pricing")], context=call("brief").context)
    assert answer.failed and "fact" in answer.text
    assert repo.texts("--in", "decisions") == []


def test_an_entry_listed_under_another_namespace_is_an_error(memory):
    with pytest.raises(trueup.BadInput, match="goes to facts"):
        close(memory, facts=[item("work/checkout")])


def test_two_entries_with_one_key_are_an_error_and_neither_is_lost(memory):
    with pytest.raises(trueup.BadInput, match="work/project/checkout is listed 2 times"):
        close(memory, done=[item("checkout")], in_flight=[item("Checkout")])


def test_the_same_closeout_again_is_stored_once_and_the_same_drift_later_is_kept(repo, memory):
    context = memory.brief().context
    first, again = (close(memory, context, facts=[item("pricing")]) for _ in range(2))
    assert (again.entries, again.context) == (first.entries, first.context)
    close(memory)
    assert len(repo.texts("--in", "decisions/drift")) == 2


def test_a_stale_closeout_is_refused_and_its_retry_lands(repo, memory):
    repo.put("pricing", "20")
    context = memory.recall("pricing").context
    repo.put("pricing", "25")
    with refused("stale-context") as caught:
        close(memory, context)
    assert close(memory, caught.value.reply.context).ok


def test_the_answer_accounts_for_loose_ends_in_eight_lines(repo, memory):
    repo.write("INDEX.md", "| README.md | the start |\n")
    repo.commit()
    repo.write("README.md", "changed")
    repo.write("tools/new file.py", "")
    memory.remember("never-force-push", "Never force-push", source="README.md", rule=True)
    context = memory.brief().context
    repo.put("work/other", "Someone else's")
    many = {
        name: [item(f"{name}-{number}") for number in range(20)]
        for name in ("facts", "decisions", "done", "in_flight")
    }

    lines = str(close(memory, context, **many)).split("\n")

    assert len(lines) == 8
    assert lines[1].endswith("and 15 more")
    assert "Still in flight: work/" in lines[3] and lines[3].endswith("and 16 more")
    assert lines[4] == "Waits for a person (trueup review): facts/project/never-force-push"
    assert lines[5] == "Uncommitted: README.md. Untracked: tools/new file.py"
    assert "INDEX.md lacks" in lines[6] and "tools/" in lines[6]


def test_closeout_writes_the_journal_again_and_adds_to_the_map(repo, memory):
    repo.put("pricing", "Twenty dollars")
    for file in list((repo.root / ".trueup/journal").rglob("*.jsonl")):
        file.unlink()
    repo.write("cart.py", '"""Carts."""')
    close(memory)
    assert any(file.suffix == ".jsonl" for file in repo.files_holding("Twenty dollars"))
    assert "| `cart.py` | Carts |" in repo.read("INDEX.md")


def test_the_command_reads_a_file_or_standard_input(repo):
    repo.write("a.json", "\ufeff" + json.dumps(PLAN | {"facts": [item("a")]}, indent=1))
    context = repo.ok("closeout", "a.json", "--context", repo.ok("brief")["context"])["context"]
    piped = json.dumps(PLAN | {"facts": [item("b")]})
    assert repo.process("closeout", "--context", context, stdin=piped).code == 0
    assert sorted(repo.texts("--in", "facts")) == ["About a", "About b"]
    broken = repo.process("closeout", "--context", context, stdin="{")
    assert broken.code == 2 and "not a JSON object" in broken.err
    assert repo.process("closeout", stdin=piped).code == 2


def test_json_is_taken_as_people_type_it(repo):
    ref = repo.put("pricing", "Pro is $20").ref
    context = repo.ok("recall", "pricing")["context"]
    fact = json.dumps(item("a", based_on=ref, until=None))
    typed = f'{{"plan_vs_outcome": "Fine", // ok\r\n"context": "{context}", "facts": [{fact},],}}'
    assert repo.process("closeout", stdin=f"```json\n{typed}\n```\n").code == 0
    assert repo.texts("facts/project/a") == ["About a"]


def test_a_list_that_stands_twice_is_an_error_and_not_lost(repo):
    twice = '{"plan_vs_outcome": "Fine", "facts": [], "facts": []}'
    result = repo.process("closeout", "--context", repo.ok("brief")["context"], stdin=twice)
    assert result.code == 2 and '"facts" stands 2 times' in result.err


def test_a_person_is_asked_the_questions_and_again_for_evidence_that_is_not_there(repo):
    repo.put("work/refunds", "Waiting for the bank")
    fact, done = "Pro is $20\nPro price\ndocs/gone.md\n\nREADME.md\n", "Works\nrefunds\nREADME.md\n"
    surprise = "CI was down\none-off\nci\n"
    result = repo.terminal("closeout", typed=f"As planned\n{fact}\n\n{done}\n\n{surprise}\n")
    assert "Waiting for the bank" in result.out and "which does not exist" in result.out
    assert "Done: work/project/refunds" in result.out
    assert repo.texts("facts/project/pro-price") == ["Pro is $20"]
    assert repo.texts("decisions/surprises/ci") == ["CI was down"]


def test_a_persons_answers_outlive_a_refusal_and_can_be_sent_again(repo):
    repo.put("pricing", "Pro is $20")
    typed = "As planned\nPro is $25\npricing\nREADME.md\n\n\n\n\n\nn\n"
    result = repo.terminal("closeout", typed=typed)
    assert result.code == 3 and repo.texts("pricing") == ["Pro is $20"]
    kept = re.search(r"run: trueup closeout (\S+)", result.out)[1]
    assert repo.terminal("closeout", kept, typed="y\n").code == 0
    assert repo.texts("pricing") == ["Pro is $25"]


def test_the_whole_tool_list_is_at_most_5000_bytes(repo):
    with repo.mcp() as call:
        listed = call.list()
    assert "closeout" in [tool.name for tool in listed.tools]
    result = listed.model_dump(mode="json", by_alias=True, exclude_none=True)
    reply = json.dumps({"jsonrpc": "2.0", "id": 1, "result": result}, separators=(",", ":"))
    assert len(reply.encode()) <= 5_000
