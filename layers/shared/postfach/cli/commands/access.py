"""API keys and the admin's users."""

import sys
from typing import Annotated

import typer

from postfach.cli import arguments, output, target
from postfach.cli.arguments import Id, ScopeText
from postfach.cli.commands import mails
from postfach.domain.address import Address
from postfach.domain.tenancy.access import Ability, ApiKey
from postfach.domain.tenancy.actor import Grant, Role
from postfach.local import demo
from postfach.operations.exports.views import View
from postfach.operations.mail import canceling
from postfach.operations.tenancy import api_keys, users

key_commands = typer.Typer()
user_commands = typer.Typer()


@key_commands.command()
def create(
    site: Annotated[str, typer.Argument(metavar="TENANT/SITE")],
    can: Annotated[Ability, typer.Option(help="Send mail, or read submissions.")] = Ability.SEND,
    label: Annotated[str, typer.Option(help="What the key is for.")] = "",
) -> None:
    """Create a key for a site. It is shown only this once."""
    key, token = api_keys.create(target.connect(), arguments.scope(site), can, label)
    output.result(_key(key) | {"key": token}, f"Id:  {key.id}\nKey: {token}\n\nThe key is shown only this once.")


@key_commands.command("list")
def list_keys(scope: ScopeText = "system") -> None:
    """List the API keys' ids and sites."""
    found = map(_key, api_keys.within(target.connect(), arguments.scope(scope)))
    output.rows(found, "id", "label", "site", "can", "created_at", "revoked_at", empty="There are no API keys.")


@key_commands.command()
def revoke(identifier: Id) -> None:
    """Revoke a key. It stops working at once, and you are asked about its mail that has not left."""
    actor = target.connect()
    key = api_keys.revoke(actor, identifier)
    unsent = canceling.unsent(actor, key.site, key.id)
    output.result(_key(key) | {"unsent": len(unsent)}, "Revoked.")
    if unsent:
        waiting = f"Mails from this key that have not left: {len(unsent):,}."
        if sys.stdin.isatty() and typer.confirm(f"{waiting} Cancel them?", err=True):
            output.remark(mails.said_of_canceled(mails.cancel_all(actor, unsent)))
        else:
            command = target.command(f"mails cancel --all {key.site} --key {key.id}")
            output.remark(f"{waiting} They still go out, unless you run:\n    {command}")


@user_commands.command()
def invite(
    email: str,
    scope: Annotated[str, typer.Option()],
    role: Annotated[Role, typer.Option()],
    add: Annotated[
        bool, typer.Option("--add", help="Keep their other roles. In one scope, only designer goes beside another.")
    ] = False,
) -> None:
    """Mail someone an invitation, or change their scope and role."""
    actor, wired = target.connect(), target.wired()
    member, lost, _ = users.invite(
        actor, wired.user_pool, Address.parse(email), Grant(arguments.scope(scope), role), add
    )
    sentence = f"{member.email} is {role} of {scope}. A new user gets a mail with a password for"
    _show_login(member.email, member._asdict() | {"lost": lost}, sentence)
    for grant in lost:
        output.remark(f"They are no longer {grant.role} of {grant.scope}. With --add, other roles are kept.")


@user_commands.command()
def reset(email: str) -> None:
    """Give someone a new login with the same roles, as after a lost authenticator. Their sessions end at once."""
    actor, wired, address = target.connect(), target.wired(), Address.parse(email)
    users.reset(actor, wired.user_pool, address)
    _show_login(address, {"email": address}, f"The sessions of {address} have ended. A mail brings a new password for")


def _show_login(email: Address, view: View, sentence: str) -> None:
    """Ends the sentence with the admin's URL. The emulator mails no invitation, so there it shows a password."""
    wired = target.wired()
    url = f"{wired.environment.url}/admin"
    if target.is_local():
        demo.set_password(wired.user_pool, email, password := demo.new_password())
        output.result(view | {"password": password}, f"{email} can log in at {url} with {password}")
    else:
        output.result(view, f"{sentence} {url}")


@user_commands.command("list")
def list_users(scope: ScopeText = "system") -> None:
    """List the users with their scopes and roles."""
    found = (one._asdict() for one in users.within(target.connect(), arguments.scope(scope)))
    output.rows(found, "email", "scope", "role", empty="There are no users.")


@user_commands.command()
def remove(
    email: str,
    scope: Annotated[str | None, typer.Option(help="Only their roles there.")] = None,
    role: Annotated[Role | None, typer.Option(help="Only this role.")] = None,
) -> None:
    """Remove a user. Their access ends at once."""
    only = arguments.scope(scope) if scope else None
    removed = users.remove(target.connect(), target.wired().user_pool, Address.parse(email), only, role)
    output.result(removed[0]._asdict(), f"No longer {', '.join(f'{one.role} of {one.scope}' for one in removed)}.")


def _key(key: ApiKey) -> View:
    return {name: getattr(key, name) for name in ("id", "label", "site", "can", "created_at", "revoked_at")}
