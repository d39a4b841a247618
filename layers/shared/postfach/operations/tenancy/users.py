"""Who may log in to the admin. Cognito knows their passwords; the table knows their role and scope."""

from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.errors import Invalid, NotFound
from postfach.domain.tenancy.access import User
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.operations import scopes
from postfach.store.tenancy import access
from postfach.transport.user_pool import UserPool


def invite(actor: Actor, pool: UserPool, email: Address, scope: Scope, role: Role) -> User:
    """Invites a user. Inviting them again changes their role and scope, and renews an unused invitation."""
    if scope.form:
        raise Invalid(f"A login belongs to the system, a tenant or a site, not to the form {scope}.")
    scopes.enter(actor, Role.ADMIN, scope)
    if known := access.user(email.hash):
        actor.require(Role.ADMIN, known.scope)
    user = known or User(email, scope, role, "")
    return access.save_user(replace(user, email=email, scope=scope, role=role, subject=pool.invite(email.lower())))


def within(actor: Actor, scope: Scope) -> list[User]:
    scopes.enter(actor, Role.ADMIN, scope)
    return sorted((user for user in access.users() if scope.covers(user.scope)), key=lambda user: user.email)


def remove(actor: Actor, pool: UserPool, email: Address) -> User:
    """Removes a user. Their access ends at once, as every request reads the user's record."""
    actor.require(Role.ADMIN)
    user = access.user(email.hash)
    if not user or not actor.scope.covers(user.scope):
        raise NotFound(f"There is no user {email}.")
    pool.remove(email.lower())
    access.delete_user(user)
    return user
