"""Who gets in, and what a page or a form must pass."""

import os
import pty
import re
import subprocess
from contextlib import contextmanager

import postgres
import pytest
from servers import Server, grant
from support import COMMAND, Repo

PAGES = "", "entry?ref=price", "review", "undo?ref=price@1", "checks", "shadow", "activity", "nope"
ACTIONS = "answer", "thaw", "settle", "undo", "checks", "shadow"


@pytest.fixture
def approval(repo, person):
    repo.put("friday", "No deploys on Friday", rule=True)
    return person.form("review", "Friday")


def is_approved(repo):
    return any(event["action"] == "approve" for event in repo.ok("log")["events"])


@pytest.mark.parametrize("token", [None, "wrong", "é" * 2_000])
def test_without_the_token_there_is_no_page_and_no_action(repo, url, visitor_at, token):
    repo.put("price", "hushed")
    visitor = visitor_at(url, token)
    answers = [visitor.get(page) for page in PAGES]
    answers += [visitor.submit((f"/console/{action}", {})) for action in ACTIONS]
    assert {answer.status_code for answer in answers} == {401}
    assert not any("hushed" in answer.text or "shop" in answer.text for answer in answers)


def test_the_link_moves_its_token_into_a_cookie_that_no_script_reads(url, person, stranger):
    response = stranger.get(url, params={"token": person.token}, follow_redirects=False)
    assert response.headers["location"] == "/console/"
    assert {"HttpOnly", "Path=/console", "SameSite=lax"} <= {
        *response.headers["set-cookie"].split("; ")
    }
    assert person.token not in stranger.get("review").text


def test_behind_tls_the_cookie_is_never_sent_in_the_clear(url, person, stranger):
    link, proxied = f"{url}/?token={person.token}", {"x-forwarded-proto": "https"}
    assert (
        "Secure"
        in stranger.get(link, headers=proxied, follow_redirects=False).headers["set-cookie"]
    )


@pytest.mark.parametrize(
    ("back", "lands"),
    [("/console/review", "/console/review"), ("//elsewhere.invalid/", "/console/")],
)
def test_signing_in_leads_back_to_the_page_and_never_off_the_site(person, stranger, back, lands):
    stranger.follow_redirects = False
    response = stranger.submit(stranger.form("review", "Sign in"), token=person.token, back=back)
    assert response.headers["location"] == lands


def test_signing_out_ends_the_visit(person):
    assert person.submit(person.form("", "Sign out")).status_code == 401


def test_another_host_name_gets_nothing(repo, person):
    repo.put("price", "hushed")
    cookie = "; ".join(f"{name}={value}" for name, value in person.cookies.items())
    port = person.url.rpartition(":")[2]
    response = person.get("", headers={"host": f"rebound.invalid:{port}", "cookie": cookie})
    assert response.status_code == 421
    assert "hushed" not in response.text


def test_a_form_needs_the_consoles_own_origin_and_its_csrf_field(repo, person, approval):
    for origin in ("http://elsewhere.invalid", "http://127.0.0.1:1", "null", None):
        headers = {"origin": origin} if origin else {}
        assert person.submit(approval, headers, answer="yes").status_code == 403
    for csrf in ("", "0" * 64, "é"):
        assert person.submit(approval, answer="yes", csrf=csrf).status_code == 403
    assert person.get("answer", params=approval[1] | {"answer": "yes"}).status_code == 404
    assert person.submit(approval, answer="yes", why="x" * 300_000).status_code == 413
    assert not is_approved(repo)
    person.submit(approval, answer="yes")
    assert is_approved(repo)


def test_every_answer_has_the_security_policy_and_needs_nothing_that_it_forbids(
    repo, person, stranger
):
    repo.put("price", "20")
    for response in (*map(person.get, PAGES), stranger.get("")):
        policy = response.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy
        assert response.headers["cache-control"] == "no-store"
        links = re.findall(r'(?:src|href|action)="([^"]*)"', response.text)
        assert all(link.startswith(("/console/", "#")) for link in links)


@contextmanager
def started_by_a_person(repo):
    """Yields the link that `trueup serve` prints on a terminal."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    server = subprocess.Popen([*COMMAND, "serve", "--port", "0"], cwd=repo.root, **streams)
    os.close(theirs)
    with server, open(ours) as screen:
        try:
            yield next(line for line in screen if line.startswith("Console: ")).split()[1]
        finally:
            server.terminate()
            server.wait()


def test_the_link_that_serve_prints_opens_every_page(repo, visitor_at):
    repo.put("price", "Pro is $20")
    with started_by_a_person(repo) as link:
        person = visitor_at(*link.split("/?token="))
        assert "Pro is $20" in person.read("")
        assert [person.get(page).status_code for page in PAGES] == [200] * 7 + [404]
        assert "Checked just now" in person.words(person.submit(person.form("checks", "Run")))


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_a_persons_token_on_a_team_server_decides_under_their_name_until_revoked(
    store, monkeypatch, tmp_path, visitor_at
):
    for name, value in postgres.shared_cluster().environment().items() if store != "sqlite" else ():
        monkeypatch.setenv(name, value)
    repo = Repo.new(tmp_path / "team")
    repo.put("price", "Pro is $20")
    wrong = repo.put("price", "Pro is $200")
    repo.put("friday", "No deploys on Friday", rule=True)
    with Server(repo, folder=None if store == "sqlite" else tmp_path) as server:
        assert visitor_at(server.url, server.token("bot")).get("").status_code == 401
        person = visitor_at(server.url, server.token("reviewer", person=True))
        person.submit(person.form("review", "Friday"), answer="yes")
        person.submit(person.form("undo", "Undo 1", ref=wrong.ref))
        decided = [(event["agent"], event["action"]) for event in repo.ok("log")["events"][:2]]
        assert decided == [("reviewer", "undo"), ("reviewer", "approve")]
        assert "Pro is $200" in person.read("", q="pro", at=wrong.seq)
        assert "reviewer undid" in person.read("entry", ref="price")
        assert "reviewer approved" in person.read("activity")
        for page in ("checks", "shadow"):
            assert "needs the project’s files" in person.read(page)
            csrf = person.form("", "Sign out")[1]
            assert "needs the" in person.submit((f"/console/{page}", csrf), path="README.md").text
        for field in ("q", "in", "at", "agent", "ref", "until"):
            for page in ("", "activity", "entry"):
                assert person.get(page, params={field: "a\0b"}).status_code in (200, 400)
        grant(repo, revoke_tokens=("reviewer",))
        assert person.get("").status_code == 401
