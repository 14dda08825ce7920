"""contradiction."""

import click

from .common import context_option, open_project
from .output import Printer, json_option


@click.command()
@click.argument("address")
@click.argument("other")
@click.option("--why", required=True, metavar="TEXT", help="How they clash, or how it was settled.")
@click.option("--resolve", is_flag=True, help="They no longer clash. The log keeps that they did.")
@context_option
@json_option
@click.pass_obj
def contradiction(
    printer: Printer, address: str, other: str, why: str, resolve: bool, context: str | None
) -> None:
    """Record that two entries cannot both hold. It shows on both.

    \b
    Example:
      trueup contradiction finance/pricing marketing/spring --why "the offer assumes $20"
    """
    printer.reply(
        open_project().contradiction(address, other, why, resolve=resolve, context=context)
    )
