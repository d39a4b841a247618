"""`submissions import`."""

from pathlib import Path
from typing import Annotated

import typer

from postfach.cli import arguments, output, target
from postfach.cli.arguments import DryRun, Yes
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.scope import Scope
from postfach.importing.old_posts import Export
from postfach.operations.inbox import imports


def import_file(
    form: Annotated[str, typer.Argument(metavar="TENANT/SITE/FORM")],
    file: Path,
    date_column: Annotated[str | None, typer.Option(metavar="NAME", help="The heading of the date's column.")] = None,
    date_format: Annotated[str | None, typer.Option(metavar="FORMAT", help="Such as %d/%m/%Y %H:%M.")] = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Delete this file's rows, whichever import has stored them.")
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Store the old enquiries in a CSV or JSON file, of Formspree, Netlify, Basin, Flamingo or any table."""
    actor, scope = target.connect(), arguments.scope(form)
    with output.progress("Checking the file"):
        export = imports.read(actor, scope, file, date_column, date_format)
    if undo:
        _undo(actor, scope, export, dry_run, yes)
    else:
        _import(actor, scope, export, dry_run)


def _undo(actor: Actor, form: Scope, export: Export, dry_run: bool, yes: bool) -> None:
    found = imports.undo(actor, target.wired().bucket, form, export, dry_run=True)
    if found.deleted and not dry_run:
        output.confirm(f"Delete the {found.deleted:,} imported submissions that are in this file?", yes)
        with output.progress("Deleting"):
            found = imports.undo(actor, target.wired().bucket, form, export, dry_run=False)
    output.result(found, f"{'This would delete' if dry_run else 'Deleted'}: {found.deleted:,}.")
    if found.kept:
        output.remark(f"Rows kept: {found.kept:,}, as someone has worked on them since.")


def _import(actor: Actor, scope: Scope, export: Export, dry_run: bool) -> None:
    with output.progress("Importing", export.length) as advance:
        done = imports.save(actor, scope, export, dry_run, advance)
    counts = {
        "imported": done.imported,
        "duplicates": done.duplicates,
        "expired": done.expired,
        "removed": done.removed,
    }
    output.result(counts, f"{'This would import' if dry_run else 'Imported'}: {done.imported:,}. Nobody is notified.")
    dates = f"with the dates in {export.date_column!r}. A time without a zone is taken as {export.timezone}"
    output.remark(f"The file is read as {export.service}, {dates}.")
    kept_by = f"To keep them, set retention_days of {scope} to more than {done.oldest_days:,}, and import again"
    skipped = {
        "as they are stored already, or twice in the file with one id": done.duplicates,
        "as they were imported before, and then erased or deleted": done.removed,
        f"as they are past the retention. {kept_by}": done.expired,
        "as they are in the service's trash": export.trashed,
        "as they have no field": export.empty,
    }
    for why, amount in skipped.items():
        if amount:
            output.remark(f"Rows skipped: {amount:,}, {why}.")
    if done.imported and not dry_run:
        output.remark("If that is wrong, run the same command with --undo.")
    if export.ip_columns:
        output.remark(f"IP addresses are left out, from: {', '.join(sorted(export.ip_columns))}.")
