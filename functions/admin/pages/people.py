"""Who may log in: inviting a person, changing their role, and removing them."""

from typing import Any

from functions.admin.admin_request import AdminRequest
from postfach.domain.address import Address
from postfach.domain.errors import Invalid, Outdated
from postfach.domain.tenancy.actor import Grant, Role
from postfach.domain.tenancy.scope import Scope
from postfach.operations.tenancy import users
from postfach.runtime.web import Response


def listing(request: AdminRequest, **shown: Any) -> Response:
    members = users.within(request.actor, request.scope)
    roles = [role for role in reversed(Role) if request.actor.may_give(role)]
    return request.show("people", **shown, members=members, roles=roles)


def invite(request: AdminRequest) -> Response:
    grant = Grant(_scope(request), request.choice("role", Role))
    members, email = users.within(request.actor, grant.scope), request.address("email")
    held = (Grant(one.scope, one.role) for one in members if one.email.hash == email.hash)
    if any(one != grant and grant.replaces(one) for one in held):
        raise Invalid("user.is_member", "email")
    invited = users.invite(request.actor, request.transports.user_pool, email, grant, add=True)
    return _after_invitation(request, email, invited.password, "invited")


def reset(request: AdminRequest) -> Response:
    email = request.address("member")
    return _after_invitation(
        request, email, users.reset(request.actor, request.transports.user_pool, email), "login_reset"
    )


def change_role(request: AdminRequest) -> Response:
    seen, role = Grant(_scope(request), request.choice("was", Role)), request.choice("role", Role)
    users.change_role(request.actor, request.transports.user_pool, request.address("member"), seen, role)
    return _after_change(request, "role_changed")


def remove(request: AdminRequest) -> Response:
    member, role = request.address("member"), request.choice("was", Role)
    if not any(
        (one.email.hash, one.role) == (member.hash, role) for one in users.within(request.actor, _scope(request))
    ):
        raise Outdated("user.outdated")
    users.remove(request.actor, request.transports.user_pool, member, _scope(request), role)
    return _after_change(request, "person_removed")


def _scope(request: AdminRequest) -> Scope:
    return Scope.parse(request.field("within") or request.scope).site


def _after_invitation(request: AdminRequest, email: Address, password: str | None, message: str) -> Response:
    # The emulator mails no invitation.
    if request.is_local and password:
        return listing(request, success=request.t("people.local", address=email), password=password)
    return request.done("people", message)


def _after_change(request: AdminRequest, message: str) -> Response:
    # Someone who has changed their own role may no longer open this page.
    is_own = request.field("member").lower() == request.actor.name.lower()
    return request.done("", message, scope=None) if is_own else request.done("people", message)
