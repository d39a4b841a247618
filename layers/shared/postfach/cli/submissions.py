"""Submissions and mails."""

import shlex
import sys
from itertools import islice
from typing import Annotated

import typer

from postfach import clock
from postfach.cli import arguments, output, target
from postfach.cli.arguments import DryRun, Limit, ScopeText, Since
from postfach.domain import recipients
from postfach.domain.actor import Actor
from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.domain.job import Status
from postfach.domain.mail import MailJob
from postfach.domain.search import Search
from postfach.domain.submission import InboxState, Submission
from postfach.operations import mail_log, replies, retries, spreadsheet, submissions, triage, views
from postfach.operations.retries import Selection
from postfach.store.listing import Window

app, submission_commands, mail_commands = (typer.Typer(no_args_is_help=True) for _ in range(3))
app.add_typer(submission_commands, name="submissions", help="What visitors have posted.")
app.add_typer(mail_commands, name="mails", help="What was sent, and what was not.")

Id = Annotated[str, typer.Argument(metavar="ID")]


@submission_commands.command("list")
def list_submissions(
    scope: ScopeText,
    search: Annotated[str, typer.Option(help="Words that must all occur, in any field or file name.")] = "",
    state: InboxState | None = None,
    email: str | None = None,
    since: Since = None,
    ip_hash: str | None = None,
    limit: Limit = None,
) -> None:
    """All of them, spam included, newest first."""
    actor = target.connect()
    window = Window(arguments.moment(since, clock.now()), ip_hash=ip_hash)
    wanted, entries = (
        Search(search),
        submissions.newest(
            actor, arguments.scope(scope), window, arguments.address(email), [state] if state else [*InboxState]
        ),
    )
    found = islice((entry for entry in entries if wanted.matches(entry.submission)), limit)
    shown = (views.submission(*entry) | {"excerpt": _excerpt(entry.submission, wanted)} for entry in found)
    output.rows(
        shown,
        "id",
        "created_at",
        "form",
        "inbox_state",
        "email",
        "spam_reason",
        "excerpt",
        empty="There are no submissions.",
    )


@submission_commands.command("show")
def show_submission(identifier: Id) -> None:
    """Its fields, and each mail's attempts, answers and delivery."""
    entry = submissions.get(target.connect(), identifier)
    view, mails = views.submission(*entry), submissions.mails_of(entry)
    if output.wants_json():
        return output.result(view | {"mails": [views.mail_in_full(mail) for mail in mails]}, "")
    output.facts((name, value) for name, value in view.items() if value and name not in ("fields", "files", "form"))
    print()
    output.facts(
        [
            *entry.submission.fields,
            *((file.field, f"{file.name} ({file.size:,} bytes)") for file in entry.submission.files),
        ]
    )
    if triage.is_withheld(entry.event) and not any(mail.payload.type.for_staff for mail in mails):
        command = target.command(f"submissions release {identifier}")
        print(f"\nIts notification is withheld. Send it: {command}")
    for mail in mails:
        print()
        _print_mail(mail)
    return None


@submission_commands.command()
def release(identifier: Id) -> None:
    """Take it out of the spam, and send the mails that were withheld: as spam, in a flood, or after a crash."""
    sends = triage.release(target.connect(), identifier)
    output.result(
        {"id": identifier}, "Released. Its mails go out within a minute." if sends else "It is out of the spam."
    )


@submission_commands.command()
def reply(
    identifier: Id,
    message: Annotated[str, typer.Option(help="The text. The signature and the visitor's message follow it.")],
    to: Annotated[str | None, typer.Option(help="The visitor's address, if they mistyped it.")] = None,
) -> None:
    """Answer the visitor, and mark it as done."""
    job, is_new = replies.send(target.connect(), identifier, message, arguments.address(to))
    told = f"It goes to {job.payload.to}." if is_new else f"{job.payload.to} has this reply already. Nothing was sent."
    output.result(views.mail(job), told)


@submission_commands.command()
def done(identifier: Id) -> None:
    """Mark it as needing no more answer."""
    triage.set_done(target.connect(), identifier, True)
    output.result({"id": identifier}, "It is done.")


@submission_commands.command()
def reopen(identifier: Id) -> None:
    """Mark it as open again."""
    triage.set_done(target.connect(), identifier, False)
    output.result({"id": identifier}, "It is open.")


@submission_commands.command()
def spam(identifier: Id) -> None:
    """Move it to the spam. `release` takes that back."""
    triage.mark_spam(target.connect(), identifier)
    output.result({"id": identifier}, "It is in the spam.")


@submission_commands.command()
def delete(identifier: Id) -> None:
    """Remove it with its mails and files."""
    submissions.delete(target.connect(), target.wired().bucket, identifier)
    output.result({"id": identifier}, "Deleted.")


@submission_commands.command()
def export(scope: ScopeText, since: Since = None, delimiter: str = ",") -> None:
    """Write CSV to standard output."""
    actor = target.connect()
    entries = submissions.newest(actor, arguments.scope(scope), Window(arguments.moment(since, clock.now())))
    with output.progress("Exporting") as advance:
        lines = spreadsheet.lines(entries, "\t" if delimiter == "\\t" else delimiter, advance)
        if output.wants_json():
            output.result({"csv": "".join(lines)}, "")
        else:
            sys.stdout.buffer.writelines(line.encode() for line in lines)


@mail_commands.command("list")
def list_mails(
    scope: ScopeText,
    status: Status | None = None,
    to: Annotated[str | None, typer.Option(help="Only mail that went to this address.")] = None,
    tag: Annotated[str | None, typer.Option(metavar="NAME=VALUE", help="Only composed mail with this tag.")] = None,
    bounced: Annotated[bool, typer.Option("--bounced", help="Only bounces and complaints.")] = False,
    since: Since = None,
    limit: Limit = None,
) -> None:
    """Newest first."""
    actor = target.connect()
    found = mail_log.newest(
        actor, arguments.scope(scope), Window(arguments.moment(since, clock.now())), status, bounced
    )
    if tag:
        found = (job for job in found if mail_log.has_tag(job, tag))
    if recipient := arguments.address(to):
        found = (job for job in found if recipients.find(job, recipient.digest))
    columns = ("id", "created_at", "template", "to", "status", "delivery", "reason", "answer")
    output.rows(map(views.mail, islice(found, limit)), *columns, empty="There are no mails.")


@mail_commands.command("show")
def show_mail(identifier: Id) -> None:
    """Its attempts, the provider's answers, and the template versions that it used."""
    mail = mail_log.get(target.connect(), identifier)
    if output.wants_json():
        output.result(views.mail_in_full(mail), "")
    else:
        _print_mail(mail)


@mail_commands.command()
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
        raise Invalid("Give a mail's ID or --all-failed SCOPE.")
    if identifier and (was or since):
        raise Invalid("--was and --since go with --all-failed.")
    actor = target.connect()
    if identifier:
        mail = _retry(actor, identifier, arguments.address(to), dry_run)
        return output.result(
            views.mail(mail), f"It {'would go' if dry_run else 'goes'} to {mail.payload.to} within a minute."
        )
    selection = Selection(arguments.moment(since, clock.now()), arguments.address(was), arguments.address(to))
    with output.progress("Retrying") as advance:
        retried = retries.retry_failed(actor, arguments.scope(str(all_failed)), selection, dry_run, advance)
    output.rows(map(views.mail, retried.mails), "id", "created_at", "scope", "template", "to", empty="")
    output.remark(f"{'Would be sent' if dry_run else 'Sent'} again: {len(retried.mails):,}.")
    for obstacle in filter(retried.passed_over.get, retries.Obstacle):
        output.remark(f"Passed over: {retried.passed_over[obstacle]:,}, as {obstacle.about()}.")
    return None


def _excerpt(submission: Submission, search: Search) -> str:
    match = search.match(submission)
    return " ".join("".join(match).split())[:100] if match else submission.excerpt[:60]


def _retry(actor: Actor, identifier: str, to: Address | None, dry_run: bool) -> MailJob:
    try:
        return retries.retry(actor, identifier, to, dry_run)
    except retries.CannotRetry as error:
        if error.obstacle is not retries.Obstacle.SUPPRESSED:
            raise
        lift = target.command(f"suppressions remove {error.job.scope.tenant} {shlex.quote(to or error.job.payload.to)}")
        raise Invalid(f"{error} Send it elsewhere with --to, or first: {lift}") from None


def _print_mail(mail: MailJob) -> None:
    view = views.mail_in_full(mail)
    attempts = [
        f"{output.text(one['at'])}  {one['outcome']}  {one['to']}  {one['answer']}" for one in view.pop("attempts")
    ]
    hidden = ("event", "scope", *(["deadline"] if mail.finished else []))
    output.facts(
        [
            *((name, value) for name, value in view.items() if value and name not in hidden),
            *(("attempt", one) for one in attempts),
        ]
    )
