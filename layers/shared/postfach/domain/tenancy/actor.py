"""Who is acting, and what they may touch."""

from enum import StrEnum

from postfach.domain.errors import Forbidden, NotFound
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.values import Value


class Role(StrEnum):
    ADMIN = "admin"
    # May write templates. HTML can send a mail's content anywhere, so only the system's admin gives this role.
    DESIGNER = "designer"
    EDITOR = "editor"
    INBOX = "inbox"


# What each role includes beside itself. The system's admin has all.
_INCLUDED = {Role.ADMIN: {Role.EDITOR, Role.INBOX}, Role.DESIGNER: {Role.EDITOR}}


class Grant(Value):
    """A role in a scope, and in every scope within that one."""

    scope: Scope
    role: Role

    def includes(self, role: Role) -> bool:
        return role is self.role or role in _INCLUDED.get(self.role, ()) or self == SYSTEM_ADMIN

    def replaces(self, other: "Grant") -> bool:
        """Whether this grant replaces `other`. A person has one role in a scope, and may also be its designer."""
        return self.scope == other.scope and (self.role is Role.DESIGNER) == (other.role is Role.DESIGNER)


SYSTEM_ADMIN = Grant(SYSTEM, Role.ADMIN)


class Actor(Value):
    """A person with all their roles."""

    name: str
    grants: tuple[Grant, ...]

    @property
    def is_system_admin(self) -> bool:
        return SYSTEM_ADMIN in self.grants

    def scopes_with(self, role: Role) -> list[Scope]:
        """The scopes in which the actor was given this role, or one that includes it."""
        return [grant.scope for grant in self.grants if grant.includes(role)]

    def may(self, role: Role, scope: Scope) -> bool:
        return any(own.covers(scope) for own in self.scopes_with(role))

    def sees(self, scope: Scope) -> bool:
        """Whether the actor has any role in the scope, and so may know that it exists."""
        return any(grant.scope.covers(scope) for grant in self.grants)

    def may_give(self, role: Role) -> bool:
        """Whether the actor may give this role where they are an admin."""
        return role is not Role.DESIGNER or self.is_system_admin

    def require(self, role: Role, scope: Scope) -> None:
        if not self.sees(scope):
            raise NotFound("missing.page")
        if not self.may(role, scope):
            raise Forbidden("forbidden.role")

    def require_system_admin(self) -> None:
        if not self.is_system_admin:
            raise Forbidden("forbidden.system_admin")


# Whoever holds the AWS credentials.
OPERATOR = Actor("command line", (SYSTEM_ADMIN,))
