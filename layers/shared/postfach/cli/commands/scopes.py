"""Exporting a tenant, removing a tenant, a site or a form, resuming a site, and checking the forms' pages."""

from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import asdict

from postfach.cli import arguments, output, target
from postfach.cli.arguments import DryRun, Force, ScopeText, Yes
from postfach.domain.errors import PostfachError
from postfach.domain.forms.page_watch import PageResult
from postfach.domain.jobs.holds import Stream
from postfach.foundation.topology import LOCAL_STAGE
from postfach.operations.inbox import unannounced
from postfach.operations.mail import pauses
from postfach.operations.monitoring import form_pages
from postfach.operations.tenancy import archive, deletion

tenants = typer.Typer()
sites = typer.Typer()
forms = typer.Typer()

_MAX_NAMED = 10


@tenants.command()
def export(tenant: str, file: Annotated[Path, typer.Argument(metavar="FILE.zip")]) -> None:
    """Write all that a client owns into one ZIP file: submissions, replies, files, settings and templates."""
    actor = target.connect()
    with output.whole_file(file) as out, output.progress("Exporting") as advance:
        written = archive.write(actor, target.wired().bucket, arguments.scope(tenant), out, advance)
    missing = "".join(f"\nNo longer stored: {path}" for path in written.missing)
    output.result(written, f"Wrote {file}. Submissions: {written.submissions:,}, files: {written.files:,}.{missing}")


@tenants.command("delete")
def delete_tenant(tenant: str, dry_run: DryRun = False, yes: Yes = False, force: Force = False) -> None:
    """Remove a client whole."""
    _delete(tenant, "tenant", 1, dry_run, yes, force)


@sites.command("delete")
def delete_site(
    site: Annotated[str, typer.Argument(metavar="TENANT/SITE")],
    dry_run: DryRun = False,
    yes: Yes = False,
    force: Force = False,
) -> None:
    """Remove a site with its forms, mails, accounts, keys and users."""
    _delete(site, "site", 2, dry_run, yes, force)


@forms.command()
def check(scope: ScopeText) -> None:
    """Fetch each page_url now, and say whether its form is there."""
    actor, is_local = target.connect(), target.wired().environment.stage == LOCAL_STAGE
    rows = [
        {"form": form.form, "url": one.url, "found": one.result is PageResult.FOUND}
        | {"result": one.result, "detail": one.detail or "no answer"}
        for form, one in sorted(form_pages.check(actor, arguments.scope(scope), allow_loopback=is_local).items())
    ]
    output.rows(rows, "form", "url", "result", "detail", empty="No form there has a page_url.")
    if lost := [str(row["form"]) for row in rows if not row["found"]]:
        raise PostfachError(f"Not found: {', '.join(lost)}.")


@sites.command()
def resume(
    site: Annotated[str, typer.Argument(metavar="TENANT/SITE")],
    only: Annotated[Stream | None, typer.Option(help="Leave its other pauses in place.")] = None,
) -> None:
    """Let a site send again that was paused for its bounces or complaints. Its application's held mail goes out."""
    scope = arguments.scope(site)
    if not scope.is_site:
        raise PostfachError(f"{scope} is not a site. Write TENANT/SITE.")
    resumed = [pause.stream for pause in pauses.resume(target.connect(), scope, only)]
    told = f"Resumed: {', '.join(resumed)}." if resumed else f"{scope} has no such pause."
    if Stream.APPLICATION in resumed:
        told += " Its held mail starts to go out within a minute."
    output.result({"site": scope, "was_paused": bool(resumed), "resumed": resumed}, told)


@forms.command("delete")
def delete_form(
    form: Annotated[str, typer.Argument(metavar="TENANT/SITE/FORM")],
    dry_run: DryRun = False,
    yes: Yes = False,
    force: Force = False,
) -> None:
    """Remove a form with its submissions and statistics."""
    _delete(form, "form", 3, dry_run, yes, force)


def _delete(typed: str, kind: str, depth: int, dry_run: bool, yes: bool, force: bool) -> None:
    scope = arguments.scope(typed)
    if len(scope.names) != depth:
        raise PostfachError(f"{scope} is not a {kind}. Write {'/'.join(['TENANT', 'SITE', 'FORM'][:depth])}.")
    actor, wired = target.connect(), target.wired()
    holdings = asdict(deletion.holdings(actor, scope))
    amounts = {name: amount for name, amount in holdings.items() if name != "unannounced"}
    held = f"{scope} with {output.counted(amounts) or 'nothing in it'}"
    remark = " Events are submissions or an application's mail, with their files." if holdings["events"] else ""
    if unheard := holdings["unannounced"]:
        remark += f" Enquiries that nobody was told of or has opened: {unheard:,}."
    if dry_run:
        return output.result(holdings, f"This would delete {held}.{remark}")
    try:
        if unheard and not force:
            raise deletion.Unannounced(unannounced.within(actor, scope))
        output.confirm(f"This deletes {held}.{remark} Go on?", yes or force)
        with output.progress("Waiting for the last posts, then deleting events") as advance:
            seconds = wired.environment.form_cache_seconds
            deletion.delete(actor, scope, wired.bucket, wired.user_pool, seconds, force, advance)
    except deletion.Unannounced as error:
        shown = "".join(f"\n  {target.command(f'submissions show {one}')}" for one in error.enquiries[:_MAX_NAMED])
        advice = "Wait for their notification or digest, deal with them in the inbox, or add --force."
        raise PostfachError(f"{error}{shown}\n{advice}") from None
    return output.result(holdings, f"Deleted {scope}. Take it out of postfach.toml too, or `apply` creates it again.")
