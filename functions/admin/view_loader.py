"""Loads the admin's views: compiled by the build where there was one, and otherwise from their source."""

from pathlib import Path

import jinja2

from postfach.domain.address import Address, readable

_HERE = Path(__file__).parent
_COMPILED = "compiled_views"


def as_shown(value: object) -> object:
    """What a page shows for a value. A mail address is stored in Punycode, which nobody recognises."""
    return readable(value) if isinstance(value, Address) else value


_SOURCE = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_HERE / "views"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=as_shown,
    trim_blocks=True,
    lstrip_blocks=True,
)
_SOURCE.filters["readable"] = readable
_VIEWS = _SOURCE.overlay(loader=jinja2.ModuleLoader(_HERE / _COMPILED)) if (_HERE / _COMPILED).exists() else _SOURCE


def load(view: str) -> jinja2.Template:
    return _VIEWS.get_template(f"{view}.html")


def build(package: Path) -> None:
    """Writes each view as a Python module into a copy of this package."""
    _SOURCE.compile_templates(package / _COMPILED, zip=None, ignore_errors=False)
