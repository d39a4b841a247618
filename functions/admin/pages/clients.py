"""The list of clients, and the form for a new one."""

from typing import Any

from functions.admin import settings_form
from functions.admin.admin_request import AdminRequest
from postfach.domain import language
from postfach.domain.origin import origins_of_website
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
    return request.show("clients", listing=found, first=first, rows=_ROWS, weeks=clients.RECENT_WEEKS)


def new(request: AdminRequest, is_first: bool = False) -> Response:
    zones = [("", request.t("clients.zone_by_language")), *((zone, zone) for zone in sorted(config.timezones()))]
    return request.show("new_client", is_first=is_first, zones=zones)


def create(request: AdminRequest) -> Response:
    values: dict[str, Any] = {}
    for key in ("name", "notify", "locale"):
        with request.checking(key):
            values[key] = settings_form.required(request, key)
    with request.checking("timezone"):
        values["timezone"] = settings_form.read(request, "timezone") or language.timezone(values.get("locale", ""))
    with request.checking("website"):
        origins = origins_of_website(request.field("website"))
    if request.refusals:
        return new(request)
    form_name = "Kontakt" if values["locale"].startswith("de") else "Contact"
    form = clients.create(request.actor, values.pop("name"), origins, values, form_name)
    return request.done("forms", "client_created", scope=form.tenant)
