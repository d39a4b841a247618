"""Day-to-day operation: statistics, domains, suppressions and the doctor."""

from datetime import date
from typing import Annotated

import typer

from postfach import clock
from postfach.cli import arguments, output, target
from postfach.cli.arguments import ScopeText, Since
from postfach.domain.address import Address
from postfach.domain.errors import PostfachError
from postfach.operations import domains, insight, suppressions
from postfach.operations.doctor import Doctor
from postfach.operations.findings import Level
from postfach.store.listing import Window
from postfach.transport.ses_account import SesAccount

app, domain_commands, suppression_commands = (typer.Typer(no_args_is_help=True) for _ in range(3))
app.add_typer(domain_commands, name="domains", help="The domains that mail is sent from.")
app.add_typer(suppression_commands, name="suppressions", help="Addresses that bounced or complained.")


@app.command()
def stats(
    scope: ScopeText, weeks: Annotated[int | None, typer.Option(min=1, max=5000, help="Only the last so many.")] = None
) -> None:
    """Submissions and mails per week, form and category."""
    actor, where = target.connect(), arguments.scope(scope)
    found = insight.weeks(actor, where, insight.mondays(actor, where, weeks)[0] if weeks else date.min)
    columns = ("week", "scope", "submissions", "spam", "sent", "failed", "categories", "tags", "refused")
    output.rows(found, *columns, empty="Nothing has been counted yet.")


@app.command()
def spam(scope: ScopeText, since: Since = "7d", until: Since = None) -> None:
    """The IP hashes, user agents and hours with the most posts."""
    actor, now = target.connect(), clock.now()
    with output.progress("Reading") as advance:
        window = Window(arguments.moment(since, now), arguments.moment(until, now))
        found = insight.forensics(actor, arguments.scope(scope), window, advance=advance)
    output.result(found, f"Posts: {found.posts:,}, suspected spam: {found.spam:,}.")
    if found.posts and not output.wants_json():
        for title, ranks in (("ip_hash", found.ip_hashes), ("user_agent", found.user_agents), ("hour", found.hours)):
            print()
            output.table(
                [{title: rank.value, "posts": rank.posts, "spam": rank.spam} for rank in ranks], title, "posts", "spam"
            )


@app.command("doctor")
def examine(
    send: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Also send a test mail and a test alert.")] = None,
    clear_dead_letters: Annotated[bool, typer.Option("--clear-dead-letters", help="Empty that queue first.")] = False,
) -> None:
    """Check what breaks first deployments, and say how to fix it."""
    doctor, to = Doctor(target.connect(), target.wired()), arguments.address(send)
    if clear_dead_letters:
        doctor.clear_dead_letters()
    with output.progress("Checking") as advance:
        findings = []
        for check in (doctor.examine(), doctor.prove(to) if to else ()):
            for found in check:
                findings.append(found)
                advance()
    lines = [f"{one.level:8}{one.check}: {one.text}" + (f"\n{'':8}→ {one.fix}" if one.fix else "") for one in findings]
    output.result(findings, "\n".join(lines))
    if faults := dict.fromkeys(found.check for found in findings if found.level is Level.FAULT):
        raise PostfachError(f"To be fixed: {', '.join(faults)}.")


@domain_commands.command()
def add(domain: str) -> None:
    """Create its SES identity, and print the DNS records that it needs."""
    _print_domain(domains.add(target.connect(), target.wired().ses, domain))


@domain_commands.command()
def check(domain: str) -> None:
    """See which of its DNS records SES has found, and restart a verification that has failed."""
    _print_domain(domains.check(target.connect(), target.wired().ses, domain))


@suppression_commands.command("list")
def list_suppressions(scope: ScopeText = "system") -> None:
    """List the suppressed addresses of the tenants, and SES's own."""
    found = suppressions.within(target.connect(), _ses(), arguments.scope(scope))
    output.rows(found, "address", "list", "cause", "only_digests", "since", empty="No address is suppressed.")


@suppression_commands.command()
def remove(scope: ScopeText, address: str) -> None:
    """Let an address get mail again, here and at SES."""
    lists = suppressions.remove(target.connect(), _ses(), arguments.scope(scope), Address.parse(address))
    output.result({"address": address, "lists": lists}, f"Lifted in: {', '.join(lists)}.")


def _ses() -> SesAccount | None:
    return target.wired().ses if target.wired().environment.uses_ses else None


def _print_domain(domain: domains.Domain) -> None:
    waiting = "is not verified yet. Add these records at its DNS host; SES may take up to 72 hours to find them"
    output.result(domain, f"{domain.name} {'is verified' if domain.verified else waiting}.\n")
    if not output.wants_json():
        output.table(domain.records, "purpose", "name", "type", "value", "status")
    for purpose in domain.restarted:
        output.remark(f"SES had given up on the {purpose} records. It now looks for them for another 72 hours.")
    for purpose in domain.failed:
        output.remark(f"SES has given up on the {purpose} records. Retry it in the SES console, under Identities.")
