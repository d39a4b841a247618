"""Translations as the boxes of one form. A placeholder shows as its plain name, such as ⟦Website⟧."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from functions.admin import texts
from functions.admin.admin_request import AdminRequest
from postfach.domain import language
from postfach.domain.errors import Invalid
from postfach.domain.mail.templates import RenderContext
from postfach.operations.templates import translations
from postfach.operations.templates.editing import Outdated
from postfach.rendering.problems import TemplateProblem
from postfach.rendering.translations import text_checks
from postfach.rendering.translations.text_checks import BadText
from postfach.rendering.translations.translator import LABEL, PLACEHOLDER, Translation, Translator
from postfach.rendering.validation import usage

_SHOWN_PLACEHOLDER = re.compile("⟦([^⟦⟧]*)⟧")
# The editor does not offer these placeholders. They are lists or seldom have a value, so they would surprise a user.
_NOT_OFFERED = {"fields", "files", "posts", "senders", "url", "quote", "language", "login_url", "reset_url", "code"}


class Row(NamedTuple):
    key: str
    label: str
    # The text in the key's box, and the one that the person was first shown. Both are empty without a translation.
    text: str
    was: str
    source: Translation | None
    # What a reader gets if the box is empty.
    otherwise: str
    is_own: bool
    placeholders: list[str]
    hidden_in: list[str]


def chosen_language(request: AdminRequest, context: RenderContext) -> str:
    return language.parse(request.query("add") or request.query("language") or context.config.settings.locale)


def rows(request: AdminRequest, context: RenderContext, tag: str, keys: list[str]) -> list[Row]:
    """One form row for each translation key. After a refused save, a changed box keeps what was typed."""
    own, *above = context.levels
    without = replace(own, translations=own.translations | {tag: {}})
    translator, inherited = Translator(context, [tag]), Translator(replace(context, levels=(without, *above)), [tag])
    hidden, typed = translations.hidden_in(request.actor, request.scope, tag), _typed(request)

    def row(key: str) -> Row:
        was, other = _shown(request, translations.in_language(context, tag, key)), inherited.find(key)
        return Row(
            key,
            _label(request, key),
            typed.get(key, was),
            was,
            translator.find(key),
            _shown(request, other.text) if other else "",
            key in own.translations.get(tag, {}),
            [_shown(request, f"{{{name}}}") for name in _placeholders(context, translator, key)],
            [request.full_label(scope) for scope in hidden.get(key, [])],
        )

    return [row(key) for key in keys]


def changes(request: AdminRequest) -> dict[str, str | None]:
    """The texts that the person has changed, by key. An emptied box gives `None`, which restores the inherited text."""
    return {key: _stored(key, text) or None for key, text in _typed(request).items()}


def save(request: AdminRequest, tag: str, added: dict[str, str] | None = None) -> tuple[int, str, str] | None:
    """Saves the changed texts.

    If that is refused, it returns the HTTP status, the translation key at fault and an explanation.
    """
    try:
        seen = {key: _stored(key, request.field(f"was:{key}")) for key in _typed(request)}
        more = {key: _stored(key, text) for key, text in (added or {}).items()}
        translations.change(
            request.actor,
            request.scope,
            tag,
            {**changes(request), **more},
            {key: text for key, text in seen.items() if key not in more},
        )
    except Outdated as error:
        return 409, str(error), request.t("error.outdated_text")
    except (BadText, TemplateProblem) as error:
        return 422, getattr(error, "key", ""), explain(request, error)
    return None


def differs(stored: str | None, key: str, typed: str) -> bool:
    return stored not in (None, _stored(key, typed))


def explain(request: AdminRequest, error: Invalid) -> str:
    if isinstance(error, BadText):
        return request.t(f"error.text_{error.kind}", detail=error.detail)
    return request.t("error.leaks")


def _typed(request: AdminRequest) -> dict[str, str]:
    boxes = {key: request.field(f"text:{key}").strip() for key in request.field_names("text:")}
    return {key: text for key, text in boxes.items() if text != request.field(f"was:{key}").strip()}


def _shown(request: AdminRequest, text: str) -> str:
    names = texts.of(request.language)
    return PLACEHOLDER.sub(lambda found: f"⟦{names.get(f'placeholder.{found[1]}', found[1])}⟧", text)


def _stored(key: str, shown: str) -> str:
    # The placeholders' names in all admin languages, as the person may have switched since they began to type.
    known = {
        text: name for tag in texts.LANGUAGES for name, text in texts.of(tag).items() if name.startswith("placeholder.")
    }
    text = _SHOWN_PLACEHOLDER.sub(
        lambda found: f"{{{known.get(found[1], found[1]).removeprefix('placeholder.')}}}", shown
    )
    if broken := re.search(r"⟦\w*|\w*⟧", text):
        raise BadText("placeholder", key, "A placeholder is broken.", broken[0])
    return text


def _label(request: AdminRequest, key: str) -> str:
    if key.startswith(LABEL):
        return request.t("word.field", name=key.removeprefix(LABEL))
    named = (f"word.{name}" for name in (key.replace(".", "_"), key.rpartition(".")[2]))
    plain = re.sub("[._-]+", " ", key).capitalize()
    return next((request.t(name) for name in named if request.has_text(name) and name != "word.field"), plain)


def _placeholders(context: RenderContext, translator: Translator, key: str) -> list[str]:
    allowed = text_checks.placeholders(key)
    if allowed is None:
        users = [one.name for one in context.versions if key in usage.keys(context, one.name)]
        filled = (
            set.intersection(*(usage.supplied(context, name, key) for name in users)) if users else {"site", "tenant"}
        )
        allowed = sorted(filled.union(*map(PLACEHOLDER.findall, translator.every_text(key))))
    return [name for name in allowed if name not in _NOT_OFFERED]
