"""The change log's page, which puts each entry's stored detail into the words of the other pages."""

import json
import re
from functools import partial

from functions.admin import filters, paging, settings_form
from functions.admin.admin_request import AdminRequest
from postfach.domain.tenancy import config
from postfach.domain.tenancy.audit import Action, AuditEntry
from postfach.operations.guards import audit, scopes
from postfach.runtime.web import Response

# A changed setting's line. Each value is JSON, or a dash if it is not set. An arrow within quotes belongs to a value.
_CHANGE = re.compile(r'(\w+): ((?:[^"→]|"(?:[^"\\]|\\.)*")+) → (.+)')
_WEBHOOK = re.compile(r"\w+ (\w+) (.+)")
_PERSON = re.compile(r"(.+) \((\w+)\)")


def listing(request: AdminRequest) -> Response:
    found = audit.newest(request.actor, request.scope, filters.window(request, request.query("before")))
    page = paging.page(request, found, lambda entry: entry.id, lambda _: True)
    return request.show("audit", page=page, details=partial(_details, request), place=partial(_place, request))


def _place(request: AdminRequest, entry: AuditEntry) -> str:
    """The label of a log entry's scope. A deleted scope is shown by its id, even if a new scope has reused the id."""
    config = scopes.config_of(request.actor, entry.scope)
    return request.path_label(entry.scope) if config and config.declared.created <= entry.id else entry.scope


def _details(request: AdminRequest, entry: AuditEntry) -> list[str]:
    if entry.action.startswith("api_key."):
        return [f"pf_{entry.detail}_…"]
    if entry.action == Action.SITE_RESUME and entry.detail:
        return [request.t(f"stream.{stream}") for stream in entry.detail.split(", ")]
    if entry.action.startswith("webhook.") and (webhook := _WEBHOOK.fullmatch(entry.detail)):
        return [f"{request.t(f'kind.{webhook[1]}')} · {webhook[2]}"]
    if entry.action == Action.MAIL_CANCEL:
        return [request.t("done.canceled", count=entry.detail)]
    person = _PERSON.fullmatch(entry.detail) if entry.action.startswith("user.") else None
    if person and request.has_text(f"role.{person[2]}"):
        return [f"{person[1]} ({request.t(f'role.{person[2]}')})"]
    return [_change(request, line) for line in entry.detail.split("\n") if line]


def _change(request: AdminRequest, line: str) -> str:
    """A changed setting in words. Any other line stays as it is, as does one that the log has cut off."""
    found = _CHANGE.fullmatch(line)
    if not found or found[1] not in config.KINDS:
        return line
    key, *stored = found.groups()
    try:
        old, new = (None if one == "–" else settings_form.in_words(request, key, json.loads(one)) for one in stored)
    except ValueError:
        return line
    new = new or request.t("audit.inherited")
    return f"{request.t(f'setting.{key}')}: " + (f"{old} → {new}" if old else new)
