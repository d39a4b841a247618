"""The commands that set up and check a sender's domain in SES."""

import typer

from postfach.cli import output, target
from postfach.operations.mail import domains

commands = typer.Typer()


@commands.command()
def add(domain: str) -> None:
    """Create a domain's SES identity, and print the DNS records that it needs."""
    _print_domain(domains.add(target.connect(), target.wired().ses, domain, target.wired().environment.reply_domain))


@commands.command()
def check(domain: str) -> None:
    """See which of a domain's DNS records SES has found, and have it look again where it can."""
    _print_domain(domains.check(target.connect(), target.wired().ses, domain, target.wired().environment.reply_domain))


def _print_domain(domain: domains.Domain) -> None:
    waiting = "is not verified yet. Add these records at its DNS host; SES may take up to 72 hours to find them"
    output.result(domain, f"{domain.name} {'is verified' if domain.verified else waiting}.\n")
    if not output.wants_json():
        output.table(domain.records, "purpose", "name", "type", "value", "status")
    for purpose in domain.restarted:
        output.remark(f"SES was not looking for the {purpose} records. It now does so for 72 hours.")
    for purpose in domain.failed:
        output.remark(f"SES does not look for the {purpose} records. Retry it in the SES console, under Identities.")
