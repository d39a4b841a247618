"""Each tenant's submissions and mails by month, for billing."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta

from postfach.domain import statistics
from postfach.domain.errors import Invalid, NotFound
from postfach.domain.statistics import Measure, Tally
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.values import Value
from postfach.operations.exports import csv_file
from postfach.store import tallies
from postfach.store.tenancy import scope_configs

_COLUMNS = ["month", "tenant", "submissions", "mails", "name"]


class Month(Value):
    # In UTC, as YYYY-MM.
    month: str
    tenant: Scope
    submissions: int
    mails: int
    name: str
    # Whether the tenant is deleted. A later one with the same id has rows of its own.
    deleted: bool


def months(actor: Actor, scope: Scope, only: str | None = None) -> list[Month]:
    """A row for each month and tenant that has used anything. A deleted form or site counts towards its tenant."""
    actor.require_system_admin()
    if only is not None and not re.fullmatch(r"2\d{3}-(0[1-9]|1[0-2])", only):
        raise Invalid("typed.month", typed=only[:20])
    tenants = {one.scope: one for one in scope_configs.within(scope.tenant) if one.scope == one.scope.tenant}
    present = {(one.scope, one.declared.created): one.name for one in tenants.values()}
    kept = tallies.usage_of_deleted(scope) if scope == scope.tenant else []
    if scope in tenants:
        kept = [one for one in kept if (one.tenant, one.created) in present]
    if not (kept or scope_configs.get(scope)):
        raise NotFound("missing.scope", scope=scope)
    used = defaultdict[tuple[str, Scope, str], Counter[Measure]](Counter)
    for tenant, counted in _tallies_by_tenant(scope, only).items():
        for (month, measure), amount in statistics.usage(counted).items():
            used[month, tenant, tenants[tenant].declared.created][measure] += amount
    for one in kept:
        for month, amounts in one.months.items():
            used[month, one.tenant, one.created].update(amounts)
    names = {(one.tenant, one.created): one.name or one.tenant for one in kept} | present
    return [
        Month(
            month,
            tenant,
            amounts[Measure.SUBMISSIONS],
            amounts[Measure.SENT],
            names[tenant, created],
            deleted=(tenant, created) not in present,
        )
        for (month, tenant, created), amounts in sorted(used.items())
        if only in (None, month)
    ]


def as_csv(rows: list[Month]) -> Iterator[str]:
    cells = ([str(getattr(row, column)) for column in _COLUMNS] for row in rows)
    return csv_file.lines([_COLUMNS, *cells], ",")


def _tallies_by_tenant(scope: Scope, month: str | None) -> dict[Scope, list[Tally]]:
    # A month's first days are counted in a week that begins before it.
    since = date.fromisoformat(f"{month}-01") - timedelta(weeks=1) if month else date.min
    counted = defaultdict[Scope, list[Tally]](list)
    for tally in tallies.of_sites(scope_configs.owners(scope), since):
        if scope.covers(tally.scope) and tally.scope != SYSTEM:
            counted[tally.scope.tenant].append(tally)
    return counted
