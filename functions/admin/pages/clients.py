"""The list of clients, and the form for a new one."""

from typing import Any

from functions.admin import settings_form
from functions.admin.admin_request import AdminRequest
from postfach.domain.errors import Invalid, Refused
from postfach.domain.tenancy import config
from postfach.operations.tenancy import clients
from postfach.runtime.web import Response

_ROWS = 25


def listing(request: AdminRequest) -> Response:
    search, start = request.query("q").strip(), request.query("start")[:9]
    first = int(start) if start.isdecimal() else 0
    found = clients.listing(request.actor, search, first, _ROWS)
    if not (found.total or search) and request.actor.is_system_admin:
        return new(request, is_first=True)
    return request.page("clients", listing=found, first=first, rows=_ROWS, weeks=clients.RECENT_WEEKS)


def new(request: AdminRequest, errors: dict[str, str] | None = None, is_first: bool = False) -> Response:
    return request.page("new_client", 422 if errors else 200, errors=errors or {}, is_first=is_first)


def create(request: AdminRequest) -> Response:
    errors = website_errors(request)
    values: dict[str, Any] = {}
    for key in ("name", "notify", "locale"):
        try:
            values[key] = settings_form.required(request, key)
        except Invalid as error:
            errors[key] = str(error)
    if errors:
        return new(request, errors)
    # The page's script fills in the browser's time zone.
    if (zone := request.field("timezone")) in config.timezones() - {"UTC"}:
        values["timezone"] = zone
    form_name = "Kontakt" if values["locale"].startswith("de") else "Contact"
    try:
        form = clients.create(request.actor, values.pop("name"), request.field("website").strip(), values, form_name)
    except Refused:
        return new(request, {"name": request.t("clients.exists")})
    return request.done("forms", "client_created", scope=form.tenant)


def website_errors(request: AdminRequest) -> dict[str, str]:
    try:
        config.setting("origins", clients.origins(request.field("website").strip()))
    except Invalid:
        return {"website": request.t("wrong.website")}
    return {}
