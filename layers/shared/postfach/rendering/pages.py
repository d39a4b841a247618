"""The pages that a visitor sees after posting a form."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from postfach.domain.origin import origin_of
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


# Each is a translation key and the values for its placeholders.
Problems = Sequence[tuple[str, Mapping[str, str]]]


def thanks(context: RenderContext, languages: tuple[str, ...], fragment: bool = False, link: str = "") -> str:
    return _page(context, Translator(context, languages, ["page.thanks_title"]), fragment, (), link)


def error(context: RenderContext, languages: tuple[str, ...], problems: Problems, fragment: bool = False) -> str:
    return _page(context, Translator(context, languages, ["page.error_title"]), fragment, problems)


def _page(context: RenderContext, translator: Translator, fragment: bool, problems: Problems, link: str = "") -> str:
    names = {"site": context.config.site_name, "tenant": context.config.tenant_name}

    def t(key: str, values: Mapping[str, str] | None = None) -> str:
        given = {name: translator.label(value) if name == "field" else value for name, value in (values or {}).items()}
        return translator.text(key, (names | given).__getitem__)

    variables = branding.variables(context.config) | {
        "script": _SCRIPT,
        "link": link,
        "host": link and origin_of(link).partition("://")[2],
    }
    return _PAGES.get_template("fragment.html" if fragment else "page.html").render(
        variables, t=t, language=translator.language, problems=problems
    )
