"""One rendering of one template: what it may spend, and what its filters and `t` do."""

import time
from collections.abc import Callable, Iterator, Mapping, Sized
from typing import Any
from urllib.parse import quote

from jinja2 import Undefined

from postfach.rendering.problems import Cause, TemplateProblem
from postfach.rendering.sandbox.placement import Placement, Worded
from postfach.rendering.translations.formats import Formats
from postfach.rendering.translations.translator import Translator

# The most characters that a template may write. The largest post, all quotes and line breaks, gives a third of this.
MAX_OUTPUT = 2_000_000
_MAX_CHARACTERS = 4 * MAX_OUTPUT
_MAX_STEPS = 100_000
_MAX_CPU_SECONDS = 1.0


class Run:
    def __init__(self, variables: Mapping[str, Any], translator: Translator, formats: Formats) -> None:
        self.variables, self.formats, self._translator = variables, formats, translator
        self._placement: Placement | None = None
        self._steps = self._characters = 0
        self._ends = time.thread_time() + _MAX_CPU_SECONDS

    def spend(self, characters: int = 0) -> None:
        self._steps += 1
        self._characters += characters
        too_much = self._steps > _MAX_STEPS or self._characters > _MAX_CHARACTERS or characters > MAX_OUTPUT
        if too_much or time.thread_time() > self._ends:
            raise TemplateProblem(Cause.TOO_COSTLY)

    def text(self, value: object) -> str:
        """Formats a value as text, and charges it to the budget before it is joined to another and can outgrow that."""
        text = self.formats.text(value)
        self.spend(len(text))
        return text

    def each(self, items: Any) -> Iterator[Any]:
        for item in () if items is None else items:
            self.spend()
            yield item

    def translate(self, key: str, /, **given: object) -> str:
        def value_of(name: str) -> str:
            if name in given:
                return self.text(given[name])
            if name not in self.variables:
                raise TemplateProblem(Cause.PLACEHOLDER, f"{{{name}}}")
            return self.text(self.variables[name]["name"] if name in ("site", "tenant") else self.variables[name])

        prose = self._translator.prose(key, value_of)
        text = self.text(prose.plain)
        return text if prose.is_simple else Worded.of(prose)

    def marker(self, value: object) -> str | None:
        """The placeholder in the HTML for a translation with links or paragraphs, or None for any other value."""
        if not isinstance(value, Worded):
            return None
        self.spend(len(value))
        self._placement = self._placement or Placement(self.spend)
        return self._placement.marker(value.prose)

    def placed(self, output: str) -> str:
        """The template's output with each marker replaced by its translation. Raises if the result is too long."""
        output = self._placement.fill(output) if self._placement else output
        if len(output) > MAX_OUTPUT:
            raise TemplateProblem(Cause.TOO_COSTLY)
        return output


def _replace(run: Run, value: object, old: object, new: object) -> str:
    text, old, new = run.text(value), run.text(old), run.text(new)
    run.spend(text.count(old) * len(new))
    return text.replace(old, new)


def _join(run: Run, items: object, separator: object = "") -> str:
    texts, between = [run.text(item) for item in run.each(items)], run.text(separator)
    run.spend(len(texts) * len(between))
    return between.join(texts)


def _truncate(run: Run, value: object, length: int = 255) -> str:
    text = run.text(value)
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def _default(_run: Run, value: object, fallback: object = "", boolean: bool = False) -> object:
    return fallback if isinstance(value, Undefined) or value is None or (boolean and not value) else value


def unchanged(_run: Run, value: object) -> object:
    return value


def _length(_run: Run, value: Sized | None) -> int:
    return 0 if value is None else len(value)


FILTERS: dict[str, Callable[..., object]] = {
    "default": _default,
    "length": _length,
    "join": _join,
    "replace": _replace,
    "truncate": _truncate,
    "upper": lambda run, value: run.text(value).upper(),
    "lower": lambda run, value: run.text(value).lower(),
    "title": lambda run, value: run.text(value).title(),
    "capitalize": lambda run, value: run.text(value).capitalize(),
    "trim": lambda run, value: run.text(value).strip(),
    "urlencode": lambda run, value: quote(run.text(value), safe=""),
    # These two do nothing, as everything is escaped anyway.
    "escape": unchanged,
    "e": unchanged,
    "date": lambda run, value: run.formats.date(value),
    "time": lambda run, value: run.formats.time(value),
    "datetime": lambda run, value: run.formats.datetime(value),
    "number": lambda run, value, digits=None: run.formats.number(value, digits),
    "currency": lambda run, value, code: run.formats.currency(value, code),
}
