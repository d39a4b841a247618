"""Translations as the boxes of one form. A placeholder shows as its plain name, such as ⟦Website⟧."""

import re
from collections.abc import Iterable

from functions.admin import texts
from functions.admin.admin_request import AdminRequest
from postfach.domain import language
from postfach.domain.errors import Invalid
from postfach.domain.mail.templates import RenderContext
from postfach.rendering.translations.prose import PLACEHOLDER
from postfach.rendering.translations.text_checks import MAX_LENGTH
from postfach.rendering.translations.translator import CHOICE, LABEL

_WITH_NAMES = ("word.field", "word.choice")
_SHOWN_PLACEHOLDER = re.compile("⟦([^⟦⟧]*)⟧")


def chosen_language(request: AdminRequest, context: RenderContext) -> str:
    return language.parse(request.query("add") or request.query("language") or context.config.settings.locale)


def changes(request: AdminRequest) -> dict[str, str | None]:
    """The changed texts, by key. An empty one is left out."""
    return {key: _stored(key, text) for key, text in typed(request).items()}


def seen(request: AdminRequest, keys: Iterable[str]) -> dict[str, str]:
    """For each translation key, the text that the form showed before the user edited it."""
    return {key: _stored(key, request.field(f"was:{key}")) for key in keys}


def added(request: AdminRequest, own: dict[str, str]) -> dict[str, str]:
    """The text that the person has typed under a new key. It must not replace one of the scope's `own`."""
    field, value = request.field("choice_field").strip(), request.field("choice_value").strip()
    if any((field, value)) and not all((field, value)):
        raise Invalid("text.choice")
    key = f"{CHOICE}{field.removesuffix('[]')}.{value}" if field else request.field("key").strip()
    text = _stored(key, request.field("text").strip())
    if key and not text:
        raise Invalid("text.length", most=MAX_LENGTH)
    if own.get(key, text) != text:
        raise Invalid("text.exists", key)
    return {key: text} if text else {}


def typed(request: AdminRequest) -> dict[str, str]:
    boxes = {key: request.field(f"text:{key}").strip() for key in request.field_names("text:")}
    return {key: text for key, text in boxes.items() if text != request.field(f"was:{key}").strip()}


def shown(request: AdminRequest, text: str) -> str:
    names = texts.of(request.language)
    return PLACEHOLDER.sub(lambda found: f"⟦{names.get(f'placeholder.{found[1]}', found[1])}⟧", text)


def _stored(key: str, written: str) -> str:
    # The placeholders' names in all admin languages, as the person may have switched since they began to type.
    known = {
        text: name for tag in texts.LANGUAGES for name, text in texts.of(tag).items() if name.startswith("placeholder.")
    }
    text = _SHOWN_PLACEHOLDER.sub(
        lambda found: f"{{{known.get(found[1], found[1]).removeprefix('placeholder.')}}}", written
    )
    if broken := re.search(r"⟦\w*|\w*⟧", text):
        raise Invalid("text.broken_placeholder", key, written=broken[0])
    return text


def label(request: AdminRequest, key: str) -> str:
    if key.startswith(LABEL):
        return request.t("word.field", name=key.removeprefix(LABEL))
    if key.startswith(CHOICE):
        field, _, value = key.removeprefix(CHOICE).partition(".")
        return request.t("word.choice", name=field, value=value)
    named = (f"word.{name}" for name in (key.replace(".", "_"), f"any_{key.partition('.')[0]}", key.rpartition(".")[2]))
    plain = re.sub("[._-]+", " ", key).capitalize()
    return next((request.t(name) for name in named if request.has_text(name) and name not in _WITH_NAMES), plain)
