"""The arguments that several commands share."""

import re
from datetime import datetime, timedelta
from typing import Annotated

import typer

from postfach.domain.address import Address
from postfach.domain.errors import PostfachError
from postfach.domain.tenancy.scope import Scope

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}

Id = Annotated[str, typer.Argument(metavar="ID")]
ScopeText = Annotated[str, typer.Argument(metavar="SCOPE")]
Since = Annotated[str | None, typer.Option(help="A date, a time, or a span such as 12h or 7d.")]
Limit = Annotated[int | None, typer.Option(min=1, max=10**9, help="Only the newest so many.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]
Force = Annotated[bool, typer.Option("--force", help="Also delete enquiries that nobody was told of, without asking.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would happen, and change nothing.")]

scope = Scope.parse


def address(typed: str | None) -> Address | None:
    return None if typed is None else Address.parse(typed)


def moment(typed: str | None, now: datetime) -> datetime | None:
    """Parses a date, a time, or a span before now such as `7d`. A time without an offset is in this machine's zone."""
    if typed is None:
        return None
    try:
        if span := re.fullmatch(r"(\d+)([mhdw])", typed):
            return now - timedelta(**{_UNITS[span[2]]: int(span[1])})
        return datetime.fromisoformat(typed).astimezone()
    except (ValueError, OverflowError):
        raise PostfachError(f"{typed!r} is not a time. Write 2030-01-31, 2030-01-31T12:00+01:00, 12h or 7d.") from None
