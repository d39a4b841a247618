"""Who may log in to the admin. Cognito knows their passwords; the table knows their roles and scopes.

An admin sees and changes only the roles within their own scope, and cannot tell whether a person has others.
"""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import NamedTuple

from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.errors import Forbidden, Invalid, NotFound, Outdated
from postfach.domain.tenancy.access import User
from postfach.domain.tenancy.actor import OPERATOR, Actor, Grant, Role
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.foundation import clock
from postfach.operations.guards import audit, scopes
from postfach.store import Write, retry_on_conflict
from postfach.store.dynamo import counters
from postfach.store.dynamo.counters import Counted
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
    # The roles that the person has lost, other than one that the new role replaces.
    lost: list[Grant]
    # The first password, if Cognito has mailed one.
    password: str | None


def invite(actor: Actor, pool: UserPool, email: Address, grant: Grant, add: bool = False) -> Invited:
    """Gives a person a role in a scope, and mails them an invitation if they have no login.

    Without `add`, they lose the other roles that the actor administers.
    """
    _require_giving(actor, grant)
    if not actor.is_system_admin:
        _spend_invitation(grant.scope.tenant)
    subject, password = pool.invite(email.lower(), renew=_may_renew(actor, access.user(email.hash)))

    def granting(user: User) -> User:
        # The roles of a login that Cognito no longer has do not pass to a new one.
        lapsed = user.grants if user.subject not in ("", subject) else ()
        kept = user.without(lapsed).without([] if add else _administered(actor, user))
        invited_from = SYSTEM if actor.is_system_admin else grant.scope
        return replace(
            kept.granted(grant), subject=subject, invited_from=invited_from if password else user.invited_from
        )

    before, after = _change(actor, pool, email, granting)
    lost = [one for one in before.grants if one not in after.grants and not grant.replaces(one)]
    return Invited(Member(after.email, grant.scope, grant.role), lost, password)


def reset(actor: Actor, pool: UserPool, email: Address) -> str | None:
    """Ends a person's login and its sessions, and invites them anew with the same roles. Gives the first password."""
    actor.require_system_admin()
    _existing(email)
    pool.remove(email.lower())
    # The sessions end before the invitation, which Cognito may refuse for the rest of the day.
    _set_login(email, "", audit.entry(actor, Action.USER_RESET, SYSTEM, email.lower()))
    subject, password = pool.invite(email.lower(), renew=True)
    _set_login(email, subject)
    return password


def change_role(actor: Actor, pool: UserPool, email: Address, seen: Grant, role: Role) -> None:
    """Replaces the role that the actor saw with another in the same scope."""
    new = Grant(seen.scope, role)
    _require_giving(actor, new)

    def changing(user: User) -> User:
        if seen not in user.grants:
            raise Outdated("user.outdated")
        return user.without([seen]).granted(new)

    _change(actor, pool, email, changing)


def remove(
    actor: Actor, pool: UserPool, email: Address, scope: Scope | None = None, role: Role | None = None
) -> list[Member]:
    """Takes away those of a person's roles that the actor administers, or only those in a scope, or only one of them.

    The last role takes the login with it. A removal holds at once, as every request reads the user's record.
    """

    def removing(user: User) -> User:
        gone = [one for one in _administered(actor, user) if scope in (None, one.scope) and role in (None, one.role)]
        if not gone:
            raise NotFound("missing.user", email=email)
        return user.without(gone)

    before, after = _change(actor, pool, email, removing)
    return [Member(before.email, one.scope, one.role) for one in before.grants if one not in after.grants]


def _require_giving(actor: Actor, grant: Grant) -> None:
    scopes.enter(actor, Role.ADMIN, grant.scope)
    if not actor.may_give(grant.role):
        raise Forbidden("forbidden.system_admin")
    if grant.scope.form:
        raise Invalid("user.of_form", scope=grant.scope)


def _may_renew(actor: Actor, user: User | None) -> bool:
    """Whether the actor may reissue a user's temporary password.

    The actor must administer the scope that invited the user, and every scope in which the user has a role.
    """
    reach = [user.invited_from, *(grant.scope for grant in user.grants)] if user else []
    return all(actor.may(Role.ADMIN, scope) for scope in reach)


def _existing(email: Address) -> User:
    if not (user := access.user(email.hash)):
        raise NotFound("missing.user", email=email)
    return user


@retry_on_conflict
def _set_login(email: Address, subject: str, *also: Write) -> None:
    access.save_user(replace(_existing(email), subject=subject, invited_from=SYSTEM), [], *also)


def _administered(actor: Actor, user: User) -> list[Grant]:
    return [grant for grant in user.grants if actor.may(Role.ADMIN, grant.scope)]


@retry_on_conflict
def _change(actor: Actor, pool: UserPool, email: Address, decide: Callable[[User], User]) -> tuple[User, User]:
    before = access.user(email.hash) or User(email, "", ())
    after = decide(before)
    # Whoever holds the AWS credentials can always invite a new admin.
    steps_down = before.actor.is_system_admin and not after.actor.is_system_admin and actor != OPERATOR
    is_same_login = before.subject in ("", after.subject)
    successor = [_another_system_admin(pool, before)] if steps_down and is_same_login else []
    # The login goes first, so that a removal which is cut off can be repeated.
    if not after.grants:
        pool.remove(email.lower())
    access.save_user(
        after, successor, *_log_entries(actor, before if is_same_login else replace(before, grants=()), after)
    )
    return before, after


def _log_entries(actor: Actor, before: User, after: User) -> Iterator[Write]:
    def entry(action: Action, grant: Grant) -> Write:
        return audit.entry(actor, action, grant.scope, f"{after.email.lower()} ({grant.role})")

    for gone in before.without(after.grants).grants:
        if not any(grant.replaces(gone) for grant in after.grants):
            yield entry(Action.USER_REMOVE, gone)
    for new in after.without(before.grants).grants:
        yield entry(Action.USER_CHANGE if any(map(new.replaces, before.grants)) else Action.USER_INVITE, new)


def within(actor: Actor, scope: Scope) -> list[Member]:
    scopes.enter(actor, Role.ADMIN, scope)
    found = ((user, grant) for user in access.users(scope) for grant in user.grants_within(scope))
    # Clients see addresses in lower case, as the stored spelling could reveal that another client invited the person.
    return sorted(
        Member(user.email if actor.is_system_admin else Address(user.email.lower()), grant.scope, grant.role)
        for user, grant in found
    )


def _another_system_admin(pool: UserPool, than: User) -> User:
    """Returns another system admin who can log in, or raises `Invalid`.

    An unused, perhaps mistyped invitation does not count, nor does a login that Cognito no longer has.
    """
    for user in access.users():
        if (
            user.actor.is_system_admin
            and user.email.hash != than.email.hash
            and pool.active(user.email.lower()) == user.subject
        ):
            return user
    raise Invalid("user.last_admin")


def _spend_invitation(tenant: Scope) -> None:
    """Charges an invitation to the daily limits even if no mail is sent, so the count cannot reveal who has a login."""
    for name, limit in ((tenant, INVITATIONS_PER_TENANT), ("*", _INVITATIONS_OF_ALL_TENANTS)):
        if counters.bump((Counted.INVITATIONS, name), timedelta(days=1), clock.now()) > limit:
            raise Invalid("user.invitations")
