"""Play two weeks of a small project, and print example.md. `make docs` runs it."""

import re
import subprocess
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import time_machine

import trueup
from trueup.checkout import Checkout
from trueup.project import Project, setup
from trueup.project.workspace import Workspace

MONDAY = datetime(2030, 3, 4, 9, tzinfo=UTC)
FILES = "docs/pricing.md", "docs/deploy.md", "src/cart.py", "src/refunds.py", "src/invoices.py"
OPENING = """\
# Two weeks in

Three agents and a person have worked on a shop for two weeks. Each session began with a brief and
ended with a closeout. Nobody has edited these pages: [example.py](example.py) plays the two weeks
and prints them.

- The price changed on day 9. Only the new one shows, and the campaign that rested on the old one
  was refused once and rewritten.
- Finished work has left `NOW.md`, and is in `LOG.md`.
- The launch code has run out, so it is marked stale. A decision from day 1 is about to freeze.
- One mistake was made twice, and says so. One proposed rule waits for a person.
"""


def item(address, text, source=None, **more):
    return {"address": address, "text": text, **({"source": source} if source else {}), **more}


def play(claude, codex, gemini, person, day):
    def session(agent, task, outcome, **account):
        agent.closeout({"plan_vs_outcome": outcome, **account}, context=agent.brief(task).context)

    day(1)
    claude.remember("money", "Money is whole cents, never a float", source="src/cart.py", rule=True)
    person.people.approve("money")
    person.remember("goal", "Take card payments by April 1", source="README.md", pin=True)
    session(
        claude,
        "set up the stack",
        "Planned the stack and the prices; both done",
        facts=[
            item("stack/database", "Orders are stored in PostgreSQL 16", "docs/deploy.md"),
            item("finance/pro", "Pro is $20 a month", "docs/pricing.md"),
        ],
        decisions=[
            item("hosted-checkout", "Use a hosted checkout, to keep card data off our hosts")
        ],
        in_flight=[item("checkout", "The cart works; payment is next")],
    )
    day(3)
    rounding = item("rounding", "Totals were rounded twice; round once, at the end", "src/cart.py")
    session(
        codex,
        "finish the checkout",
        "Planned the checkout; done, after a day lost to rounding",
        done=[item("checkout", "Checkout takes test cards", "src/cart.py")],
        surprises=[rounding | {"kind": "failure"}],
    )
    day(5)
    code = "LAUNCH10 takes 10% off the first month"
    gemini.remember("marketing/launch-code", code, source="docs/pricing.md", until="2030-03-14")
    day(9)
    context = gemini.brief("write the spring campaign for Pro").context
    session(
        claude,
        "raise the price of Pro",
        "Planned the new price; done",
        facts=[item("finance/pro", "Pro is $25 a month", "docs/pricing.md")],
    )
    for price in "$10", "$12.50":
        try:
            text = f"Spring campaign: Pro for {price}, half off"
            basis = {"source": "docs/pricing.md", "based_on": "finance/pro"}
            gemini.remember("marketing/spring", text, **basis, context=context)
        except trueup.Refused as refusal:
            context = refusal.reply.context
    day(12)
    again = item("rounding", "Tax was rounded per line; round once, at the end", "src/invoices.py")
    session(
        codex,
        "invoices, with rounding in mind",
        "Planned invoices and refunds; refunds wait for the bank",
        done=[item("invoices", "Invoices go out as PDF", "src/invoices.py")],
        in_flight=[item("refunds", "Written, untested: the bank's test account is not open yet")],
        surprises=[again | {"kind": "failure"}],
    )
    claude.remember("sensors/build", "main is green: 412 tests", source="make test")
    claude.remember("fridays", "Never deploy on a Friday", source="docs/deploy.md", rule=True)
    person.sync()


def page():
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        clock = stack.enter_context(time_machine.travel(MONDAY, tick=False))
        subprocess.run(["git", "init", "--quiet", "-b", "main", root], check=True)
        for file in (root / name for name in ("README.md", *FILES)):
            file.parent.mkdir(exist_ok=True)
            file.touch()
        setup.apply(setup.plan(root), "setup")[0].close()
        names = "claude", "codex", "gemini"
        agents = [stack.enter_context(trueup.open(root, agent=name)) for name in names]
        person = stack.enter_context(Project(Workspace(Checkout.find(root), "owner", person=True)))
        play(*agents, person, lambda n: clock.move_to(MONDAY + timedelta(days=n - 1)))
        pages = {
            name: (root / name).read_text("utf-8") for name in ("NOW.md", "MEMORY.md", "LOG.md")
        }
    shown = (f"## `{name}`\n\n```markdown\n{text}```\n" for name, text in pages.items())
    # A drift record is named after its session, whose id is random.
    return re.sub(r"(drift/[\d-]{11})[0-9a-f]{6}", r"\g<1>5c1e9a", "\n".join((OPENING, *shown)))


if __name__ == "__main__":
    print(page(), end="")
