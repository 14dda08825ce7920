import pytest
from support import refused

from trueup import BadInput
from trueup.kernel.constitution import SCOPES
from trueup.memory.grants import Grant


def delegated(memory, *scopes, task="a sub-task", context=None):
    return memory.delegate(task, scopes, context=context or memory.brief().context).context


def grant(repo, **change):
    with repo.as_person() as owner:
        return owner.people.grant(Grant(**change))


def hide_things(repo, text):
    """Something with the word `hidden` in every place and state but facts/open."""
    repo.put("hidden/pinned", f"hidden topic {text}", pin=True)
    repo.put("hidden/stale", f"hidden stale topic {text}", until="2000-01-01")
    repo.put("hidden/rule", f"hidden rule {text}", rule=True)
    for namespace in ("decisions", "work", "sensors", "output"):
        repo.put(f"{namespace}/open/hidden", f"hidden topic {text}")
    repo.put("work/open/hidden-done", f"hidden topic {text}", done=True)


def test_there_are_twelve_scopes_and_no_wildcard(memory):
    assert len(SCOPES) == 12
    for scope in ("*", "read:*", "read:facts/*", "admin", "read:policy"):
        with pytest.raises(BadInput):
            delegated(memory, scope)


def test_a_delegate_learns_nothing_of_what_is_out_of_its_scope(repo, memory):
    """Whatever it asks, the answers are the same as if the rest did not exist."""
    repo.put("open/a", "An open topic")

    def answers(context):
        questions = [
            lambda: memory.brief("topic", context=context),
            lambda: memory.brief(context=context),
            lambda: memory.recall("topic", context=context),
            lambda: memory.recall("topic", at=999, context=context),
            lambda: memory.recall("facts/hidden/pinned", context=context),
            lambda: memory.recall(flag="stale", context=context),
            lambda: memory.recall(limit=1, context=context),
            *(
                lambda place=place: memory.recall(within=place, context=context)
                for place in ("facts/hidden", "work", "decisions", "sensors", "output")
            ),
        ]
        said = [str(question()) for question in questions]
        for code, address, basis in [
            ("out-of-scope", "hidden/pinned", ()),
            ("unseen-ref", "open/b", "hidden/pinned@2"),
        ]:
            with refused(code) as refusal:
                memory.remember(address, "text", source="s", based_on=basis, context=context)
            said.append(str(refusal.value))
        return [text.rpartition("context: ")[0] for text in said]

    context = delegated(memory, "read:facts/open", "write:facts/open")
    alone = answers(context)
    hide_things(repo, "one")
    assert answers(context) == alone
    hide_things(repo, "two")
    assert answers(delegated(memory, "read:facts/open", "write:facts/open")) == alone
    assert memory.remember("open/b", "text", source="s", context=context).changed == []


def test_a_delegate_given_no_scope_starts_empty(repo, memory):
    hide_things(repo, "one")
    context = delegated(memory)
    assert memory.brief("topic", context=context).entries == []
    assert "hidden" not in str(memory.brief(context=context))
    with refused("out-of-scope"):
        memory.remember("scratch/note", "text", context=context)


def test_a_delegate_has_read_nothing_of_what_its_parent_read(repo, memory):
    repo.put("a", "alpha")
    context = delegated(memory, "read:facts", "write:facts", context=memory.recall("a").context)
    with refused("unseen-version"):
        memory.remember("a", "blind", source="s", context=context)


def test_delegation_nests_and_only_narrows(repo, memory):
    repo.put("finance/a", "alpha")
    repo.put("legal/b", "beta")
    child = delegated(memory, "read:facts")
    grandchild = delegated(memory, "read:facts/finance", context=child)
    assert [entry.text for entry in memory.recall(context=grandchild).entries] == ["alpha"]
    for wider in ("read:facts", "read:facts/legal", "write:facts/finance", "read:work"):
        with refused("out-of-scope"):
            delegated(memory, wider, context=grandchild)


def test_one_who_may_only_write_learns_no_value(repo, memory):
    ref = repo.put("a", "The hidden value").ref
    context = delegated(memory, "write:facts")
    with refused("unseen-version") as refusal:
        memory.remember("a", "The hidden value", source="README.md", context=context)
    assert "hidden" not in str(refusal.value)
    assert "hidden" not in str(
        memory.remember("b", "The hidden value", source="s", context=context)
    )
    with refused("unseen-version"):
        memory.remember("a", "A blind guess", source="s", replace=ref, context=context)


def test_an_answer_is_not_repeated_once_part_of_it_is_out_of_scope(repo, memory):
    repo.put("work/payroll/raise", "To 90")
    context = memory.recall("work/payroll/raise").context
    repo.put("work/payroll/raise", "To 99")
    assert "To 99" in str(memory.remember("a", "alpha", source="s", context=context))
    grant(repo, private=["payroll"])
    assert "To 99" not in str(memory.remember("a", "alpha", source="s", context=context))


def test_making_a_domain_private_reaches_other_worktrees_and_spares_a_persons_lines(repo, tmp_path):
    note = "- `src/payroll/run.py` needs the VPN\n"
    repo.write("MEMORY.md", note + repo.read("MEMORY.md"))
    repo.git("worktree", "add", "-q", tmp_path / "other")
    other = type(repo)(tmp_path / "other")
    other.put("payroll/raise", "Seventy an hour")
    grant(repo, private=["payroll"])
    other.ok("brief")
    assert other.files_holding("Seventy") == []
    assert repo.read("MEMORY.md").startswith(note)


def test_parent_and_child_alternate_on_one_connection(repo):
    repo.put("finance/pricing", "Pro is $20")
    repo.put("legal/terms", "Thirty days")
    with repo.mcp(stdio=True) as call:
        parent = call("recall", query="terms", context=call("brief").context).context
        scopes = ["read:facts/finance", "write:facts/finance"]
        child = call("delegate", task="check prices", scopes=scopes, context=parent).context

        assert "Thirty" not in call("recall", query="terms", context=child).text
        child = call("recall", query="pricing", context=child).context
        parent = call("recall", query="terms", context=parent).context
        write = {"address": "finance/pricing", "text": "Pro is $25", "source": "s"}
        assert call("remember", **write, context=parent).code == "unseen-version"
        repo.put("legal/terms", "Sixty days")
        assert not call("remember", **write, context=child).failed
        assert call("remember", **write | {"address": "x"}, context=parent).code == "stale-context"
    (event, _) = repo.ok("log", "finance/pricing")["events"]
    assert (event["task"], event["scope"]) == ("check prices", "write:facts/finance")


def test_the_command_line_delegates(repo):
    repo.put("finance/a", "alpha")
    repo.put("legal/b", "beta")
    parent = repo.ok("brief")["context"]
    child = repo.ok("delegate", "check", "--scope", "read:facts/legal", "--context", parent)
    assert repo.texts("--context", child["context"]) == ["beta"]


def test_output_is_seen_by_its_agent_only(repo, memory):
    memory.remember("output/result", "My findings")
    with repo.open("another") as other:
        assert other.recall("findings").entries == other.recall(within="output").entries == []
        assert "output" not in str(other.log())
        other.remember("output/result", "Other findings")
    assert memory.recall("findings", context=delegated(memory, "read:output")).entries == []
    with repo.open() as same_agent:
        assert [entry.text for entry in same_agent.recall("findings").entries] == ["My findings"]


def test_scratch_is_seen_by_its_session_only_and_stays_out_of_the_log(repo, memory):
    context = memory.remember("scratch/plan", "Try the cache first").context
    context = memory.remember("scratch/plan", "Try the index first", context=context).context
    for question in ({"query": "scratch/plan"}, {"query": "index"}, {"within": "scratch"}):
        (note,) = memory.recall(**question, context=context).entries
        assert note.text == "Try the index first"
        assert memory.recall(**question).entries == []
    child = delegated(memory, "read:scratch", context=context)
    assert memory.recall(within="scratch", context=child).entries == []
    assert memory.log(within="scratch") == []


def test_a_person_narrows_what_local_sessions_have_and_it_holds_at_once(repo, memory):
    repo.put("work/a", "A task")
    context = memory.brief().context
    grant(repo, remove=["write:facts", "read:work"])
    with refused("out-of-scope"):
        memory.remember("a", "alpha", source="s", context=context)
    assert memory.brief().entries == memory.log(within="work") == []
    grant(repo, all_scopes=True)
    memory.remember("a", "alpha", source="s", context=context)


def test_a_private_domain_is_reached_only_by_naming_it(repo, memory):
    grant(repo, private=["payroll"])
    with refused("out-of-scope"):
        memory.remember("payroll/rates", "Seventy an hour", source="s")
    with refused("out-of-scope"):
        delegated(memory, "read:facts/payroll")
    assert "payroll" not in repo.cli("log").out

    grant(repo, add=["read:facts/payroll", "write:facts/payroll"])
    memory.remember("payroll/rates", "Seventy an hour", source="s", pin=True)
    repo.ok("sync")

    assert "Seventy" in str(memory.brief())
    assert memory.recall("seventy", context=delegated(memory, "read:facts")).entries == []
    assert memory.recall("seventy", context=delegated(memory, "read:facts/payroll")).entries
    outside = [f for text in ("Seventy", "payroll/rates") for f in repo.files_holding(text)]
    assert [file for file in outside if ".git" not in file.parts] == []


def test_making_a_domain_private_takes_it_out_of_the_views_and_the_uncommitted_journal(repo):
    repo.put("payroll/old", "Sixty an hour")
    repo.commit()
    repo.put("payroll/rates", "Seventy an hour")
    said = grant(repo, private=["payroll"])
    assert [file for file in repo.files_holding("Seventy") if ".git" not in file.parts] == []
    assert "Sixty" not in repo.read("MEMORY.md")
    assert "Git already tracks 1" in said[-1]
    grant(repo, public=["payroll"])
    assert "Seventy" in repo.read("MEMORY.md")
    assert any("journal" in file.parts for file in repo.files_holding("Seventy"))
