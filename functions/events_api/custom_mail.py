"""Renders a custom template during the request, so that the application is told if its data is not enough."""

from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from postfach.domain.mail import mail_types
from postfach.domain.mail.templates import RenderContext
from postfach.domain.tenancy.scope import NAME
from postfach.runtime import web
from postfach.runtime.web import HttpError

if TYPE_CHECKING:
    from postfach.rendering.renderer import Rendered

_RESERVED = ("site", "tenant", "t")


def check(name: str, data: Mapping[str, Any]) -> None:
    if not NAME.fullmatch(name) or not mail_types.is_custom(name):
        raise _unknown(name)
    for key in data.keys() & _RESERVED:
        message = f"Every template has its own {key}. Give this data another name."
        raise web.http_error(422, "INVALID_FIELD", message, f"data.{key}")


def render(
    context: RenderContext | None, name: str, data: Mapping[str, Any], languages: tuple[str, ...], at: datetime
) -> "Rendered":
    from postfach.rendering import lookup
    from postfach.rendering.problems import Cause, TemplateProblem
    from postfach.rendering.renderer import Renderer

    if not context or not lookup.candidates(context, name):
        raise _unknown(name)
    try:
        return Renderer(context, name, data, languages, at).render()
    except TemplateProblem as problem:
        message = f"The template {name} cannot be rendered with this data. {problem}"
        if problem.cause in (Cause.UNKNOWN_VARIABLE, Cause.PLACEHOLDER):
            missing = problem.detail.strip("'{}")
            field = f"data.{missing}" if missing.isidentifier() else "data"
            raise web.http_error(422, "REQUIRED_FIELD_MISSING", message, field) from None
        raise web.http_error(422, "INVALID_FIELD", message, "data") from None


def _unknown(name: str) -> HttpError:
    return web.http_error(422, "UNKNOWN_TEMPLATE", f"This site has no custom template {name[:80]!r}.", "template")
