"""grant."""

import os
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

import click

from ..kernel.entry import one_line
from ..kernel.policy import Policy
from ..kernel.tokens import hash_of, secret_of
from ..memory.grants import Grant
from .common import confirm, open_project, why_option
from .output import Printer, json_option, say


def _each(name: str, metavar: str, help: str) -> Callable[..., Any]:
    return click.option(name, multiple=True, metavar=metavar, help=help)


@click.command()
@click.option("--token", default="", metavar="NAME", help="Issue a token for a server.")
@click.option("--person", is_flag=True, help="With --token: it is a person's, for the console.")
@click.option("--metrics", is_flag=True, help="With --token: it reads a server's /metrics.")
@click.option(
    "--revoke-token", "revoke_tokens", multiple=True, metavar="NAME|ID", help="End a token now."
)
@click.option(
    "--scope", "scopes", multiple=True, help="Local sessions, or the token, have only those named."
)
@_each("--add", "SCOPE", "Add a scope. Naming a private domain lets sessions reach it.")
@_each("--remove", "SCOPE", "Take a scope away.")
@click.option("--all-scopes", is_flag=True, help="Give the twelve scopes.")
@_each("--private", "DOMAIN", "Keep a domain out of git, the pages and unnamed scopes.")
@_each("--public", "DOMAIN", "Undo --private.")
@_each("--guard", "DOMAIN", "Make writes to a domain proposals, unless there is leave.")
@_each("--unguard", "DOMAIN", "Undo --guard.")
@_each("--allow", "DOMAIN", "Give leave to write in a guarded domain. Needs --until.")
@click.option(
    "--until", metavar="DATE", help="The last day of the leave, or of the token: 90 days on."
)
@click.option("--agent", default="", metavar="NAME", help="Give or revoke leave for one agent.")
@_each("--revoke", "DOMAIN", "End leave early.")
@click.option(
    "--trust-period/--no-trust-period",
    default=None,
    help="Make every new fact a proposal for two weeks.",
)
@why_option
@json_option
@click.pass_obj
def grant(printer: Printer, /, why: str, **options: Any) -> None:
    """Decide what agents may reach. With no option, show what holds.

    \b
    Example:
      trueup grant --private payroll
      trueup grant --guard money --allow money --until 2030-01-31
      trueup grant --remove write:facts
      trueup grant --token reviewer --scope read:facts --scope write:output
    """
    secret = secret_of(os.urandom(24))
    people, change = open_project().people, Grant(**options, token_hash=hash_of(secret))
    people.require("grant")
    effects = people.preview(change)
    if effects:
        say("\n".join(map(one_line, effects)), aside=True)
        done = people.grant(change, confirm("Make it so?", why))
        lines = ["Done.", *map(one_line, done[len(effects) :])]
        if change.token:
            say("Done. The token is shown only this once:", aside=True)
            printer.result({"done": done, "token": secret}, [*lines[1:], secret])
        else:
            printer.result({"done": done}, lines)
        return
    policy = people.policy()
    leaves = [
        {"domain": d, "agent": a or None, "until": day} for (d, a), day in policy.leaves.items()
    ]
    data = {
        "scopes": sorted(frozenset.intersection(*policy.grants)),
        "private": sorted(policy.private),
        "guarded": sorted(policy.guarded),
        "leave": leaves,
        "trust_period_until": policy.trust_until,
        "tokens": sorted(policy.tokens.values(), key=lambda token: (token.name, token.until)),
    }
    printer.result(data, map(one_line, _described(policy)))


def _described(policy: Policy) -> Iterator[str]:
    scopes = sorted(frozenset.intersection(*policy.grants))
    yield f"Local sessions have: {' '.join(scopes) or 'no scopes'}"
    yield f"Private domains: {', '.join(sorted(policy.private)) or 'none'}"
    yield f"Guarded domains: {', '.join(sorted(policy.guarded)) or 'none'}"
    for (domain, agent), until in sorted(policy.leaves.items()):
        yield f"Leave in {domain} for {agent or 'every agent'}, until {until}"
    if policy.trust_until:
        yield f"New facts are proposals until {policy.trust_until:%Y-%m-%d}"
    for token in sorted(policy.tokens.values(), key=lambda token: (token.name, token.until)):
        yield f"{'Expired' if token.until < datetime.now(UTC).date() else 'Valid'}: {token}"
