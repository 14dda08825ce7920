import json
import os
import sqlite3
import subprocess
import sys

import pytest
from clients.hooked import Client, context_in
from support import Repo

from trueup.checkout import Checkout
from trueup.clients.hooks import EVENTS
from trueup.clients.hooks.glance import locate
from trueup.project.link import link_file
from trueup.store import hook_faults


@pytest.fixture
def claude(repo):
    return Client(repo)


@pytest.mark.parametrize("name", ["claude", "codex", "cursor", "copilot"])
def test_a_session_starts_with_the_brief_and_a_context_that_has_read_it(repo, memory, name):
    repo.put("pricing", "Pro is $20", pin=True)
    printed = Client(repo, name)("session-start")
    assert "Pro is $20" in printed
    assert memory.remember("pricing", "$25", source="a", context=context_in(printed)).ok


def test_a_hook_run_from_two_settings_files_injects_once(repo, claude, clock):
    assert Client(repo, "cursor")("session-start")
    assert not claude("session-start", cursor_version="3", source="startup")
    assert claude("prompt", prompt="wrap up") and not claude("prompt", prompt="wrap up")
    clock.shift(10)
    assert claude("prompt", prompt="wrap up")


def test_compaction_briefs_again_forgets_what_was_read_and_keeps_scratch(repo, memory, claude):
    repo.put("pricing", "Pro is $20")
    memory.remember("scratch/try", "A note", context=context_in(claude("session-start")))
    assert "Pro is $20" in claude("prompt", prompt="our pricing?")
    context = context_in(claude("session-start", source="compact"))
    assert memory.recall(within="scratch", context=context).entries[0].text == "A note"
    assert "Pro is $20" in claude("prompt", prompt="pricing, again?")


def test_a_brief_that_would_be_cut_is_not_counted_as_shown(repo):
    for number in range(12):
        repo.put(f"work/task-{number}", "価格" * 300)
    codex = Client(repo, "codex")
    printed = codex("session-start")
    assert "Call its `brief` tool" in printed and "context:" not in printed
    assert not codex("prompt", prompt="Go on")
    assert "価格" in Client(repo, session="s2")("session-start")


def test_a_prompt_brings_changes_and_clear_matches_once_or_nothing(repo, claude):
    repo.put("deploys", "Releases go out from the staging cluster on Tuesdays")
    repo.put("colours", "The cluster diagram is blue")
    claude("session-start")
    assert not claude("prompt", prompt="Rename the cluster variable")
    printed = claude("prompt", prompt="When do releases leave staging?")
    assert "Tuesdays" in printed and "blue" not in printed
    assert not claude("prompt", prompt="So releases leave staging when?")
    repo.put("deploys", "Releases go out on Fridays")
    assert "Fridays" in claude("prompt", prompt="Go on")
    assert not claude("prompt", prompt="Carry on")


def test_hooks_follow_a_session_that_the_model_opened_itself(repo, memory, claude):
    repo.put("pricing", "Pro is $20")
    claude("session-start")
    own = memory.brief().context
    assert not claude.tool(own)
    memory.recall("pricing", context=own)
    repo.put("pricing", "Pro is $25")
    assert "Pro is $25" in claude("prompt", prompt="Go on")


def test_the_users_own_ritual_words_replace_the_usual_ones(repo, claude):
    repo.write(".trueup/config.toml", '[rituals]\ncloseout = ["收工"]\n')
    claude("session-start")
    assert "`closeout`" in claude("prompt", prompt="好的，收工吧")
    assert "facts/failures/" in claude("prompt", prompt="That's wrong.")
    assert not claude("prompt", prompt="wrap up")


def test_only_the_generated_part_of_a_page_is_closed_to_edits(repo, claude):
    repo.put("pricing", "Pro is twenty")
    page = repo.read("MEMORY.md") + "\nMine.\n"
    repo.write("MEMORY.md", page.replace("\n", "\r\n"))

    def write(path, content):
        given = {"file_path": path, "content": content}
        return claude("before-tool", tool_name="Write", tool_input=given)

    assert "deny" in claude.edit("MEMORY.md", "twenty", "thirty")
    assert "deny" in claude.edit("MEMORY.md", "<!-- trueup:end -->", "")
    assert "deny" in write("MEMORY.md", "All new")
    assert "deny" in write("src/../.trueup/journal/a.jsonl", "{}")
    assert not claude.edit("MEMORY.md", "Mine.", "Ours.")
    assert not write("MEMORY.md", page + "More.\n")
    repo.write("docs/pages.md", "```\n<!-- trueup:begin -->\nrow\n<!-- trueup:end -->\n```\n")
    assert not claude.edit("docs/pages.md", "row", "rows")


def test_facts_that_cite_a_file_are_shown_once_and_only_for_that_file(repo, claude):
    repo.put("totals", "Totals are in cents", source="src/cart.py:12")
    repo.put("failures/rounding", "cart.py rounded twice")
    repo.put("other", "Another cart", source="old/cart.py")
    claude("session-start")
    assert not claude.edit("src/art.py")
    printed = claude.edit("src/cart.py")
    assert printed.index("rounded twice") < printed.index("in cents")
    assert "Another cart" not in printed
    assert not claude.edit("src/cart.py")
    repo.put("tax", "Tax comes last", source="src/cart.py")
    printed = claude.edit("src/cart.py")
    assert "Tax comes last" in printed and "in cents" not in printed


def test_what_a_client_cannot_inject_is_not_counted_as_shown(repo):
    repo.put("totals", "Totals are in cents", source="cart.py")
    gemini = Client(repo, "gemini")
    assert not gemini("session-start")
    assert "1 more fact" in gemini("prompt", prompt="Hello")
    assert not gemini("before-tool", tool_name="replace", tool_input={"file_path": "cart.py"})
    assert "in cents" in gemini("prompt", prompt="Check the totals")


def test_an_edit_that_needs_no_answer_loads_neither_memory_nor_click(repo):
    repo.put("totals", "Totals are in cents", source="cart.py")
    loaded = subprocess.check_output(
        [sys.executable, "-X", "importtime", "-m", "trueup", "hook", "claude", "before-tool"],
        input=json.dumps({"tool_name": "Edit", "tool_input": {"file_path": "pay.py"}}),
        cwd=repo.root,
        stderr=subprocess.STDOUT,
        text=True,
    ).split()
    assert "sqlite3" in loaded
    assert {"click", "msgspec", "trueup.memory"}.isdisjoint(loaded)


def test_the_quick_look_finds_the_same_store_as_everything_else(repo, tmp_path):
    repo.git("worktree", "add", tmp_path / "linked")
    for folder in (repo.root / "apps/web", tmp_path / "plain"):
        (folder / "src").mkdir(parents=True)
        Repo(folder).ok("init", "--here")
    for folder in ("shop/apps", "linked", "shop/apps/web/src", "plain/src"):
        place, checkout = locate(str(tmp_path / folder)), Checkout.find(tmp_path / folder)
        assert (place.root, place.store) == (str(checkout.root), str(checkout.store_folder))
        assert place.link == str(link_file(checkout))


def test_a_sub_agent_has_only_what_was_delegated(repo, memory, claude):
    repo.put("finance/totals", "Totals are in cents", source="cart.py")
    repo.put("legal/terms", "Terms are fixed", source="cart.py")
    parents = context_in(claude("session-start"))
    empty = context_in(claude("subagent-start", agent_id="a1"))
    assert not memory.recall("totals", context=empty).entries
    assert "deny" in claude.tool(parents, agent_id="a1")
    assert "deny" in claude.tool(None, agent_id="a1")
    assert not claude.edit("cart.py", agent_id="a1")
    given = memory.delegate("sum", "read:facts/finance", context=parents).context
    assert not claude.tool(given, agent_id="a1")
    printed = claude.edit("cart.py", agent_id="a1")
    assert "in cents" in printed and "Terms" not in printed
    assert "in cents" in claude.edit("cart.py")


def test_a_sub_agents_shell_needs_a_delegated_context_too(memory, claude):
    def shell(command, **fields):
        return claude("before-tool", tool_name="Bash", tool_input={"command": command}, **fields)

    parents = context_in(claude("session-start"))
    given = memory.delegate("sum", "read:facts", context=parents).context
    assert "deny" in shell("trueup brief", agent_id="a1")
    assert "deny" in shell(f"trueup recall a --context {parents}", agent_id="a1")
    assert not shell(f"trueup recall a --context {given}", agent_id="a1")
    assert not shell("trueup check && ls", agent_id="a1")
    assert not shell("trueup brief")


def test_an_agent_that_another_hook_just_sent_back_is_reminded_later(repo, claude):
    claude("session-start")
    repo.write("cart.py", "")
    assert not claude("stop", stop_hook_active=True)
    assert "closeout" in claude("stop")


def test_work_after_a_closeout_needs_another_and_a_commit_of_it_does_not(repo, memory, claude):
    context = context_in(claude("session-start"))
    repo.write("cart.py", "")
    os.utime(repo.root / "cart.py", (1, 1))
    memory.closeout({"plan_vs_outcome": "As planned"}, context=context)
    assert not claude("stop")
    repo.commit()
    assert not claude("stop")
    repo.write("cart.py", "more")
    assert "closeout" in claude("stop")
    assert not claude("stop")
    assert "claude session s1 changed files" in str(memory.brief())


def test_hooks_go_on_while_the_config_is_broken(repo, claude):
    repo.put("pricing", "Pro is $20", pin=True)
    repo.write(".trueup/config.toml", "[habits")
    assert "Pro is $20" in claude("session-start")
    assert "`closeout`" in claude("prompt", prompt="wrap up")


def test_a_first_prompt_does_not_call_left_out_what_it_shows(repo, claude):
    repo.put("pricing", "Pro is $20")
    printed = claude("prompt", prompt="our pricing")
    assert "Pro is $20" in printed and "left out" not in printed


def test_half_a_character_in_a_prompt_is_no_fault(repo, claude):
    repo.put("pricing", "Pro is $20")
    claude("session-start")
    assert "Pro is $20" in claude("prompt", prompt="our pricing \ud83d\0")


def test_stop_reminds_once_and_only_after_a_change_of_this_session(repo, memory, claude):
    repo.write("earlier.py", "")
    claude("session-start")
    repo.put("pricing", "Pro is $20")
    assert not claude("stop")
    repo.write("cart.py", "")
    repo.commit()
    assert "closeout" in claude("stop")
    assert not claude("stop", stop_hook_active=True) and not claude("stop")
    assert "claude session s1 changed files" in str(memory.brief())
    assert "changed files" not in str(memory.brief())


@pytest.mark.parametrize("own_session", [False, True])
def test_after_a_closeout_nothing_reminds(repo, claude, own_session):
    context = context_in(claude("session-start"))
    repo.write("cart.py", "")
    with repo.open("claude") as memory:
        context = memory.brief().context if own_session else context
        memory.closeout({"plan_vs_outcome": "As planned"}, context=context)
    assert not claude("stop")
    assert "changed files" not in Client(repo, session="s2")("session-start")


def test_a_session_killed_in_mid_turn_is_named(repo, claude):
    claude("session-start")
    claude("prompt", prompt="Go on")
    repo.write("cart.py", "")
    assert "claude session s1" in Client(repo, "codex", "s2")("session-start")


@pytest.mark.parametrize("fault", ["damaged", "locked", "not-json"])
def test_a_hook_never_breaks_the_client_and_its_fault_is_kept(repo, fault):
    store, stdin = repo.root / ".git/trueup", json.dumps({"session_id": "s1"})
    if fault == "damaged":
        (store / "log.db").write_bytes(b"nonsense" * 1000)
    elif fault == "locked":
        holder = sqlite3.connect(store / "sessions.db")
        holder.execute("BEGIN EXCLUSIVE")
    else:
        stdin = "\0{"
    assert repo.process("hook", "claude", "session-start", stdin=stdin) == (0, "", "")
    assert fault.replace("not-json", "JSON") in hook_faults.recent(store).cause
    if fault == "locked":
        holder.close()
    reported = "store is damaged" if fault == "damaged" else "The hook claude session-start failed"
    assert reported in repo.cli("check").text


@pytest.mark.parametrize("event", [*EVENTS, "from-a-later-release"])
def test_outside_a_project_a_hook_is_silent(tmp_path, event):
    stdin = json.dumps({"session_id": "s1"})
    assert Repo(tmp_path).process("hook", "claude", event, stdin=stdin) == (0, "", "")


def test_a_fresh_clone_with_no_store_is_briefed_from_the_journal(repo, tmp_path):
    repo.put("pricing", "Pro is $20", pin=True)
    repo.commit()
    repo.git("clone", repo.root, tmp_path / "clone")
    assert "Pro is $20" in Client(Repo(tmp_path / "clone"))("session-start")
