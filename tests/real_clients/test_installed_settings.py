import pytest
from real_clients.harness import REAL_CLIENTS, Write

from trueup.client_facts import CLIENTS
from trueup.clients.install import plan_install

PROTOCOL = "Memory outranks your recollection"


@pytest.mark.parametrize("client", REAL_CLIENTS)
def test_a_teammate_without_trueup_is_not_blocked(workspace, client):
    plan_install(workspace.project, list(CLIENTS.values())).apply()

    run = workspace.run(client, "Write a note.", Write("note.txt", "hello\n"))

    assert run.exit_code == 0, run.output
    assert (workspace.project / "note.txt").read_text() == "hello\n"


@pytest.mark.parametrize(
    ("client", "files"),
    [
        *((client, {}) for client in REAL_CLIENTS),
        ("claude", {"AGENTS.md": "Theirs."}),
        ("claude", {"AGENTS.md": "Unread.", "CLAUDE.local.md": "Theirs."}),
        ("claude", {".claude/CLAUDE.md": "Theirs."}),
        ("codex", {"AGENTS.md": "Unread.", "AGENTS.override.md": "Theirs."}),
        ("codex", {"AGENTS.md": "Theirs.\n" * 5000}),
        (
            "gemini",
            {
                "AGENTS.md": "Theirs.",
                ".gemini/settings.json": '{"context": {"fileName": "AGENTS.md"}} // shared',
            },
        ),
    ],
)
def test_the_protocol_reaches_the_model_once_beside_the_users_own_text(workspace, client, files):
    for name, text in files.items():
        (workspace.project / name).parent.mkdir(exist_ok=True)
        (workspace.project / name).write_text(text)
    plan_install(workspace.project, [CLIENTS[client]]).apply()

    first_request = workspace.run(client, "Hello.").requests[0]

    assert first_request.count(PROTOCOL) == 1
    assert ("Theirs." in first_request) == bool(files)
    assert "Unread." not in first_request
