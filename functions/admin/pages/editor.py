"""The editor for a template's HTML, with its preview."""

from typing import Any

from functions.admin import previews, translation_form
from functions.admin.admin_request import AdminRequest
from functions.admin.pages.templates import diff, notices
from postfach.domain.errors import Outdated, Refused
from postfach.domain.mail.mail_types import LAYOUT, SIGNATURE
from postfach.domain.mail.templates import Template
from postfach.operations.templates import mail_texts, templates, translations
from postfach.rendering.problems import TemplateProblem
from postfach.runtime.web import Response


def editor(request: AdminRequest, name: str, status: int = 200, **shown: Any) -> Response:
    about = notices(request, name)
    current = about["current"]
    fresh = Template(request.t("editor.new_subject"), request.t("editor.new_html"))
    about |= {"draft": current.template if current.origin else fresh, "based_on": current.mark, **shown}
    languages = translations.languages(request.actor, request.scope)
    return request.page(
        "editor", status, name=name, languages=languages, has_subject=name not in (LAYOUT, SIGNATURE), **about
    )


def save(request: AdminRequest, name: str) -> Response:
    draft, based_on = _draft(request), request.field("based_on")
    theirs = templates.current(request.actor, request.scope, name).template
    try:
        # Only a changed draft is saved. An unchanged copy would stop this scope from inheriting later changes.
        if diff(theirs, draft):
            templates.save(request.actor, request.scope, name, draft, based_on)
    except Outdated:
        # The page's `based_on` now names the newer version, so a second save overwrites it on purpose.
        dropped = mail_texts.dropped_by(request.actor, request.scope, name, draft)
        lost = {"changes": diff(theirs, draft), "dropped": [translation_form.shown(request, text) for text in dropped]}
        return editor(request, name, 409, draft=draft, error=request.t("error.outdated"), **lost)
    except TemplateProblem as problem:
        return editor(
            request, name, 422, draft=draft, based_on=based_on, problem=previews.explain(request, problem, draft)
        )
    except Refused as refusal:
        return editor(request, name, 422, draft=draft, based_on=based_on, error=request.t(f"error.{refusal.cause}"))
    hidden = templates.hidden_in(request.actor, request.scope, name)
    return request.done(f"templates/{name}/html", "saved_partly" if hidden else "saved")


def preview(request: AdminRequest, name: str) -> Response:
    draft = _draft(request)
    try:
        rendered = templates.preview(request.actor, request.scope, name, draft, request.field("language") or None)
    except TemplateProblem as problem:
        return previews.refuse(request, previews.explain(request, problem, draft))
    return previews.show(request, rendered)


def _draft(request: AdminRequest) -> Template:
    return Template(
        request.field("subject"), request.field("html"), request.field("text") if request.field("text").strip() else ""
    )
