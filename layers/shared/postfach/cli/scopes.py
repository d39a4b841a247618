"""Removing a tenant, a site or a form, and resuming a site. `apply` creates them."""

from typing import Annotated

import typer
from msgspec.structs import asdict

from postfach.cli import arguments, output, target
from postfach.cli.arguments import DryRun, Yes
from postfach.domain.errors import Invalid
from postfach.operations import deletion, pauses

app, tenants, sites, forms = (typer.Typer(no_args_is_help=True) for _ in range(4))
app.add_typer(tenants, name="tenants", help="Your clients. `apply` creates them.")
app.add_typer(sites, name="sites", help="A client's websites and applications.")
app.add_typer(forms, name="forms", help="A site's forms.")


@tenants.command("delete")
def delete_tenant(tenant: str, dry_run: DryRun = False, yes: Yes = False) -> None:
    """Remove a client whole."""
    _delete(tenant, "tenant", 1, dry_run, yes)


@sites.command("delete")
def delete_site(
    site: Annotated[str, typer.Argument(metavar="TENANT/SITE")], dry_run: DryRun = False, yes: Yes = False
) -> None:
    """Remove a site with its forms, mails, accounts, keys and users."""
    _delete(site, "site", 2, dry_run, yes)


@sites.command()
def resume(site: Annotated[str, typer.Argument(metavar="TENANT/SITE")]) -> None:
    """Let a site send again that was paused for its bounces or complaints. Its held mail goes out."""
    scope = arguments.scope(site)
    if not scope.is_site:
        raise Invalid(f"{scope} is not a site. Write TENANT/SITE.")
    was_paused = pauses.resume(target.connect(), scope)
    told = "Its held mail starts to go out within a minute." if was_paused else f"{scope} is not paused."
    output.result({"site": scope, "was_paused": was_paused}, told)


@forms.command("delete")
def delete_form(
    form: Annotated[str, typer.Argument(metavar="TENANT/SITE/FORM")], dry_run: DryRun = False, yes: Yes = False
) -> None:
    """Remove a form with its submissions and statistics."""
    _delete(form, "form", 3, dry_run, yes)


def _delete(typed: str, kind: str, depth: int, dry_run: bool, yes: bool) -> None:
    scope = arguments.scope(typed)
    if len(scope.names) != depth:
        raise Invalid(f"{scope} is not a {kind}. Write {'/'.join(['TENANT', 'SITE', 'FORM'][:depth])}.")
    actor, wired = target.connect(), target.wired()
    holdings = asdict(deletion.holdings(actor, scope))
    held = f"{scope} with {output.counted(holdings) or 'nothing in it'}"
    remark = " Events are submissions or an application's mail, with their files." * bool(holdings["events"])
    if dry_run:
        return output.result(holdings, f"This would delete {held}.{remark}")
    output.confirm(f"This deletes {held}.{remark} Go on?", yes)
    with output.progress("Waiting for the last posts, then deleting events") as advance:
        deletion.delete(actor, scope, wired.bucket, wired.user_pool, wired.environment.form_cache_seconds, advance)
    return output.result(holdings, f"Deleted {scope}. Take it out of postfach.toml too, or `apply` creates it again.")
