"""What lets someone in: an application's key, a person's login, a browser's session."""

import hashlib
from collections.abc import Collection
from datetime import datetime
from enum import StrEnum

from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.tenancy.actor import Actor, Grant
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.values import Record


class Ability(StrEnum):
    """What an API key may do. Each key has one ability, so that a leaked sending key shows nobody's enquiries."""

    SEND = "send"
    READ = "read"


class ApiKey(Record, rename={"hash": "digest"}):
    VERSION = 4

    id: str
    site: Scope
    hash: str
    created_at: datetime
    revoked_at: datetime | None = None
    can: Ability = Ability.SEND
    # What the key is for, such as the application that holds it.
    label: str = ""


class User(Record):
    VERSION = 3

    email: Address
    # Cognito's id for the login that the roles belong to. It is empty while a reset has yet to make the new login.
    subject: str
    grants: tuple[Grant, ...]
    # The scope whose admin has mailed the latest first password.
    invited_from: Scope = SYSTEM

    @property
    def actor(self) -> Actor:
        return Actor(self.email, self.grants)

    def granted(self, new: Grant) -> "User":
        return replace(self, grants=(*(grant for grant in self.grants if not new.replaces(grant)), new))

    def without(self, gone: Collection[Grant]) -> "User":
        return replace(self, grants=tuple(grant for grant in self.grants if grant not in gone))

    def grants_within(self, scope: Scope) -> list[Grant]:
        return [grant for grant in self.grants if scope.covers(grant.scope)]


class Session(Record):
    user: str
    subject: str
    expires_at: datetime


def hash_of(token: str) -> str:
    """The hash under which a token is stored. Tokens are long and random, so a fast hash protects them."""
    return hashlib.sha256(token.encode()).hexdigest()
