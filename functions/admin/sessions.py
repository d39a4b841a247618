"""A browser's session. Each request reads its user anew, so a removal or a new role holds at once."""

import secrets
from datetime import timedelta

from postfach import clock
from postfach.domain.address import Address
from postfach.domain.errors import Forbidden
from postfach.domain.tenancy.access import Session, User, hash_of
from postfach.store.tenancy import access

LIFETIME = timedelta(hours=12)


def begin(subject: str, email: str) -> str:
    user = access.user(Address(email).hash)
    if not user or user.subject != subject:
        raise Forbidden("forbidden.role")
    # The token names its user, so that one round trip reads both records.
    token = f"{secrets.token_urlsafe(32)}.{user.email.hash}"
    access.save_session(token, Session(user.email.hash, subject, clock.now() + LIFETIME))
    return token


def user_of(token: str) -> User | None:
    address_hash = token.partition(".")[2][:64]
    session, user = access.session_and_user(token, address_hash) if address_hash else (None, None)
    is_valid = session and user and session.subject == user.subject and clock.now() < session.expires_at
    return user if is_valid else None


def end(token: str) -> None:
    access.delete_session(token)


def csrf_token(token: str) -> str:
    return hash_of(f"csrf {token}")
