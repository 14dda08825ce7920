"""How long the console's pages take: python benchmarks/console.py [EVENTS]

One log has everything that is hard at once: 500 domains, an entry with a tenth of the events as its
versions, a fact that 1,000 others rest on, 1,000 sessions, 2,000 proposals, 5,000 refusals and
texts of the greatest length. Most of it was written last month, so an audit is due. Figures are
medians in milliseconds, over loopback from `trueup serve`.
"""

import os
import pty
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import seeded
import time_machine

import trueup
from trueup.checkout import Checkout
from trueup.memory.grants import Grant
from trueup.project import Project
from trueup.project.workspace import Workspace

RUNS, BATCH = 5, 100
DOMAINS, DEPENDENTS, SESSIONS, PROPOSALS, REFUSALS = 500, 1_000, 1_000, 2_000, 5_000
BUSY, BASIS, LONG = "facts/ci/build", "facts/finance/price", "facts/notes/long"


def in_batches(memory, writes, context=None):
    for start in range(0, len(writes), BATCH):
        memory.remember_all(writes[start : start + BATCH], context=context)


def fact(number, address=None, **options):
    address = address or f"facts/area{number % DOMAINS}/fact-{number}"
    return trueup.Write(address, seeded.text(number), "docs/a.md", **options)


def fill_last_month(memory, events):
    versions = events // 10
    before = [(), *((f"{BUSY}@{seq}",) for seq in range(1, versions))]
    in_batches(memory, [fact(n, BUSY, replace=ref) for n, ref in enumerate(before)])
    rest = range(versions, events - DEPENDENTS - PROPOSALS)
    kinds = ("facts", "facts", "facts", "decisions", "work")
    in_batches(memory, [fact(n, f"{kinds[n // DOMAINS % 5]}/area{n % DOMAINS}/k{n}") for n in rest])


def fill_today(memory, owner, events):
    basis = memory.remember(BASIS, "Pro is $20", source="docs/a.md").entries[0].ref
    context = memory.recall(BASIS).context
    resting = [fact(events + n, based_on=(basis,)) for n in range(DEPENDENTS)]
    in_batches(memory, resting, context)
    for _ in range(SESSIONS):
        memory.recall(BASIS)
    for number in range(REFUSALS):
        with suppress(trueup.Refused):
            memory.remember(f"area{number % DOMAINS}/unsourced", "No source")
    for version in range(20):
        words = " ".join(seeded.text(n + version * (n % 5 == 0) * 99) for n in range(40))
        memory.remember(LONG, words[:4_000], source="x", context=memory.recall(LONG).context)
    owner.people.grant(Grant(guard=("money", "ci")))
    in_batches(memory, [fact(2 * events + n, f"facts/money/k{n}") for n in range(PROPOSALS)])
    memory.remember(BUSY, "Green", source="x", context=memory.recall(BUSY).context)


def build(root, events):
    last_month = datetime.now(UTC).replace(day=1) - timedelta(days=20)
    with time_machine.travel(last_month), trueup.open(seeded.project(root, 0)) as memory:
        fill_last_month(memory, events)
    person = Workspace(Checkout.find(root), "owner", person=True)
    with trueup.open(root) as memory, Project(person) as owner:
        fill_today(memory, owner, events)
    rows = (f"- {seeded.text(n)}\n" for n in range(events // 2, events // 2 + 100))
    (root / "NOTES.md").write_text("# Notes\n\n" + "".join(rows))


@contextmanager
def serving(root):
    """Started on a terminal, as by a person. Yields a function that gets a page or posts a form."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "trueup", "serve", "--port", "0"]
    streams = {"stdin": theirs, "stdout": theirs, "stderr": subprocess.DEVNULL}
    server = subprocess.Popen(command, cwd=root, env={"PATH": os.environ["PATH"]}, **streams)
    os.close(theirs)
    with server, open(ours) as screen:
        try:
            link = next(line for line in screen if line.startswith("Console: ")).split()[1]
            base = link.partition("/?")[0]
            browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))

            def fetch(path, /, **form):
                body = urlencode(form).encode() if form else None
                request = Request(f"{base}/console/{path}", body, {"Origin": base})
                with browser.open(request) as page:
                    return page.read().decode()

            browser.open(link).close()
            yield fetch
        finally:
            server.terminate()


def field(page, name):
    return re.findall(rf'name="{name}" value="([^"]*)"', page)


def measure(root, events):
    with trueup.open(root) as memory:
        basis, session = (getattr(memory.log(BASIS)[0], name) for name in ("ref", "session"))
        for name, ref in (("many versions", BUSY), ("a basis", f"area0/fact-{events}")):
            yield f"`why`, {name}", seeded.median_ms(lambda _, r=ref: memory.why(r), RUNS)
    pages = {
        "Now": "",
        "Now, halfway back": f"?at={events // 2}",
        "Search": f"?q={seeded.WORDS[0]}+{seeded.WORDS[1]}",
        "Search, halfway back": f"?q={seeded.WORDS[0]}+{seeded.WORDS[1]}&at={events // 2}",
        "A domain": "?in=facts/area7",
        "Entry, many versions": f"entry?ref={BUSY}",
        "Entry, the first of them": f"entry?ref={BUSY}@1",
        "Entry, many dependents": f"entry?ref={BASIS}",
        "Entry, longest texts": f"entry?ref={LONG}",
        "Undo, many dependents": f"undo?ref={basis}",
        "Review": "review",
        "Activity": "activity",
        "Activity of a session": f"activity?session={session}",
        "Checks": "checks",
        "Shadow": "shadow",
    }
    with serving(root) as fetch:
        for name, path in pages.items():
            yield name, seeded.median_ms(lambda _, path=path: fetch(path), RUNS)
        review = fetch("review")
        csrf, seen = field(review, "csrf")[0], field(review, "seen")
        form = {"csrf": csrf, "back": "/console/review", "kind": "proposal", "answer": "yes"}
        approve = seeded.median_ms(lambda run: fetch("answer", seen=seen[run], **form), RUNS)
        yield "Approving, and the page after", approve
        yield "Running every check", seeded.median_ms(lambda _: fetch("checks", csrf=csrf), 1)
        compare = seeded.median_ms(lambda _: fetch("shadow", csrf=csrf, path="NOTES.md"), 1)
        yield "Comparing a file of 100 rows", compare


def main(events=100_000):
    with tempfile.TemporaryDirectory() as folder:
        build(root := Path(folder) / "project", events)
        print(f"| {events:,} events | ms |\n|---|---|")
        for name, took in measure(root, events):
            print(f"| {name} | {took:.0f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
