"""Checks a translation's language, key, length and placeholders before it is saved."""

import re

from babel import Locale, core

from postfach.domain import language
from postfach.domain.errors import Invalid
from postfach.domain.mail.mail_types import BUILT_IN
from postfach.rendering.translations import prose, web_addresses
from postfach.rendering.translations.prose import PLACEHOLDER
from postfach.rendering.translations.translator import CHOICE, LABEL, built_in

MAX_LENGTH = 2000
# A label's or a choice's key ends in a field's name or value, which a website may spell in any way.
_KEY = re.compile(rf"[A-Za-z0-9][A-Za-z0-9_.-]{{0,99}}|(?:{re.escape(LABEL)}|{re.escape(CHOICE)})[^\x00-\x1f]{{1,200}}")
_BROKEN_PLACEHOLDER = re.compile(r"\{\s*[^\W\d][\w.]*\s*\}?|(?<![{.\w])[^\W\d]\w* *\}+|\{%|%\}")
_JINJA_HABIT = re.compile(r"\{\{\s*([A-Za-z][\w.]*)\s*\}\}")
_NEEDED_GROUPS = (LABEL, CHOICE, "error.", "chat.")
_SENTENCES = {
    *("title", "text", "greeting", "greeting_named", "regards", "not_you", "questions", "advice", "stored", "count"),
    *("received", "reply_hint", "files_in_admin", "replied", "code_valid", "link_text", "link_valid", "more"),
    *("thanks_text", "go_back"),
}


def check_language(tag: str) -> None:
    """Refuses a three-letter code that has a two-letter form. No browser asks for `fra`, so it would never be used."""
    code, dash, rest = tag.partition("-")
    usual = core.get_global("language_aliases").get(code, code).partition("_")[0]
    if len(code) == 3 and len(usual) == 2:
        name = Locale(language.ENGLISH).languages.get(usual, usual)
        raise Invalid("text.language", name=name, usual=f"{usual}{dash}{rest}", tag=tag)


def placeholders(key: str) -> list[str] | None:
    """The placeholders that a built-in translation key's text may use.

    Gives `None` for a custom key, whose templates decide.
    """
    if key.startswith((LABEL, CHOICE)):
        return []
    original = built_in(language.ENGLISH).get(key)
    if original is None:
        return None
    kind = BUILT_IN.get(key.partition(".")[0])
    return sorted({"site", "tenant", *PLACEHOLDER.findall(original), *(kind.variables if kind else ())})


def is_sentence(key: str) -> bool:
    """Whether a translation key is for a standalone sentence, which may be left out, unlike a subject or a label."""
    return placeholders(key) is None or (not key.startswith(_NEEDED_GROUPS) and key.partition(".")[2] in _SENTENCES)


def check(key: str, text: str) -> None:
    """Refuses a translation that could not be sent as it is meant. The refusal's field is the key."""
    if not _KEY.fullmatch(key):
        raise Invalid("text.key", key, typed=key[:100])
    if not (text or is_sentence(key)):
        raise Invalid("text.needed", key)
    if text.isspace() or len(text) > MAX_LENGTH:
        raise Invalid("text.length", key, most=MAX_LENGTH)
    if broken := _JINJA_HABIT.search(text) or _BROKEN_PLACEHOLDER.search(PLACEHOLDER.sub("", text)):
        raise Invalid("text.broken_placeholder", key, written=broken[0][:60])
    if address := web_addresses.unsafe_part(text):
        raise Invalid("text.address", key, written=address[:80])
    if link := prose.broken_link(text):
        raise Invalid("text.broken_link", key, written=link[:80])
    allowed = placeholders(key)
    for name in PLACEHOLDER.findall(text):
        if allowed is not None and name not in allowed:
            known = ", ".join(f"{{{one}}}" for one in allowed) or "none"
            raise Invalid("text.unknown_placeholder", key, written=f"{{{name}}}", known=known)
