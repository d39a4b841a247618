"""The editor for a template's HTML, with its preview."""

from typing import Any

from functions.admin import previews, translation_form
from functions.admin.admin_request import AdminRequest
from functions.admin.pages.templates import diff, notices
from postfach.domain.errors import Invalid, Outdated, Refusal
from postfach.domain.mail.mail_types import LAYOUT, SIGNATURE
from postfach.domain.mail.templates import Template
from postfach.operations.templates import mail_texts, templates, translations
from postfach.runtime.web import Response


def editor(request: AdminRequest, name: str) -> Response:
    shown = notices(request, name)
    current = shown["current"]
    fresh = Template(request.t("editor.new_subject"), request.t("editor.new_html"))
    shown |= {"draft": current.template if current.origin else fresh, "based_on": current.mark}
    for refusal in request.refusals:
        shown |= _refused(request, name, current.template, refusal)
    languages = translations.languages(request.actor, request.scope)
    return request.show("editor", name=name, languages=languages, has_subject=name not in (LAYOUT, SIGNATURE), **shown)


def save(request: AdminRequest, name: str) -> Response:
    draft, current = _draft(request), templates.current(request.actor, request.scope, name)
    # An unchanged copy of an inherited template would stop this scope from inheriting later changes.
    if diff(current.template, draft) or current.needs_review:
        templates.save(request.actor, request.scope, name, draft, request.field("based_on"))
    hidden = templates.hidden_in(request.actor, request.scope, name)
    return request.done(f"templates/{name}/html", "saved_partly" if hidden else "saved")


def preview(request: AdminRequest, name: str) -> Response:
    draft = _draft(request)
    try:
        rendered = templates.preview(request.actor, request.scope, name, draft, request.field("language") or None)
        return previews.show(request, rendered)
    except Invalid as refusal:
        return previews.refuse(request, refusal, draft)


def _refused(request: AdminRequest, name: str, theirs: Template, refusal: Refusal) -> dict[str, Any]:
    """What the editor shows of a draft that was not saved."""
    draft = _draft(request)
    if not isinstance(refusal, Outdated):
        problem = previews.explain(request, refusal, draft)
        return {"draft": draft, "based_on": request.field("based_on"), "problem": problem, "error": ""}
    # The page's `based_on` now names the newer version, so a second save overwrites it on purpose.
    dropped = mail_texts.dropped_by(request.actor, request.scope, name, draft)
    shown = [translation_form.shown(request, text) for text in dropped]
    return {"draft": draft, "changes": diff(theirs, draft), "dropped": shown}


def _draft(request: AdminRequest) -> Template:
    return Template(
        request.field("subject"), request.field("html"), request.field("text") if request.field("text").strip() else ""
    )
