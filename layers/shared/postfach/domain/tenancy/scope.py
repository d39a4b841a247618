"""Where something belongs: the system, a tenant, a site or a form."""

import re
import secrets
from typing import Self

from postfach.domain.errors import Invalid

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_SELFTEST = re.compile(r"postfach-selftest-[0-9a-f]{8}")


class Scope(str):
    """`system`, `TENANT`, `TENANT/SITE` or `TENANT/SITE/FORM`."""

    @classmethod
    def parse(cls, text: str) -> Self:
        names = text.split("/")
        if len(names) > 3 or not all(map(NAME.fullmatch, names)) or (names[0] == SYSTEM and len(names) > 1):
            raise Invalid("typed.scope", typed=text)
        return cls(text)

    @classmethod
    def for_selftest(cls) -> Self:
        return cls(f"postfach-selftest-{secrets.token_hex(4)}")

    @property
    def is_selftest(self) -> bool:
        """Whether the scope lies in a tenant made by `postfach selftest`, which others should not be told about."""
        return bool(_SELFTEST.fullmatch(self.tenant))

    @property
    def names(self) -> list[str]:
        return [] if self == SYSTEM else self.split("/")

    @property
    def tenant(self) -> "Scope":
        return self._cut(1)

    @property
    def site(self) -> "Scope":
        return self._cut(2)

    @property
    def form(self) -> str:
        return "".join(self.names[2:])

    @property
    def is_site(self) -> bool:
        return len(self.names) == 2

    @property
    def parent(self) -> "Scope":
        return self._cut(len(self.names) - 1)

    @property
    def levels(self) -> list["Scope"]:
        """The scopes in which a template or translation is looked up, nearest first."""
        return list(dict.fromkeys([self, self.site, self.tenant, SYSTEM]))

    def child(self, name: str) -> "Scope":
        return Scope("/".join([*self.names, name]))

    def overlaps(self, other: "Scope") -> bool:
        return self.covers(other) or other.covers(self)

    def covers(self, other: "Scope") -> bool:
        return other.names[: len(self.names)] == self.names

    def _cut(self, depth: int) -> "Scope":
        return Scope("/".join(self.names[:depth]) or SYSTEM)


SYSTEM = Scope("system")
