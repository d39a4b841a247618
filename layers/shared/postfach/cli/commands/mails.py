"""The mail log, sending again, and canceling."""

import shlex
from itertools import islice
from typing import Annotated

import typer

from postfach.cli import arguments, output, target
from postfach.cli.arguments import DryRun, Id, Limit, ScopeText, Since, Yes
from postfach.domain import ids, refusals
from postfach.domain.address import Address
from postfach.domain.errors import Invalid, PostfachError
from postfach.domain.mail import recipients
from postfach.domain.mail.mail import MailFilter, MailJob
from postfach.domain.tenancy.actor import Actor
from postfach.foundation import clock
from postfach.operations.exports import views
from postfach.operations.mail import canceling, mail_log, retries
from postfach.operations.mail.retries import Selection
from postfach.store.dynamo.listing import Window

commands = typer.Typer()


@commands.command("list")
def list_mails(
    scope: ScopeText,
    status: MailFilter | None = None,
    to: Annotated[str | None, typer.Option(help="Only mail that went to this address.")] = None,
    tag: Annotated[str | None, typer.Option(metavar="NAME=VALUE", help="Only composed mail with this tag.")] = None,
    search: Annotated[
        str, typer.Option(help="A part of a recipient's address or a kept subject, a tag, or the API's id.")
    ] = "",
    bounced: Annotated[bool, typer.Option("--bounced", help="Only bounces and complaints.")] = False,
    since: Since = None,
    limit: Limit = None,
) -> None:
    """List the mails, newest first."""
    actor = target.connect()
    window = Window(arguments.moment(since, clock.now()))
    found = mail_log.newest(actor, arguments.scope(scope), window, MailFilter.BOUNCED if bounced else status, search)
    found = (job for job in found if mail_log.matches(job, search) and (not status or status.matches(job)))
    if tag:
        found = (job for job in found if mail_log.has_tag(job, tag))
    if recipient := arguments.address(to):
        found = (job for job in found if recipients.find(job, recipient.hash))
    rows = (views.mail(entry.job) | views.logged(entry) for entry in mail_log.entries(islice(found, limit)))
    columns = (
        "id",
        "created_at",
        "template",
        "subject",
        "to",
        "status",
        "scheduled_at",
        "delivery",
        "reason",
        "answer",
    )
    output.rows(rows, *columns, empty="There are no mails.")


@commands.command("show")
def show_mail(identifier: Id) -> None:
    """Show a mail's attempts and the provider's answers. The id that an application was given shows all its mails."""
    actor = target.connect()
    if ids.EVENT_ID.fullmatch(identifier):
        found = mail_log.of_event(actor, identifier)
        view = {"id": identifier, "mails": [_in_full(mail) for mail in found]}
    else:
        found = [mail_log.get(actor, identifier)]
        view = _in_full(found[0])
    if output.wants_json() or not found:
        return output.result(view, "It has no mails, or none yet.")
    for number, mail in enumerate(found):
        print(end="\n" if number else "")
        print_mail(mail)
    return None


@commands.command()
def retry(
    identifier: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    to: Annotated[str | None, typer.Option(help="Send it to this address instead.")] = None,
    all_failed: Annotated[
        str | None,
        typer.Option(
            metavar="SCOPE", help="Failed notifications to those still in notify, and other mail of the last 72 hours."
        ),
    ] = None,
    was: Annotated[str | None, typer.Option(help="With --all-failed: only the mail to this address.")] = None,
    since: Since = None,
    dry_run: DryRun = False,
) -> None:
    """Send a mail again. With --all-failed, --to moves one recipient's notifications."""
    if bool(identifier) == bool(all_failed):
        raise PostfachError("Give a mail's ID or --all-failed SCOPE.")
    if identifier and (was or since):
        raise PostfachError("--was and --since go with --all-failed.")
    actor = target.connect()
    if identifier:
        mail = _retry(actor, identifier, arguments.address(to), dry_run)
        when = f"at its own time, {output.text(mail.scheduled_at)}" if mail.is_scheduled else "within a minute"
        return output.result(views.mail(mail), f"It {'would go' if dry_run else 'goes'} to {mail.payload.to} {when}.")
    selection = Selection(arguments.moment(since, clock.now()), arguments.address(was), arguments.address(to))
    with output.progress("Retrying") as advance:
        retried = retries.retry_failed(actor, arguments.scope(str(all_failed)), selection, dry_run, advance)
    output.rows(map(views.mail, retried.mails), "id", "created_at", "scheduled_at", "scope", "template", "to", empty="")
    output.remark(f"{'Would be sent' if dry_run else 'Sent'} again: {len(retried.mails):,}.")
    for key, amount in sorted(retried.passed_over.items()):
        output.remark(f"Passed over: {amount:,}. {refusals.for_command_line(key)}")
    return None


@commands.command()
def cancel(
    identifier: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    all_in: Annotated[str | None, typer.Option("--all", metavar="SCOPE", help="All such mail of a scope.")] = None,
    key: Annotated[str | None, typer.Option(metavar="KEY_ID", help="With --all: only what this API key sent.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Stop an application's mail that is scheduled, held or retrying. ID may be the one that the API gave."""
    if bool(identifier) == bool(all_in):
        raise PostfachError("Give a mail's ID or --all SCOPE.")
    if identifier and key is not None:
        raise PostfachError("--key goes with --all.")
    actor = target.connect()
    if identifier:
        found = canceling.cancel(actor, identifier, dry_run)
    elif (found := canceling.unsent(actor, arguments.scope(str(all_in)), key)) and not dry_run:
        output.confirm(f"Cancel {output.counted({'mails': len(found)})} for good?", yes)
        found = cancel_all(actor, found)
    output.rows(map(views.mail, found), "id", "scope", "template", "to", "scheduled_at", empty="No mail is waiting.")
    if found:
        output.remark(f"Would be canceled: {len(found):,}." if dry_run else said_of_canceled(found))


def cancel_all(actor: Actor, unsent: list[MailJob]) -> list[MailJob]:
    with output.progress("Canceling") as advance:
        return canceling.cancel_all(actor, unsent, advance)


def said_of_canceled(canceled: list[MailJob]) -> str:
    unsure = sum(job.may_have_left for job in canceled)
    return f"Canceled: {len(canceled):,}." + (
        f" Of those, {unsure:,} had no answer from the provider, and may have left." if unsure else ""
    )


def _retry(actor: Actor, identifier: str, to: Address | None, dry_run: bool) -> MailJob:
    try:
        return retries.retry(actor, identifier, to, dry_run)
    except Invalid as refusal:
        sentence = f"The mail {identifier} cannot be sent again. {refusal}"
        if refusal.key == "retry.suppressed":
            tenant, address = refusal.values["tenant"], shlex.quote(str(refusal.values["to"]))
            lift = target.command(f"suppressions remove {tenant} {address}")
            sentence += f" Send it elsewhere with --to, or first: {lift}"
        raise PostfachError(sentence) from None


def _in_full(mail: MailJob) -> views.View:
    return views.mail_in_full(mail) | views.logged(next(mail_log.entries([mail])))


def print_mail(mail: MailJob) -> None:
    view = _in_full(mail)
    attempts = [
        "  ".join(output.text(one[name]) for name in ("at", "outcome", "to", "answer", "delivery", "detail")).strip()
        for one in view.pop("attempts")
    ]
    hidden = ("scope", *(["data"] if mail.payload.is_composed else ["event"]), *(["deadline"] if mail.finished else []))
    output.facts(
        [
            *((name, value) for name, value in view.items() if value and name not in hidden),
            *(("attempt", one) for one in attempts),
        ]
    )
