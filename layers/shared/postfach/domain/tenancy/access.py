"""What lets someone in: an application's key, a person's login, a browser's session."""

import hashlib
from datetime import datetime
from enum import StrEnum

from postfach.domain.address import Address
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Record


class Ability(StrEnum):
    """What an API key may do. Each key has one ability, so that a leaked sending key shows nobody's enquiries."""

    SEND = "send"
    READ = "read"


class ApiKey(Record, rename={"hash": "digest"}):
    VERSION = 3

    id: str
    site: Scope
    hash: str
    created_at: datetime
    revoked_at: datetime | None = None
    can: Ability = Ability.SEND


class User(Record):
    email: Address
    scope: Scope
    role: Role
    # Cognito's id for the person. A new invitation after a removal gives a new one.
    subject: str

    @property
    def actor(self) -> Actor:
        return Actor(self.email, self.scope, self.role)


class Session(Record):
    user: str
    subject: str
    expires_at: datetime


def hash_of(token: str) -> str:
    """The hash under which a token is stored. Tokens are long and random, so a fast hash protects them."""
    return hashlib.sha256(token.encode()).hexdigest()
