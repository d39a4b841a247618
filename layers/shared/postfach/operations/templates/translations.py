"""Editing translations, key by key."""

from postfach.domain import language
from postfach.domain.mail.templates import RenderContext
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.scope import Scope
from postfach.operations.guards import scopes
from postfach.operations.templates import editing
from postfach.operations.templates.editing import Change
from postfach.rendering.translations import text_checks
from postfach.rendering.translations.translator import BUILT_IN_LANGUAGES, Translation, Translator, built_in
from postfach.rendering.validation import usage


def languages(actor: Actor, scope: Scope) -> list[str]:
    """The languages that a scope can use: its own locale first, then the built-in ones, then the added ones."""
    context = scopes.render_context(actor, scope)
    added = sorted(tag for level in context.levels for tag in level.translations)
    return list(dict.fromkeys([context.config.settings.locale, *BUILT_IN_LANGUAGES, *added]))


def in_force(actor: Actor, scope: Scope, locale: str) -> list[Translation]:
    """For every key, the text that a reader of this language gets, and where it comes from."""
    context = scopes.render_context(actor, scope)
    translator = Translator(context, [language.parse(locale)])
    return list(filter(None, map(translator.find, keys(context))))


def keys(context: RenderContext) -> list[str]:
    added = sorted(key for level in context.levels for texts in level.translations.values() for key in texts)
    return list(dict.fromkeys([*built_in(language.ENGLISH), *added]))


def change(actor: Actor, scope: Scope, locale: str, texts: dict[str, str | None]) -> None:
    """Saves one language's texts, by key. "" hides a text from its readers, and None restores the inherited one."""
    editing.save(actor, scope, Change(texts={language.parse(locale): texts}))


def in_language(context: RenderContext, tag: str, key: str) -> str:
    """A translation key's text in this language, or "" where a reader would get the text of another language."""
    found = Translator(context, [tag]).find(key)
    return found.text.strip() if found and found.language in language.with_parents([tag]) else ""


def hidden_in(actor: Actor, scope: Scope, tag: str) -> dict[str, list[Scope]]:
    """By key, the inner scopes that have a text of their own, and so get no change from this one."""
    found: dict[str, list[Scope]] = {}
    for inner in scopes.inner_overrides(actor, scope):
        for key in inner.translations.get(tag, {}):
            found.setdefault(key, []).append(inner.scope)
    return found


def unused(context: RenderContext, keys: list[str]) -> list[str]:
    used = {key for version in context.versions for key in usage.keys(context, version.name)}
    return [key for key in keys if key not in used and text_checks.placeholders(key) is None]
