"""The texts for a visitor, in a page or in JSON. They need no template engine, which spares a post its import."""

from collections.abc import Iterable

from postfach.domain.forms.answers import Label
from postfach.domain.mail.templates import RenderContext
from postfach.rendering.translations import answer_words
from postfach.rendering.translations.prose import Prose
from postfach.rendering.translations.translator import Translator


class VisitorTexts:
    def __init__(self, context: RenderContext, languages: Iterable[str], keys: Iterable[str]) -> None:
        """Chooses the first of the languages that has one of the translation keys."""
        self.config, self._translator = context.config, Translator(context, languages, keys)
        self.language = self._translator.language

    def label(self, field: str) -> str:
        return answer_words.label(self._translator, Label(field))

    def text(self, key: str, **values: str) -> str:
        return self.prose(key, **values).plain

    def prose(self, key: str, **values: str) -> Prose:
        known = {"site": self.config.site_name, "tenant": self.config.tenant_name, **values}
        return self._translator.prose(key, known.__getitem__)
