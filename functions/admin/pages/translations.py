"""The texts, by key and language."""

from typing import Any

from functions.admin.visit import Routes, Visit
from postfach.domain import language
from postfach.domain.errors import Invalid
from postfach.operations import translations
from postfach.operations.templates import Outdated
from postfach.rendering.problems import TemplateProblem
from postfach.runtime.web import Answer

routes = Routes()


@routes.get("/translations")
def table(visit: Visit, status: int = 200, **shown: Any) -> Answer:
    languages = translations.languages(visit.actor, visit.scope)
    tag, wanted = language.parse(visit.query("language") or languages[0]), visit.query("q").casefold().strip()
    found = translations.in_force(visit.actor, visit.scope, tag)
    rows = [row for row in found if wanted in f"{row.key} {row.text}".casefold()]
    return visit.page(
        "translations", status, rows=rows, tag=tag, languages=list(dict.fromkeys([*languages, tag])), **shown
    )


@routes.post("/translations")
def change(visit: Visit) -> Answer:
    key, tag = visit.field("key").strip(), visit.field("language")
    text = None if visit.field("reset") else visit.field("text")
    try:
        translations.change(visit.actor, visit.scope, tag, key, text, based_on=visit.field("based_on"))
    except Outdated:
        return table(visit, 409, error=visit.t("error.outdated_text"))
    except TemplateProblem:
        return table(visit, 422, error=visit.t("error.leaks"))
    except Invalid:
        allowed = translations.placeholders(key)
        names = ", ".join(f"{{{name}}}" for name in allowed or [])
        return table(visit, 422, error=visit.t("error.placeholders", names=names) if allowed else visit.t("error.text"))
    return visit.done("translations", "saved", f"key-{key}", language=language.parse(tag), q=visit.query("q"), key=key)
