"""The pages that a visitor sees after posting a form."""

import base64
import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import jinja2

from postfach.domain.templates import RenderContext
from postfach.rendering import branding
from postfach.rendering.translator import Translator

_SCRIPT = "back.hidden = history.length < 2; back.onclick = () => history.back()"
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
POLICY = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{_SCRIPT_HASH}'; base-uri 'none'"

_PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "defaults"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)


def thanks(context: RenderContext, languages: tuple[str, ...]) -> str:
    return _page(context, Translator(context, languages, ["page.thanks_title"]), None)


def error(context: RenderContext, languages: tuple[str, ...], problems: Iterable[tuple[str, Mapping[str, str]]]) -> str:
    """Each problem is a translation key and the values for its placeholders."""
    return _page(context, Translator(context, languages, ["page.error_title"]), list(problems))


def _page(context: RenderContext, translator: Translator, problems: list[tuple[str, Mapping[str, str]]] | None) -> str:
    names = {"site": context.config.site_name, "tenant": context.config.tenant_name}

    def t(key: str, values: Mapping[str, str] | None = None) -> str:
        return translator.text(key, {**names, **(values or {})}.__getitem__)

    variables = branding.variables(context.config) | {"script": _SCRIPT}
    return _PAGES.get_template("page.html").render(variables, t=t, language=translator.language, problems=problems)
