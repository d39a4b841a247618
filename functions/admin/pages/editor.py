"""The editor for a template's HTML, with its preview."""

from typing import Any

from msgspec.structs import replace

from functions.admin import previews, translation_form
from functions.admin.admin_request import AdminRequest
from functions.admin.pages.templates import diff, notices, saved
from postfach.domain.errors import Invalid, Outdated, Refusal
from postfach.domain.mail.mail_types import LAYOUT, SIGNATURE
from postfach.domain.mail.templates import Template
from postfach.operations.templates import mail_texts, templates, translations
from postfach.operations.templates.templates import Current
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
    current = templates.current(request.actor, request.scope, name)
    draft = _to_be_saved(request, current)
    changes, path = diff(current.template, draft), f"templates/{name}/html"
    # An unchanged copy of an inherited template would stop this scope from inheriting later changes.
    if not (changes or current.needs_review):
        return request.done(path, "unchanged")
    templates.save(request.actor, request.scope, name, draft, request.field("based_on"))
    if "html" in changes and draft.text and "text" not in changes:
        return request.done(path, "saved_without_text")
    return request.done(path, saved(request, name, "saved"))


def _to_be_saved(request: AdminRequest, current: Current) -> Template:
    """The template to save. If only the HTML of an inherited one was edited, its text part is derived anew."""
    draft = _draft(request)
    is_left_over = not current.head.version and diff(current.template, draft).keys() & {"html", "text"} == {"html"}
    return replace(draft, text="") if is_left_over else draft


def preview(request: AdminRequest, name: str) -> Response:
    draft = _to_be_saved(request, templates.current(request.actor, request.scope, name))
    try:
        rendered = templates.preview(request.actor, request.scope, name, draft, request.field("language") or None)
        return previews.show(request, rendered)
    except Invalid as refusal:
        return previews.refuse(request, refusal, draft)


def _refused(request: AdminRequest, name: str, theirs: Template, refusal: Refusal) -> dict[str, Any]:
    """The editor's view variables after a refused save: the draft, and its problem or its diff to a newer version."""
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
