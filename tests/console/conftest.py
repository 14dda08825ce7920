"""The console on loopback, in this process so that a moved clock applies, and a real browser."""

import html
import os
import re
import shutil
import socket
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import httpx2
import pytest
import time_machine
import uvicorn
from support import Repo

from trueup import console

# Read on import, since tests run without trueup's variables.
BROWSER_REQUIRED = os.environ.get("TRUEUP_REQUIRE_BROWSER") == "1"
BROWSERS = "chromium", "chromium-browser", "google-chrome"
OFFLINE = (
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-quic", "--disable-gpu", "--no-first-run"),
)
TOKEN = "a-token-for-these-tests"


class Visitor(httpx2.Client):
    """Sends what a browser would. Paths start under /console/."""

    def __init__(self, url, token=None):
        super().__init__(base_url=f"{url}/console/", follow_redirects=True, trust_env=False)
        self.url, self.token = url, token
        if token:
            self.get(url, params={"token": token})

    def read(self, path, /, **fields):
        """The words of a page that must be there."""
        response = self.get(path, params=fields)
        assert response.status_code == 200, self.words(response)
        return self.words(response)

    def form(self, path, holding, /, **fields):
        """The action and the hidden fields of the page's first form that has these words."""
        forms = re.findall(r"<form .*?</form>", self.get(path, params=fields).text, re.S)
        form = next(form for form in forms if holding in _words(form))
        hidden = {}
        for name, value in re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form):
            hidden.setdefault(name, []).append(html.unescape(value))
        return re.search(r'action="([^"]*)"', form)[1], hidden

    def submit(self, form, /, headers=None, **fields):
        action, hidden = form
        headers = {"origin": self.url} if headers is None else headers
        return self.post(self.url + action, data=hidden | fields, headers=headers)

    def words(self, response):
        return _words(response.text)


def _words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


@contextmanager
def serving(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


@pytest.fixture
def visitor_at():
    """Makes visitors of any server, and closes them."""
    made = []
    yield lambda url, token=None: made.append(Visitor(url, token)) or made[-1]
    for visitor in made:
        visitor.close()


@pytest.fixture
def owner(repo):
    with repo.as_person() as person:
        yield person


@pytest.fixture
def url(owner):
    app = console.create(lambda token: owner if token == TOKEN else None, ["127.0.0.1"])
    with serving(app) as address:
        yield address


@pytest.fixture
def person(url, visitor_at):
    return visitor_at(url, TOKEN)


@pytest.fixture
def stranger(url, visitor_at):
    return visitor_at(url)


@pytest.fixture
def frozen(repo):
    with time_machine.travel(datetime.now(UTC) - timedelta(days=15)):
        return repo.put("decisions/queue", "Use a broker")


@pytest.fixture
def dispute(repo, tmp_path):
    """Gives an entry a value here and another in a clone, and merges them."""

    def make(address, ours, theirs, **options):
        repo.commit()
        repo.git("clone", "-q", repo.root, tmp_path / "clone")
        clone = Repo(tmp_path / "clone")
        clone.put(address, **_write(theirs), **options)
        clone.commit()
        repo.put(address, **_write(ours), **options)
        repo.git("fetch", "-q", clone.root)
        repo.git("checkout", "FETCH_HEAD", "--", ".trueup/journal")
        repo.commit()
        return {entry["text"]: entry["ref"] for entry in repo.ok("recall", address)["entries"]}

    return make


def _write(side):
    return side if isinstance(side, dict) else {"text": side}


@pytest.fixture(scope="module")
def browser():
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        (pytest.fail if BROWSER_REQUIRED else pytest.skip)("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def tab(browser):
    """A script's error, a dialog or a breach of the security policy fails the test."""
    trouble = []
    with browser.new_context() as context:
        tab = context.new_page()
        tab.set_default_timeout(15_000)
        tab.on("pageerror", lambda error: trouble.append(error))
        tab.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        tab.on("console", lambda line: "Security Policy" in line.text and trouble.append(line.text))
        yield tab
    assert not trouble


@pytest.fixture
def page(tab, person):
    """The tab, signed in by the link."""
    tab.goto(f"{person.url}/?token={person.token}")
    return tab
