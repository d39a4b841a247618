"""The list of templates, and what both editors say about one."""

import difflib
from collections.abc import Iterable
from typing import Any

from functions.admin import obstacle_notes
from functions.admin.admin_request import AdminRequest
from postfach.domain.errors import Invalid
from postfach.domain.mail.mail_types import is_used_by_forms
from postfach.domain.mail.templates import Template
from postfach.domain.tenancy.scope import NAME
from postfach.operations.guards import scopes
from postfach.operations.templates import mail_texts, obstacles, templates
from postfach.operations.templates.obstacles import Obstacle
from postfach.runtime import web
from postfach.runtime.web import Response


def listing(request: AdminRequest) -> Response:
    actor, scope, new = request.actor, request.scope, request.query("new")
    origins = templates.origins(actor, scope)
    if NAME.fullmatch(new):
        name = next((origin.name for origin in origins if origin.name.lower() == new.lower()), new)
        return web.redirect(request.url(f"templates/{name}/html"))
    shown: dict[str, Any] = {"fallbacks": templates.fallbacks(actor, scope), "deleted": templates.deleted(actor, scope)}
    # Without an application, only the mails that someone has changed are listed beside those of forms.
    useful = [one for one in origins if is_used_by_forms(one.name) or one.level == scope or request.has_application]
    shown["reworded"] = mail_texts.reworded(
        actor, scope, [mail_texts.PAGE, mail_texts.OTHER, *(one.name for one in useful)]
    )
    if new:
        request.refusals.append(Invalid("editing.name"))
    return request.show("templates", origins=useful, **shown)


def reset(request: AdminRequest, name: str) -> Response:
    origin = templates.reset(request.actor, request.scope, name, request.field("based_on"))
    return request.done(f"templates/{name}/html" if origin else "templates", "reset" if origin else "template_deleted")


def diff(old: Template, new: Template) -> dict[str, list[str]]:
    def lines(part: str) -> list[str]:
        changes = difflib.unified_diff(
            getattr(old, part).splitlines(), getattr(new, part).splitlines(), n=2, lineterm=""
        )
        return list(changes)[3:]

    return {part: changed for part in Template.__struct_fields__ if (changed := lines(part))}


def notices(request: AdminRequest, name: str, more: Iterable[Obstacle] = ()) -> dict[str, Any]:
    """The view variables that the text and HTML editors share: the template's version, fallback and obstacles."""
    actor, scope, is_mail = request.actor, request.scope, mail_texts.is_mail(name)
    found = [*obstacles.of_mail(actor, scopes.whole_context(actor, scope), name), *more]
    return {
        "current": templates.current(actor, scope, name) if is_mail else None,
        "fallback": templates.fallbacks(actor, scope).get(name),
        "notes": [obstacle_notes.note(request, one) for one in found],
    }


def saved(request: AdminRequest, name: str, message: str) -> str:
    """The key of the success message after an edit: `message`, or `saved_partly` if the mail has an obstacle."""
    context = scopes.whole_context(request.actor, request.scope)
    return "saved_partly" if obstacles.of_mail(request.actor, context, name) else message
