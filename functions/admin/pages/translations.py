"""The texts, by key and language."""

from typing import Any

from functions.admin.admin_request import AdminRequest
from functions.admin.routes import Routes
from postfach.domain import language
from postfach.domain.errors import Invalid
from postfach.operations import translations
from postfach.operations.editing import Outdated
from postfach.rendering import text_rules
from postfach.rendering.problems import TemplateProblem
from postfach.runtime.web import Response

routes = Routes()


@routes.get("/translations")
def table(request: AdminRequest, status: int = 200, **shown: Any) -> Response:
    languages = translations.languages(request.actor, request.scope)
    tag, wanted = language.parse(request.query("language") or languages[0]), request.query("q").casefold().strip()
    found = translations.in_force(request.actor, request.scope, tag)
    rows = [row for row in found if wanted in f"{row.key} {row.text}".casefold()]
    return request.page(
        "translations", status, rows=rows, tag=tag, languages=list(dict.fromkeys([*languages, tag])), **shown
    )


@routes.post("/translations")
def change(request: AdminRequest) -> Response:
    key, tag = request.field("key").strip(), request.field("language")
    text = None if request.field("reset") else request.field("text")
    try:
        translations.change(request.actor, request.scope, tag, {key: text}, {key: request.field("based_on")})
    except Outdated:
        return table(request, 409, error=request.t("error.outdated_text"))
    except TemplateProblem:
        return table(request, 422, error=request.t("error.leaks"))
    except Invalid:
        allowed = text_rules.placeholders(key)
        names = ", ".join(f"{{{name}}}" for name in allowed or [])
        return table(
            request, 422, error=request.t("error.placeholders", names=names) if allowed else request.t("error.text")
        )
    return request.done(
        "translations", "saved", f"key-{key}", language=language.parse(tag), q=request.query("q"), key=key
    )
