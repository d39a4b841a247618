"""Each tenant's submissions and mails by month, for billing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta

from msgspec.structs import astuple, fields

from postfach.domain import statistics
from postfach.domain.errors import Invalid, NotFound
from postfach.domain.statistics import Measure, Tally
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.values import Value
from postfach.operations.exports import csv_file
from postfach.store import tallies
from postfach.store.tenancy import scope_configs


class Month(Value):
    # In UTC, as YYYY-MM.
    month: str
    tenant: Scope
    submissions: int
    mails: int


def months(actor: Actor, scope: Scope, only: str | None = None) -> list[Month]:
    """A row for each month and tenant that has used anything. A deleted form or site counts towards its tenant."""
    actor.require_system_admin()
    if only is not None and not re.fullmatch(r"2\d{3}-(0[1-9]|1[0-2])", only):
        raise Invalid("typed.month", typed=only[:20])
    deleted = tallies.usage_of_deleted(scope) if scope == scope.tenant else []
    if not (deleted or scope_configs.get(scope)):
        raise NotFound("missing.scope", scope=scope)
    # A month's first days are counted in a week that begins before it.
    since = date.fromisoformat(f"{only}-01") - timedelta(weeks=1) if only else date.min
    counted = defaultdict[Scope, list[Tally]](list)
    for tally in tallies.of_sites(scope_configs.owners(scope), since):
        if scope.covers(tally.scope) and tally.scope != SYSTEM:
            counted[tally.scope.tenant].append(tally)
    used = defaultdict[tuple[str, Scope], Counter[Measure]](Counter)
    for tenant, own in counted.items():
        for (month, measure), amount in statistics.usage(own).items():
            used[month, tenant][measure] += amount
    for kept in deleted:
        for month, amounts in kept.months.items():
            used[month, kept.tenant].update(amounts)
    return [
        Month(month, tenant, amounts[Measure.SUBMISSIONS], amounts[Measure.SENT])
        for (month, tenant), amounts in sorted(used.items())
        if only in (None, month)
    ]


def as_csv(rows: list[Month]) -> Iterator[str]:
    header = [field.name for field in fields(Month)]
    return csv_file.lines([header, *(list(map(str, astuple(row))) for row in rows)], ",")
