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
        raise Forbidden
    token = secrets.token_urlsafe(32)
    access.save_session(token, Session(user.email.hash, subject, clock.now() + LIFETIME))
    return token


def user_of(token: str) -> User | None:
    session = access.session(token) if token else None
    if not session or session.expires_at <= clock.now():
        return None
    user = access.user(session.user)
    return user if user and user.subject == session.subject else None


def end(token: str) -> None:
    access.delete_session(token)


def csrf_token(token: str) -> str:
    return hash_of(f"csrf {token}")
