"""A checkout that `init --server` has pointed at a server."""

import json
import os
import shutil
import ssl
import stat
import subprocess
from base64 import b64decode, b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from unittest.mock import patch

import pytest
from servers import Server, grant, token_for
from support import Repo, refused

import trueup
from trueup.checkout import Checkout
from trueup.project import link

A_TOKEN = "trueup_" + "ab" * 24


@pytest.fixture
def shop(server, tmp_path):
    checkout = Repo.new(tmp_path / "elsewhere", init=False)
    server.join(checkout, server.token("laptop"))
    checkout.commit()
    return checkout


def init(checkout, url, token):
    with patch.dict(os.environ, TRUEUP_TOKEN=token):
        return checkout.cli("init", "--server", url)


def test_everyday_commands_answer_as_they_do_beside_the_store(shop, server):
    price = shop.put("price", "Pro is $20")
    context = shop.ok("recall", "price")["context"]
    shop.ok(
        "remember", "offer", "Half off", "--source=s", "--based-on", price.ref, "--context", context
    )
    shop.ok("remember", "price", "Pro is $25", "--source=s", "--replace", price.ref)
    assert shop.cli("remember", "price", "Blind", "--source=s").code == 3
    assert shop.ok("delegate", "look", "--scope=read:facts", "--context", context)["context"]
    shop.ok("contradiction", "price", "offer", "--why", "They differ")

    for command in (
        ["recall", "pro"],
        ["recall", "price", "--at", price.seq],
        ["recall", "--in", "nonsense/x"],
        ["why", "offer"],
        ["impact", price.ref],
        ["log", "--agent", "laptop"],
        ["log", "--diff", price.seq, 99],
        ["log", "--refusals"],
    ):
        there, here = (
            (result.code, result.text.partition("context: ")[0])
            for result in (server.repo.cli(*command), shop.cli(*command))
        )
        assert here == there, command
    assert not list(shop.root.rglob("*.db")) and not (shop.root / ".trueup/journal").exists()


def test_the_token_is_in_one_private_file_that_git_never_sees(server, tmp_path):
    token, checkout = server.token(), Repo.new(tmp_path / "elsewhere", init=False)
    plain = Repo(tmp_path / "plain")
    plain.root.mkdir()
    for place in (checkout, plain):
        assert token not in json.dumps(server.join(place, token))
        place.put("price", f"Set in {place.root.name}")
        (file,) = place.files_holding(token)
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert place.files_holding(server.url) == [file]
        place.git("init", "-q")
        place.commit()
        assert file.name not in place.git("ls-files")

    assert "revokes" in checkout.cli("uninstall").text
    assert checkout.files_holding(token) == []


def test_a_person_at_its_terminal_is_the_tokens_agent_and_decides_nothing(server, tmp_path):
    checkout = Repo.new(tmp_path / "elsewhere", init=False)
    with patch.dict(os.environ, TRUEUP_TOKEN=server.token("laptop")):
        assert "the agent laptop" in checkout.terminal("init", "--server", server.url).text

    for decision in (["review"], ["grant"], ["erase", "price"], ["verify"], ["undo", "price"]):
        result = checkout.terminal(*decision, typed="y\n")
        assert result.code == 2 and f"memory is on {server.url}" in result.text, decision
    proposed = checkout.terminal("remember", "deploy", "Never", "--source=s", "--rule", typed="y\n")
    assert "Proposed" in proposed.text


def test_a_worktree_shares_the_token_and_a_clone_is_told_to_get_one(shop, server, tmp_path):
    shop.put("price", "Pro is $20")
    shop.git("worktree", "add", "-q", tmp_path / "tree")
    shop.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")

    assert Repo(tmp_path / "tree").texts() == ["Pro is $20"]
    refusal = clone.cli("remember", "tax", "Included", "--source=s")
    assert refusal.code == 2 and "trueup init --server URL" in refusal.text
    server.join(clone, server.token("second"))
    assert clone.texts() == ["Pro is $20"]


def test_clients_and_hooks_go_through_the_server(shop, server):
    server.repo.put("price", "Pro is $20", pin=True)
    started = shop.process("hook", "claude", "session-start", stdin='{"session_id": "1"}')
    told = json.loads(started.out)["hookSpecificOutput"]["additionalContext"]
    assert "Pro is $20" in told and "Pro is $20" in shop.read("NOW.md")
    assert shop.git("status", "--short") == ""

    with shop.mcp(stdio=True) as call:
        context = told.rpartition("context: ")[2]
        context = call(
            "remember", address="price", text="Pro is $25", source="s", context=context
        ).context
        invented = [{"address": "launch", "text": "Launched", "source": "docs/absent.md"}]
        refusal = call("closeout", plan_vs_outcome="Fine", done=invented, context=context)
        assert refusal.failed and "docs/absent.md" in refusal.text
        server.kill()
        assert call("recall", context=context).code == "server-unreachable"
        server.start()
        assert call("closeout", plan_vs_outcome="Fine", context=context).text.startswith("Closed")

    assert server.repo.ok("log", "price")["events"][0]["agent"] == "laptop"
    assert "Pro is $25" in shop.read("MEMORY.md")


def test_a_kept_connection_outlives_a_restart_and_not_a_revocation(shop, server):
    with shop.open() as memory:
        context = memory.brief().context
        server.stop()
        server.start()
        memory.remember("price", "Pro is $20", source="s", context=context)
        with refused("unseen-version"):
            memory.remember("price", "Pro is $25", source="s")
        with pytest.raises(trueup.BadInput, match="at most 4,000,000 bytes"):
            memory.remember("long", "x" * 5_000_000, source="s")
        grant(server.repo, revoke_tokens=["laptop"])
        with pytest.raises(trueup.TrueupError, match="was revoked"):
            memory.recall("price")
    assert shop.cli("brief").code == 3


def test_sync_draws_the_checkouts_own_pages_and_keeps_handwriting(shop, server):
    shop.write(".trueup/config.toml", '[domains.finance]\npage = "docs/finance.md"\n')
    shop.put("finance/price", "Pro is $20")
    shop.put("payroll/raise", "Salaries rise in May")
    shop.ok("sync")
    shop.write("MEMORY.md", shop.read("MEMORY.md").replace("## finance\n", "## finance\nMy note\n"))
    shop.put("finance/price", "Pro is $25")
    grant(server.repo, private=["payroll"])

    assert 'moved under "Not in the log"' in shop.cli("sync").text

    page = shop.read("MEMORY.md")
    assert "My note" in page and "$25" in page and "$20" not in page and "payroll" not in page
    assert "Pro is $25" in shop.read("docs/finance.md")
    assert shop.ok("sync")["views"] == []
    assert shop.cli("check").code == 0


def test_a_page_confirms_no_guess_at_a_private_entry(server):
    server.repo.put("payroll/raise", "Salaries rise in May")
    page = server.repo.read("MEMORY.md")
    grant(server.repo, private=["payroll"])
    token = server.token()

    def planned(before, token=token):
        content = b64encode(before.encode()).decode()
        return server.api(token, "page", settings="", path="MEMORY.md", before=content).json

    assert (
        planned(page)
        == planned(page.replace("May", "June"))
        == planned(page.replace("raise", "cut"))
    )
    assert b"payroll" not in b64decode(planned(page)["result"][3])
    assert planned(page, server.token("narrow", "read:facts"))["code"] == "out-of-scope"


def test_a_project_moves_to_postgresql_and_back_with_its_refs(repo, cluster, nowhere, tmp_path):
    repo.put("price", "Pro is $20")
    repo.put("price", "Pro is $25")
    token, entries, file = token_for(repo, "laptop"), repo.ok("recall")["entries"], tmp_path / "b"
    repo.commit()
    repo.ok("backup", file)
    database = cluster.environment()
    assert repo.terminal("restore", file, typed="y\n", env=database).code == 0
    with patch.dict(os.environ, database):
        server = Server(repo, folder=nowhere)

    with server:
        assert "trueup restore" not in " ".join(server.join(repo, token)["notes"])
        assert repo.ok("recall")["entries"] == entries
        assert "Not in the log" not in repo.read("MEMORY.md")
        assert repo.cli("check").code == 0
        repo.put("tax", "Tax is included")
        entries = repo.ok("recall")["entries"]

    assert repo.process("backup", file, env=database).code == 0
    for name in (".git/trueup-server.json", ".trueup/on-server"):
        (repo.root / name).unlink()
    assert repo.terminal("restore", file, typed="y\n").code == 0
    repo.ok("sync")
    repo.commit()
    repo.git("clone", "-q", ".", tmp_path / "clone")
    assert repo.ok("recall")["entries"] == entries
    assert Repo(tmp_path / "clone").ok("recall")["entries"] == entries
    assert repo.ok("verify")["faults"] == []


def test_a_log_that_the_server_lacks_is_kept_as_a_backup(server, tmp_path):
    checkout, token = Repo.new(tmp_path / "elsewhere"), server.token()
    checkout.put("price", "Pro is $20")
    assert "before-server.jsonl" in " ".join(server.join(checkout, token)["notes"])
    assert "Pro is $20" in checkout.read(".git/trueup/before-server.jsonl")
    assert checkout.texts() == []


def test_init_changes_nothing_unless_the_server_takes_the_token(server, tmp_path):
    checkout, token = Repo.new(tmp_path / "elsewhere", init=False), server.token()
    attempts = {
        "needs a token": (server.url, ""),
        "not a token": (server.url, token[:-1]),
        "was revoked": (server.url, A_TOKEN),
        "the console, as a person": (server.url, server.token("owner", person=True)),
        "answered 40": (f"{server.url}/console", token),
        "Use https://": ("http://memory.invalid", token),
        "not a server's URL. ": (token, token),
        "not a server's URL": (f"https://me:{token}@memory.invalid", token),
    }
    for message, (url, given) in attempts.items():
        result = init(checkout, url, given)
        assert result.code in (2, 3) and message in result.text, result.text
        assert token[:30] not in result.text
    server.join(checkout, token, "--dry-run")
    assert "serves this very checkout" in init(server.repo, server.url, token).text

    assert checkout.git("status", "--short", "--ignored") == ""
    assert checkout.files_holding(token) == server.repo.files_holding(token) == []
    assert init(checkout, f" {server.url}/mcp/ ", f"{token}\r\n").code == 0


@contextmanager
def answering(status, tls=None):
    """Something other than trueup. Gives its URL, and the paths that it was asked for."""
    asked = []

    class Other(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.path)
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Other) as other:
        if tls:
            other.socket = tls.wrap_socket(other.socket, server_side=True)
        Thread(target=other.serve_forever).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{other.server_port}", asked
        finally:
            other.shutdown()


def test_a_redirect_does_not_take_the_token_along(repo):
    with answering(307) as (url, asked):
        result = init(repo, url, A_TOKEN)
    assert "answered 307" in result.text and asked == ["/api"]


@pytest.mark.parametrize(("status", "cause"), [(502, "no answer from trueup"), (413, "this size")])
def test_a_proxys_own_answer_is_explained_and_only_a_write_is_told_of_repeats(repo, status, cause):
    with answering(status) as (url, _):
        link.save(Checkout.find(repo.root), link.Link(url, A_TOKEN))
        read, write = repo.cli("brief"), repo.cli("remember", "work/launch", "Next")
    assert cause in read.text and "repeated" not in read.text
    assert cause in write.text and "repeated with the same context" in write.text


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_the_token_is_sent_only_once_the_certificate_is_trusted(repo, tmp_path, monkeypatch):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test"
    made = [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(made, cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with answering(502, tls) as (url, asked):
        refusal = init(repo, url, A_TOKEN).text
        assert "is not trusted" in refusal and "SSL_CERT_FILE" in refusal and asked == []
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        assert "answered 502" in init(repo, url, A_TOKEN).text and asked == ["/api"]
