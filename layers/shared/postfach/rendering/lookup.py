"""Which template is used: the site's, the tenant's, the system's, or the package's own."""

from functools import cache
from pathlib import Path

from postfach.domain.mail import mail_types
from postfach.domain.mail.templates import BUILT_IN_LEVEL, RenderContext, Template
from postfach.domain.values import Value

_FOLDER = Path(__file__).parent / "defaults" / "templates"


class Candidate(Value):
    label: str
    template: Template


def candidates(context: RenderContext, name: str) -> list[Candidate]:
    """The versions of a template that could be used, from the nearest scope's to the built-in one."""
    overrides = [Candidate(version.label, version.template) for version in context.versions if version.name == name]
    return overrides if mail_types.is_custom(name) else [*overrides, Candidate(BUILT_IN_LEVEL, built_in(name))]


@cache
def built_in(name: str) -> Template:
    files = [_FOLDER / f"{name}.{ending}" for ending in ("subject", "html", "txt")]
    subject, html, text = (file.read_text(encoding="utf-8") if file.exists() else "" for file in files)
    return Template(subject.strip(), html, text)
