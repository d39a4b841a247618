"""Looks translations up key by key: first by language, then by the nearest scope, with the built-in texts last."""

import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from postfach.domain import language
from postfach.domain.mail.templates import BUILT_IN_LEVEL, RenderContext
from postfach.domain.values import Value
from postfach.rendering.problems import Cause, TemplateProblem
from postfach.rendering.translations import prose, web_addresses
from postfach.rendering.translations.prose import Prose

# The beginnings of the keys of a field's label, and of the words for one of its values.
LABEL, CHOICE = "field.", "choice."
BUILT_IN_LANGUAGES = ("en", "de")
_FOLDER = Path(__file__).parents[1] / "defaults" / "translations"


class Translation(Value):
    key: str
    text: str
    language: str
    level: str


class Translator:
    def __init__(self, context: RenderContext, preferred: Iterable[str], keys: Iterable[str] = ()) -> None:
        """Chooses the first preferred language that translates one of the keys, so a mail states its true language."""
        self._context = context
        own = [context.config.settings.locale, language.ENGLISH]
        wanted = list(keys)
        self.language = next((tag for tag in [*preferred, *own] if self._speaks(tag, wanted)), own[0])
        # All other languages come last, as a text in any language is better than no mail.
        others = sorted({tag for level in context.levels for tag in level.translations})
        self._chain = list(self._catalogues(language.with_parents([self.language, *own, *others])))

    def find(self, key: str) -> Translation | None:
        return next(
            (Translation(key, texts[key], tag, level) for tag, level, texts in self._chain if key in texts), None
        )

    def every_text(self, key: str) -> list[str]:
        return [texts[key] for _, _, texts in self._chain if key in texts]

    def text(self, key: str, value_of: Callable[[str], str]) -> str:
        return self.prose(key, value_of).plain

    def prose(self, key: str, value_of: Callable[[str], str]) -> Prose:
        found = self.find(key)
        if not found:
            raise TemplateProblem(Cause.UNKNOWN_KEY, repr(key))
        return prose.read(found.text, value_of)

    def _speaks(self, tag: str, keys: list[str]) -> bool:
        catalogues = [texts for _, _, texts in self._catalogues(language.with_parents([tag]))]
        return any(key in texts for texts in catalogues for key in keys) if keys else any(catalogues)

    def _catalogues(self, languages: list[str]) -> Iterator[tuple[str, str, dict[str, str]]]:
        for tag in languages:
            for level in self._context.levels:
                yield tag, level.scope, _safe(level.translations.get(tag, {}))
            yield tag, BUILT_IN_LEVEL, built_in(tag, self._context.config.settings.formality)


def _safe(texts: dict[str, str]) -> dict[str, str]:
    """Drops the translations that could put a value into a URL, so that the inherited ones are used in their place."""
    return {key: text for key, text in texts.items() if not web_addresses.unsafe_part(text)}


def built_in(tag: str, formality: str = "formal") -> dict[str, str]:
    if tag not in BUILT_IN_LANGUAGES:
        return {}
    return _catalogue(tag) | _catalogue("de-informal") if (tag, formality) == ("de", "informal") else _catalogue(tag)


@cache
def _catalogue(name: str) -> dict[str, str]:
    groups = tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    return {f"{group}.{key}": text for group, texts in groups.items() for key, text in texts.items()}
