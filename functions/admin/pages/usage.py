"""The agency's page of each client's usage in a month, and its CSV."""

from datetime import date, timedelta

from functions.admin.admin_request import AdminRequest
from functions.admin.downloads import download
from postfach.domain.statistics import month_of
from postfach.domain.tenancy.scope import SYSTEM
from postfach.foundation import clock
from postfach.operations.tenancy import usage
from postfach.runtime.web import Response


def page(request: AdminRequest) -> Response:
    """Shows all clients in one month, or one client in all months."""
    month = _month(request)
    shown = {"rows": usage.months(request.actor, request.scope, month), "month": month}
    if not month:
        return request.show("usage", **shown)
    first = date.fromisoformat(f"{month}-01")
    earlier, later = (month_of(first + timedelta(days=days)) for days in (-1, 31))
    return request.show("usage", **shown, earlier=earlier, later=later if later <= month_of(clock.now()) else None)


def as_csv(request: AdminRequest) -> Response:
    month = _month(request)
    text = "".join(usage.as_csv(usage.months(request.actor, request.scope, month)))
    return download("_".join(["usage", *request.scope.names, month or month_of(clock.now())]) + ".csv", text.encode())


def _month(request: AdminRequest) -> str | None:
    return (request.query("month") or month_of(clock.now())) if request.scope == SYSTEM else None
