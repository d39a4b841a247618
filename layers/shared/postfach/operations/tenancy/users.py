"""Who may log in to the admin. Cognito knows their passwords; the table knows their roles and scopes.

An admin sees and changes only the roles within their own scope, and cannot tell whether a person has others.
"""

from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from msgspec.structs import replace

from postfach import clock
from postfach.domain.address import Address
from postfach.domain.errors import Invalid, NotFound, Refused
from postfach.domain.tenancy.access import User
from postfach.domain.tenancy.actor import OPERATOR, Actor, Grant, Role
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import Scope
from postfach.operations import audit, scopes
from postfach.store import retry_on_conflict
from postfach.store.dynamo import counters
from postfach.store.tenancy import access
from postfach.transport.user_pool import UserPool

# Cognito sends 50 mails a day. These are the shares of one tenant's admins and of all tenants' admins together. The
# rest is kept for the system's admin and for forgotten passwords.
INVITATIONS_PER_TENANT, _INVITATIONS_OF_ALL_TENANTS = 5, 30


class Member(NamedTuple):
    email: Address
    scope: Scope
    role: Role


class Invited(NamedTuple):
    member: Member
    # The roles that the person had in other scopes, and has lost.
    lost: list[Grant]
    # The first password, if Cognito has mailed one.
    password: str | None


def invite(actor: Actor, pool: UserPool, email: Address, scope: Scope, role: Role, add: bool = False) -> Invited:
    """Gives a person a role in a scope, and mails or renews their invitation unless they have used one.

    Without `add`, they lose their other roles within the actor's scope.
    """
    if scope.form:
        raise Invalid(f"A login belongs to the system, a tenant or a site, not to the form {scope}.")
    scopes.enter(actor, Role.ADMIN, scope)
    if not actor.is_system_admin:
        _spend_invitation(scope.tenant)
    subject, password = pool.invite(email.lower())

    def granting(user: User) -> User:
        kept = (one for one in user.grants if one.scope != scope and (add or not actor.may(Role.ADMIN, one.scope)))
        return replace(user, subject=subject, grants=(*kept, Grant(scope, role)))

    before, after = _change(actor, pool, email, granting)
    lost = [one for one in before.grants if one.scope != scope and one not in after.grants]
    return Invited(Member(after.email, scope, role), lost, password)


def change_role(actor: Actor, pool: UserPool, email: Address, scope: Scope, role: Role) -> None:
    actor.require(Role.ADMIN, scope)

    def changing(user: User) -> User:
        if scope not in (one.scope for one in user.grants):
            raise _unknown(email)
        return replace(user, grants=tuple(Grant(scope, role) if one.scope == scope else one for one in user.grants))

    _change(actor, pool, email, changing)


def within(actor: Actor, scope: Scope) -> list[Member]:
    scopes.enter(actor, Role.ADMIN, scope)
    found = ((user, grant) for user in access.users(scope) for grant in user.grants_within(scope))
    # Another client may have invited the person first, and its spelling would give that away.
    return sorted(
        Member(user.email if actor.is_system_admin else Address(user.email.lower()), grant.scope, grant.role)
        for user, grant in found
    )


def remove(actor: Actor, pool: UserPool, email: Address, scope: Scope | None = None) -> list[Member]:
    """Takes a person's role in a scope away, or all within the actor's, and returns them. The last takes the login.

    That holds at once, as every request reads the user's record.
    """

    def removing(user: User) -> User:
        gone = [one for one in user.grants if scope in (None, one.scope) and actor.may(Role.ADMIN, one.scope)]
        if not gone:
            raise _unknown(email)
        return replace(user, grants=tuple(one for one in user.grants if one not in gone))

    before, after = _change(actor, pool, email, removing)
    return [Member(before.email, one.scope, one.role) for one in before.grants if one not in after.grants]


@retry_on_conflict
def _change(actor: Actor, pool: UserPool, email: Address, decide: Callable[[User], User]) -> tuple[User, User]:
    before = access.user(email.hash) or User(email, "", ())
    after = decide(before)
    # Whoever holds the AWS credentials can always invite a new admin, and needs this after a lost authenticator.
    steps_down = before.actor.is_system_admin and not after.actor.is_system_admin and actor != OPERATOR
    successor = [_another_system_admin(pool, before)] if steps_down else []
    # The login goes first, so that a removal which is cut off can be repeated.
    if not after.grants:
        pool.remove(email.lower())
    old, new = ({one.scope: one.role for one in user.grants} for user in (before, after))
    actions = {scope: Action.USER_CHANGE if scope in old else Action.USER_INVITE for scope in new}
    logged = (
        audit.entry(actor, actions.get(scope, Action.USER_REMOVE), scope, f"{email.lower()} ({role})")
        for scope, role in (old | new).items()
        if old.get(scope) != new.get(scope)
    )
    access.save_user(after, successor, *logged)
    return before, after


def _another_system_admin(pool: UserPool, than: User) -> User:
    """An admin who can log in. That rules out a mistyped invitation, and a user whom a restore brought."""
    for user in access.users():
        if (
            user.actor.is_system_admin
            and user.email.hash != than.email.hash
            and pool.active(user.email.lower()) == user.subject
        ):
            return user
    raise Refused("last_admin", "This is the system's last admin. Another must have logged in first.")


def _spend_invitation(tenant: Scope) -> None:
    """Counts an invitation whether or not it brings a mail, as the count must not tell who has a login already."""
    for name, limit in ((tenant, INVITATIONS_PER_TENANT), ("*", _INVITATIONS_OF_ALL_TENANTS)):
        if counters.bump(("invitations", name), timedelta(days=1), clock.now()) > limit:
            raise Refused("invitations", "Today's invitations are used up. Try again tomorrow, or ask your agency.")


def _unknown(email: Address) -> NotFound:
    return NotFound(f"There is no user {email}.")
