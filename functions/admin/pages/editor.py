"""The templates: their list, the editor with its preview, and the history."""

import difflib
from typing import Any

from functions.admin.admin_request import AdminRequest
from functions.admin.browser_request import FRAMED_POLICY
from functions.admin.routes import Routes
from postfach.domain.mail_types import LAYOUT, SIGNATURE
from postfach.domain.scope import NAME
from postfach.domain.templates import Template
from postfach.operations import templates, translations
from postfach.operations.editing import Outdated
from postfach.rendering.problems import TemplateProblem
from postfach.runtime import web
from postfach.runtime.web import Response

routes = Routes()

_PARTS = ("subject", "html", "text")
_SHOWN_VERSIONS = 20


@routes.get("/templates")
def listing(request: AdminRequest) -> Response:
    origins, name = templates.origins(request.actor, request.scope), request.query("new")
    if NAME.fullmatch(name):
        return web.redirect(request.url(f"templates/{name}"))
    return request.page(
        "templates",
        422 if name else 200,
        origins=origins,
        fallbacks=templates.fallbacks(request.actor, request.scope),
        error=name and request.t("error.name"),
    )


@routes.get("/templates/<name>")
def editor(request: AdminRequest, name: str, status: int = 200, **shown: Any) -> Response:
    current = templates.current(request.actor, request.scope, name)
    fresh = Template(request.t("editor.new_subject"), request.t("editor.new_html"))
    defaults: dict[str, Any] = {"draft": current.template if current.origin else fresh, "based_on": current.mark}
    languages = translations.languages(request.actor, request.scope)
    has_subject = name not in (LAYOUT, SIGNATURE)
    return request.page(
        "editor", status, name=name, current=current, languages=languages, has_subject=has_subject, **(defaults | shown)
    )


@routes.post("/templates/<name>")
def save(request: AdminRequest, name: str) -> Response:
    draft = _draft(request)
    try:
        templates.save(request.actor, request.scope, name, draft, request.field("based_on"))
    except Outdated:
        # The page now carries the newer mark, so saving again is a knowing choice.
        theirs = templates.current(request.actor, request.scope, name).template
        return editor(request, name, 409, draft=draft, error=request.t("error.outdated"), changes=_diff(theirs, draft))
    except TemplateProblem as problem:
        return _keep(request, name, 422, problem=_explain(request, problem, draft))
    return request.done(f"templates/{name}", "saved")


@routes.post("/templates/<name>/preview")
def preview(request: AdminRequest, name: str) -> Response:
    draft = _draft(request)
    try:
        rendered = templates.preview(request.actor, request.scope, name, draft, request.field("language") or None)
    except TemplateProblem as problem:
        return request.page("preview", policy=FRAMED_POLICY, problem=_explain(request, problem, draft))
    return request.page("preview", policy=FRAMED_POLICY, rendered=rendered, as_text=request.field("part") == "text")


@routes.post("/templates/<name>/test")
def send_test(request: AdminRequest, name: str) -> Response:
    draft = _draft(request)
    try:
        templates.send_test(request.actor, request.scope, name, draft, request.field("language") or None)
    except TemplateProblem as problem:
        return _keep(request, name, 422, problem=_explain(request, problem, draft))
    return _keep(request, name, 200, success=request.t("done.tested", address=request.actor.name))


@routes.post("/templates/<name>/reset")
def reset(request: AdminRequest, name: str) -> Response:
    origin = templates.reset(request.actor, request.scope, name, request.field("based_on"))
    return request.done(f"templates/{name}" if origin else "templates", "reset" if origin else "deleted")


@routes.get("/templates/<name>/history")
def history(request: AdminRequest, name: str, status: int = 200, **shown: Any) -> Response:
    versions = templates.history(request.actor, request.scope, name)
    before = [*(version.template for version in versions[1:]), Template()]
    steps = [
        (version, _diff(earlier, version.template) if number < _SHOWN_VERSIONS else None)
        for number, (version, earlier) in enumerate(zip(versions, before, strict=False))
    ]
    current = templates.current(request.actor, request.scope, name)
    return request.page("history", status, name=name, steps=steps, head=current.head, mark=current.mark, **shown)


@routes.post("/templates/<name>/restore")
def restore(request: AdminRequest, name: str) -> Response:
    number = request.field("number")[:9]
    try:
        templates.restore(
            request.actor, request.scope, name, int(number) if number.isdecimal() else 0, request.field("based_on")
        )
    except TemplateProblem as problem:
        return history(request, name, 422, problem=_explain(request, problem, Template()))
    return request.done(f"templates/{name}", "restored")


def _draft(request: AdminRequest) -> Template:
    return Template(
        request.field("subject"), request.field("html"), request.field("text") if request.field("text").strip() else ""
    )


def _keep(request: AdminRequest, name: str, status: int, **shown: Any) -> Response:
    return editor(request, name, status, draft=_draft(request), based_on=request.field("based_on"), **shown)


def _explain(request: AdminRequest, problem: TemplateProblem, draft: Template) -> dict[str, str]:
    place = [request.t(f"editor.{problem.part}")] if problem.part else []
    lines = getattr(draft, problem.part, "").split("\n")
    if problem.line:
        place.append(request.t("editor.line", line=problem.line))
    return {
        "place": ", ".join(place),
        "cause": request.t(f"cause.{problem.cause.name.lower()}", detail=problem.detail),
        "source": "".join(lines[problem.line - 1 : problem.line])[:300] if problem.line else "",
    }


def _diff(old: Template, new: Template) -> dict[str, list[str]]:
    def lines(part: str) -> list[str]:
        changes = difflib.unified_diff(
            getattr(old, part).splitlines(), getattr(new, part).splitlines(), n=2, lineterm=""
        )
        return list(changes)[3:]

    return {part: changed for part in _PARTS if (changed := lines(part))}
