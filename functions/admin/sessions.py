"""A browser's session. Each request reads its user anew, so a removal or a new role holds at once."""

import re
import secrets
from datetime import timedelta

from postfach.domain.address import Address
from postfach.domain.errors import Forbidden
from postfach.domain.tenancy.access import Session, User, hash_of
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.foundation import clock
from postfach.store.tenancy import access

LIFETIME = timedelta(hours=12)
_TENANT = re.compile(r"[\w-]{1,64}", re.ASCII)
_TOKEN = re.compile(rf"[\w-]+\.(?P<user>\w{{64}})(\.(?P<tenant>{_TENANT.pattern}))?", re.ASCII)


def begin(subject: str, email: str) -> str:
    user = access.user(Address(email).hash)
    if not user or user.subject != subject:
        raise Forbidden("forbidden.role")
    # The token names its user and their first tenant, so that one round trip reads all three.
    tenant = next((grant.scope.tenant for grant in user.grants), SYSTEM)
    token = f"{secrets.token_urlsafe(32)}.{user.email.hash}.{tenant}"
    access.save_session(token, Session(user.email.hash, subject, clock.now() + LIFETIME))
    return token


def user_of(token: str, asked_for: str) -> User | None:
    """The logged-in user. `asked_for` is the scope that the request names, if any."""
    if not (parts := _TOKEN.fullmatch(token)):
        return None
    named = _TENANT.match(asked_for)
    session, user = access.session_and_user(
        token, parts["user"], Scope(named[0] if named else parts["tenant"] or SYSTEM)
    )
    is_valid = session and user and session.subject == user.subject and clock.now() < session.expires_at
    return user if is_valid else None


def end(token: str) -> None:
    access.delete_session(token)


def csrf_token(token: str) -> str:
    return hash_of(f"csrf {token}")
