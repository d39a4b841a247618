"""The commands that list and lift suppressions."""

import typer

from postfach.cli import arguments, output, target
from postfach.cli.arguments import ScopeText
from postfach.domain.address import Address
from postfach.operations.mail import suppressions
from postfach.transport.ses_account import SesAccount

commands = typer.Typer()


@commands.command("list")
def list_suppressions(scope: ScopeText = "system") -> None:
    """List the suppressed addresses of the tenants, and SES's own."""
    found = suppressions.within(target.connect(), _ses(), arguments.scope(scope)).entries
    output.rows(found, "address", "list", "cause", "only_digests", "since", empty="No address is suppressed.")


@commands.command()
def remove(scope: ScopeText, address: str) -> None:
    """Let an address get mail again, here and at SES."""
    lists = suppressions.remove(target.connect(), _ses(), arguments.scope(scope), Address.parse(address))
    output.result({"address": address, "lists": lists}, f"Lifted in: {', '.join(lists)}.")


def _ses() -> SesAccount | None:
    return target.wired().ses if target.wired().environment.uses_ses else None
