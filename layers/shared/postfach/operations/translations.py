"""Editing translations, key by key."""

import contextlib
import re

from msgspec.structs import replace

from postfach.domain import language
from postfach.domain.actor import Actor
from postfach.domain.errors import Conflict, Invalid
from postfach.domain.mail_types import BUILT_IN
from postfach.domain.scope import Scope
from postfach.operations import leaks, scopes
from postfach.operations.templates import Outdated
from postfach.rendering.translator import BUILT_IN_LANGUAGES, LABEL, PLACEHOLDER, Translation, Translator, built_in
from postfach.store import overrides

MAX_LENGTH = 2000
# A label's key ends in its field's name, which a website may spell in any way.
_KEY = re.compile(rf"[A-Za-z0-9][A-Za-z0-9_.-]{{0,99}}|{re.escape(LABEL)}[^\x00-\x1f]{{1,200}}")
_BROKEN_PLACEHOLDER = re.compile(r"\{\s*[^\W\d][\w.]*\s*\}?|(?<![{.\w])[^\W\d]\w*\}")
_JINJA_HABIT = re.compile(r"\{\{\s*([A-Za-z][\w.]*)\s*\}\}")


def languages(actor: Actor, scope: Scope) -> list[str]:
    """The scope's own first."""
    context = scopes.render_context(actor, scope)
    added = sorted(tag for level in context.levels for tag in level.translations)
    return list(dict.fromkeys([context.config.settings.locale, *BUILT_IN_LANGUAGES, *added]))


def in_force(actor: Actor, scope: Scope, locale: str) -> list[Translation]:
    """For every key, the text that a reader of this language gets, and where it comes from."""
    context = scopes.render_context(actor, scope)
    translator = Translator(context, [language.parse(locale)])
    added = sorted(key for level in context.levels for texts in level.translations.values() for key in texts)
    return list(filter(None, map(translator.find, dict.fromkeys([*built_in(language.ENGLISH), *added]))))


def change(actor: Actor, scope: Scope, locale: str, key: str, text: str | None, based_on: str | None = None) -> None:
    """Without a text, the inherited one is used again. `based_on` is the scope's own text as the editor saw it."""
    scopes.render_context(actor, scope)
    tag = language.parse(locale)
    if text is not None:
        _check(key, text)
    while True:
        own = overrides.get(scope)
        texts = own.translations.get(tag, {})
        if based_on not in (None, texts.get(key, ""), text):
            raise Outdated(f"Someone else has changed {key} since you opened it.")
        texts = {name: value for name, value in {**texts, key: text}.items() if value is not None}
        changed = {name: value for name, value in {**own.translations, tag: texts}.items() if value}
        if text is not None:
            leaks.check_translations(actor, replace(own, translations=changed), tag)
        with contextlib.suppress(Conflict):
            return overrides.save(replace(own, translations=changed))


def placeholders(key: str) -> list[str] | None:
    """Those that a built-in key's users can fill. For any other key, its templates decide."""
    if key.startswith(LABEL):
        return []
    original = built_in(language.ENGLISH).get(key)
    if original is None:
        return None
    kind = BUILT_IN.get(key.partition(".")[0])
    return sorted({"site", "tenant", *PLACEHOLDER.findall(original), *(kind.variables if kind else ())})


def _check(key: str, text: str) -> None:
    if not _KEY.fullmatch(key):
        raise Invalid(f"{key[:100]!r} is not a key. Use up to 100 letters, digits, dots, hyphens and underscores.")
    if not text.strip() or len(text) > MAX_LENGTH:
        raise Invalid(f"A translation has 1 to {MAX_LENGTH:,} characters.")
    if habit := _JINJA_HABIT.search(text):
        raise Invalid(f"A placeholder has single braces, such as {{site}}; {habit[0]} would be sent as it is.")
    if broken := _BROKEN_PLACEHOLDER.search(PLACEHOLDER.sub("", text)):
        raise Invalid(
            f"{broken[0][:60]} would be sent as it is. A placeholder is one word in braces, such as {{site}}."
        )
    allowed = placeholders(key)
    for name in PLACEHOLDER.findall(text):
        if allowed is not None and name not in allowed:
            known = ", ".join(f"{{{one}}}" for one in allowed) or "none"
            raise Invalid(f"{key} has no placeholder {{{name}}}. It has: {known}.")
