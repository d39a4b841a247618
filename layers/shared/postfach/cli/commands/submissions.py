"""The commands that list, answer, sort, delete and export submissions."""

import sys
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from postfach.cli import arguments, output, target
from postfach.cli.arguments import Id, Limit, ScopeText, Since
from postfach.cli.commands import importing
from postfach.cli.commands.mails import print_mail
from postfach.domain.forms.search import Search
from postfach.domain.forms.submission import InboxState, Submission
from postfach.foundation import clock
from postfach.operations.exports import csv_file, spreadsheet, views, workbook
from postfach.operations.inbox import blocks, replies, submissions, triage
from postfach.store.dynamo.listing import Window

commands = typer.Typer()
commands.command("import")(importing.import_file)


@commands.command("list")
def list_submissions(
    scope: ScopeText,
    search: Annotated[str, typer.Option(help="Words that must all occur, in any field or file name.")] = "",
    state: InboxState | None = None,
    email: str | None = None,
    since: Since = None,
    ip_hash: str | None = None,
    limit: Limit = None,
) -> None:
    """List the submissions, spam included, newest first."""
    actor = target.connect()
    window = Window(arguments.moment(since, clock.now()), ip_hash=ip_hash)
    wanted, states = Search(search), [state] if state else [*InboxState]
    entries = submissions.newest(actor, arguments.scope(scope), window, arguments.address(email), states)
    found = islice((entry for entry in entries if wanted.matches(entry.submission)), limit)
    shown = (views.submission(*entry) | {"excerpt": _excerpt(entry.submission, wanted)} for entry in found)
    columns = ("id", "created_at", "form", "inbox_state", "email", "spam_reason", "excerpt")
    output.rows(shown, *columns, empty="There are no submissions.")


@commands.command("show")
def show_submission(identifier: Id) -> None:
    """Show a submission's fields, and each mail's attempts, answers and delivery."""
    entry = submissions.get(target.connect(), identifier)
    block, mails = blocks.catching(entry), submissions.mails_of(entry)
    view = views.submission(*entry) | {"block": block and {"id": block.id, "scope": block.scope, "value": block.value}}
    received = [views.received_mail(mail) for mail in submissions.received_by(entry)]
    if output.wants_json():
        return output.result(view | {"mails": [views.mail_in_full(mail) for mail in mails], "received": received}, "")
    output.facts(
        (name, value) for name, value in view.items() if value and name not in ("fields", "labels", "files", "form")
    )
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
    for one in received:
        print()
        output.facts((name, value) for name, value in one.items() if value and name not in ("quoted", "is_whole"))
    for mail in mails:
        print()
        print_mail(mail)
    return None


@commands.command()
def release(identifier: Id) -> None:
    """Take a submission out of the spam, and send its mails if they were withheld as spam, in a flood or by a crash."""
    sends = triage.release(target.connect(), identifier)
    output.result(
        {"id": identifier}, "Released. Its mails go out within a minute." if sends else "It is out of the spam."
    )


@commands.command()
def reply(
    identifier: Id,
    message: Annotated[str, typer.Option(help="The text. The signature and the visitor's message follow it.")],
    to: Annotated[str | None, typer.Option(help="The visitor's address, if they mistyped it.")] = None,
    attach: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A file to send along; may be repeated.")
    ] = None,
) -> None:
    """Answer the visitor, and mark the submission as done."""
    draft = replies.Draft(message, arguments.address(to), [_upload(file) for file in attach or ()])
    job, is_new = replies.send(target.connect(), target.wired().bucket, identifier, draft)
    told = f"It goes to {job.payload.to}." if is_new else f"{job.payload.to} has this reply already. Nothing was sent."
    output.result(views.mail(job), told)


@commands.command()
def done(identifier: Id) -> None:
    """Mark a submission as needing no further answer."""
    triage.set_done(target.connect(), identifier, True)
    output.result({"id": identifier}, "It is done.")


@commands.command()
def reopen(identifier: Id) -> None:
    """Mark a submission as open again."""
    triage.set_done(target.connect(), identifier, False)
    output.result({"id": identifier}, "It is open.")


@commands.command()
def spam(identifier: Id) -> None:
    """Move a submission to the spam. `release` takes that back."""
    triage.mark_spam(target.connect(), identifier)
    output.result({"id": identifier}, "It is in the spam.")


@commands.command()
def delete(identifier: Id) -> None:
    """Remove a submission with its mails and files."""
    submissions.delete(target.connect(), target.wired().bucket, identifier)
    output.result({"id": identifier}, "Deleted.")


@commands.command()
def export(
    scope: ScopeText,
    since: Since = None,
    state: InboxState | None = None,
    delimiter: str = ",",
    xlsx: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a workbook for Excel instead.")] = None,
) -> None:
    """Write the submissions, spam included, as CSV to standard output."""
    actor, window = target.connect(), Window(arguments.moment(since, clock.now()))
    entries = submissions.newest(actor, arguments.scope(scope), window, states=[state] if state else [*InboxState])
    submissions.log_export(actor, arguments.scope(scope))
    with output.progress("Exporting") as advance:
        table = spreadsheet.table(entries, advance, in_words=bool(xlsx))
        lines = csv_file.lines(table, "\t" if delimiter == "\\t" else delimiter)
        if xlsx:
            with output.whole_file(xlsx) as out:
                workbook.write(table, out)
            output.result({"file": str(xlsx)}, f"Wrote {xlsx}.")
        elif output.wants_json():
            output.result({"csv": "".join(lines)}, "")
        else:
            sys.stdout.buffer.writelines(line.encode() for line in lines)


def _upload(file: Path) -> replies.Upload:
    """Reads a file, but only as much of it as shows that it is too large."""
    with file.open("rb") as opened:
        return replies.Upload(file.name, opened.read(replies.MAX_FILE_BYTES + 1))


def _excerpt(submission: Submission, search: Search) -> str:
    """The search's match, or else the beginning of the message. Unlike in the admin, that may be a number."""
    match = search.match(submission)
    return " ".join("".join(match).split())[:100] if match else " ".join(submission.message[:200].split())[:60]
