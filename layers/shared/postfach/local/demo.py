"""A login and an API key to try things with. They exist in the emulator alone, and pass the usual checks."""

import json
import secrets
import shlex
from pathlib import Path

from postfach.domain.address import Address
from postfach.domain.tenancy.access import hash_of
from postfach.domain.tenancy.actor import OPERATOR, SYSTEM_ADMIN
from postfach.operations.guards import scopes
from postfach.operations.tenancy import api_keys, users
from postfach.store.tenancy import access
from postfach.transport.user_pool import UserPool

USER = Address("admin@example.com")


def login(pool: UserPool, folder: Path) -> str:
    """Creates the demo user, and returns its password, which is kept in the state folder."""
    kept = folder / "demo-password"
    if not kept.exists():
        kept.write_text(new_password())
    users.invite(OPERATOR, pool, USER, SYSTEM_ADMIN, add=True)
    set_password(pool, USER, kept.read_text())
    return kept.read_text()


def new_password() -> str:
    return f"Demo-{secrets.token_hex(4)}-1"


def set_password(pool: UserPool, user: Address, password: str) -> None:
    """Sets a local user's password directly. In AWS, Cognito mails an invitation instead."""
    pool.set_password(user.lower(), password)


def curl_lines(url: str, folder: Path) -> list[str]:
    sites = [config for config in scopes.visible(OPERATOR) if config.scope.is_site]
    site = next((one for one in sites if one.settings.sender_domains), sites[0]) if sites else None
    if not site:
        return []
    kept = folder / "demo-key"
    valid = {key.hash for key in access.api_keys(site.scope) if not key.revoked_at}
    if not kept.exists() or hash_of(kept.read_text()) not in valid:
        kept.write_text(api_keys.create(OPERATOR, site.scope)[1])
    event = {"type": "login.code_issued", "account": "u-17", "email": "ada@example.org", "data": {"code": "314159"}}
    sender = next((f"billing@{domain}" for domain in site.settings.sender_domains), site.settings.sender)
    mail = {"from": sender, "to": "ada@example.org", "subject": "Your invoice", "html": "<p>Thank you!</p>"}

    def curl(path: str, body: object) -> str:
        return f"  curl {url}{path} -H 'Authorization: Bearer {kept.read_text()}' -d {shlex.quote(json.dumps(body))}"

    composed = f"Send a mail of your own:\n\n{curl('/emails', mail)}"
    return [
        f"Send a login code:\n\n{curl('/v1/events', event)}",
        composed if sender else f"To send a mail of your own, give {site.scope} its sender_domains.",
    ]
