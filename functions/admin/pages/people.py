"""Who may log in: inviting a person, changing their role, and removing them."""

from typing import Any

from functions.admin.admin_request import AdminRequest
from postfach.domain.address import Address
from postfach.domain.errors import Invalid, Refused
from postfach.domain.tenancy.actor import Role
from postfach.domain.tenancy.scope import Scope
from postfach.operations.tenancy import users
from postfach.runtime.web import Response


def listing(request: AdminRequest, status: int = 200, **shown: Any) -> Response:
    members = users.within(request.actor, request.scope)
    return request.page("people", status, **{"errors": {}} | shown, members=members, roles=list(reversed(Role)))


def invite(request: AdminRequest) -> Response:
    scope, role = _scope(request), request.choice("role", Role)
    members = users.within(request.actor, scope)
    try:
        email = Address.parse(request.field("email"))
        if any(one.email.hash == email.hash and one.scope == scope and one.role != role for one in members):
            return listing(request, 422, errors={"email": request.t("people.is_member")})
        invited = users.invite(request.actor, request.transports.user_pool, email, scope, role, add=True)
    except Refused as error:
        return _refused(request, error)
    except Invalid:
        return listing(request, 422, errors={"email": request.t("error.address")})
    # The emulator mails no invitation.
    if request.is_local and invited.password:
        return listing(request, success=request.t("people.local", address=email), password=invited.password)
    return request.done("people", "invited")


def change_role(request: AdminRequest) -> Response:
    scope, role = _scope(request), request.choice("role", Role)
    try:
        users.change_role(
            request.actor, request.transports.user_pool, Address.parse(request.field("member")), scope, role
        )
    except Refused as error:
        return _refused(request, error)
    return _after_change(request, "role_changed")


def remove(request: AdminRequest) -> Response:
    scope = _scope(request)
    try:
        users.remove(request.actor, request.transports.user_pool, Address.parse(request.field("member")), scope)
    except Refused as error:
        return _refused(request, error)
    return _after_change(request, "person_removed")


def _scope(request: AdminRequest) -> Scope:
    return Scope.parse(request.field("within") or request.scope).site


def _refused(request: AdminRequest, error: Refused) -> Response:
    return listing(request, 422, error=request.t(f"people.{error.cause}"))


def _after_change(request: AdminRequest, message: str) -> Response:
    # Someone who has changed their own role may no longer open this page.
    is_own = request.field("member").lower() == request.actor.name.lower()
    return request.done("", message, scope=None) if is_own else request.done("people", message)
