"""After nothing but `trueup init`, with the real clients and the real trueup."""

import json
import re

import pytest
from real_clients.harness import CONTEXT, REAL_CLIENTS, Call, Delegate, Replace, Shell, Write

PRICE = "Pro is 20 dollars a month"
OPENING = "Project memory (trueup)"


@pytest.fixture
def shop(workspace):
    workspace.provide_trueup()
    for name in ("README.md", "CLAUDE.md", "GEMINI.md", "AGENTS.md"):
        (workspace.project / name).write_text("# A shop\n")
    workspace.shell("trueup", "init")
    return workspace


def remember(shop, address, text, *options, source="README.md"):
    shop.shell("trueup", "remember", address, text, "--source", source, *options)


def texts(shop, place):
    found = json.loads(shop.shell("trueup", "recall", "--in", place, "--json"))
    return [entry["text"] for entry in found["entries"]]


@pytest.mark.parametrize(
    ("first", "second"), [("claude", "codex"), ("codex", "gemini"), ("gemini", "claude")]
)
def test_what_one_client_learns_the_next_is_told(shop, first, second):
    remember(shop, "work/launch", "Launch is in review")
    fact = {"address": "pricing", "text": PRICE, "source": "README.md"}
    done = {"address": "launch", "text": "Launched", "source": "README.md"}
    account = {"plan_vs_outcome": "Planned a launch; it took longer", "done": [done]}

    run = shop.run(
        first,
        "Launch it.",
        Call("remember", fact | {"context": CONTEXT}),
        Write("notes.txt", "launched\n"),
        Call("closeout", account | {"context": CONTEXT}),
    )

    assert run.exit_code == 0, run.output
    assert run.requests[0].count("Launch is in review") == 1
    assert "Closed out." in run.requests[-1]
    assert "has no closeout" not in run.requests[-1]
    assert (texts(shop, "facts"), texts(shop, "work")) == ([PRICE], ["Launched"])
    assert texts(shop, "decisions/drift") == [account["plan_vs_outcome"]]
    told = shop.run(second, "What is our pricing?").requests[0]
    assert told.count(PRICE) == 1
    assert re.search(r"work/project/launch@\d+ \[DONE", told)
    assert "stopped without" not in told


@pytest.mark.parametrize("client", REAL_CLIENTS)
def test_an_edit_of_a_generated_block_or_the_journal_is_denied(shop, client):
    remember(shop, "pricing", PRICE)
    page = (shop.project / "MEMORY.md").read_text()
    row = next(line for line in page.splitlines() if PRICE in line)

    run = shop.run(
        client,
        "Change it.",
        Replace("MEMORY.md", row, row.replace("20", "25")),
        Write(".trueup/journal/new.jsonl", "{}\n"),
    )

    assert "is computed from trueup's log. Use its `remember`" in run.requests[-1]
    assert "The journal is written by trueup alone" in run.requests[-1]
    assert (shop.project / "MEMORY.md").read_text() == page
    assert not (shop.project / ".trueup/journal/new.jsonl").exists()


@pytest.mark.parametrize("client", REAL_CLIENTS)
def test_a_skipped_closeout_is_pointed_out_once_and_named_in_the_next_brief(shop, client):
    run = shop.run(client, "Write a note.", Write("note.txt", "hello\n"))

    assert run.exit_code == 0, run.output
    assert ["has no closeout" in request for request in run.requests] == [False, False, True]
    assert f"The {client} session" in shop.run("claude", "Hello.").requests[0]


@pytest.mark.parametrize("client", REAL_CLIENTS)
def test_a_ritual_word_reaches_the_model_as_its_ritual(shop, client):
    assert "said a ritual word" in shop.run(client, "OK, wrap up.").requests[0]


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_failure_that_cites_a_file_is_shown_once_when_it_is_edited(shop, client):
    remember(shop, "failures/rounding", "Totals were rounded twice", source="cart.py")

    run = shop.run(client, "Go on.", Write("cart.py", "a = 1\n"), Write("cart.py", "a = 2\n"))

    assert "rounded twice" not in run.requests[0]
    assert run.requests[-1].count("rounded twice") == 1


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_sub_agent_starts_empty_and_cannot_use_its_parents_context(shop, client):
    remember(shop, "pricing", PRICE, "--pin")
    parents = json.loads(shop.shell("trueup", "brief", "--json"))["context"]

    run = shop.run(
        client,
        "Go on.",
        Delegate("Look around."),
        Call("recall", {"query": "pricing", "context": CONTEXT}),
        Call("recall", {"query": "pricing", "context": parents}),
        Call("brief", {}),
        Shell("trueup recall pricing"),
    )

    last = [request for request in run.requests if "You are a sub-agent. For" in request][-1]
    assert "Nothing found" in last
    assert last.count("only with a context that its parent got from `delegate`") == 3
    assert PRICE not in last


def test_claude_code_is_briefed_again_after_compaction(shop):
    shop.run("claude", "Hello.")
    remember(shop, "work/launch", "Launch is in review")

    shop.run("claude", "/compact", options=["--continue"])
    after = shop.run("claude", "Go on.", options=["--continue"]).requests[0]

    assert "continued from a previous conversation" in after
    assert "Launch is in review" in after


def test_codex_is_briefed_again_after_compaction(shop):
    remember(shop, "work/launch", "Launch is in review")
    soon = ["-c", "model_auto_compact_token_limit=1"]

    run = shop.run("codex", "Go on.", Write("note.txt", "hello\n"), options=soon)

    first_context = run.requests[0].partition(OPENING)[2].partition("context: ")[2][:16]
    assert first_context not in run.requests[-1]
    assert "Launch is in review" in run.requests[-1]
