"""The pages that need no login: those that a visitor sees after posting a form, and the one behind a mail's link."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

import jinja2

from postfach.domain.origin import origin_of
from postfach.rendering import branding
from postfach.rendering.translations.prose import Prose
from postfach.rendering.translations.visitor_texts import VisitorTexts

_SCRIPT = "back.hidden = history.length < 2; back.onclick = () => history.back()"
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
POLICY = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{_SCRIPT_HASH}'; base-uri 'none'"

_PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "defaults"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)


def render(texts: VisitorTexts, fragment: bool, problems: Sequence[Prose] = (), link: str = "") -> str:
    """The error page if there are problems, and else the thank-you page."""
    shown = {"script": _SCRIPT, "link": link, "host": link and origin_of(link).partition("://")[2]}
    return _filled("fragment.html" if fragment else "page.html", texts, problems=problems, **shown)


def mark(
    texts: VisitorTexts, standing: str, offered: Sequence[str] = (), turns: int = 0, is_refused: bool = False
) -> str:
    return _filled("mark.html", texts, standing=standing, offered=offered, turns=turns, is_refused=is_refused)


def _filled(name: str, texts: VisitorTexts, **shown: object) -> str:
    common = {"t": texts.text, "prose": texts.prose, "language": texts.language}
    return _PAGES.get_template(name).render(branding.variables(texts.config) | common | shown)
