"""What the editor shows in and around each translation's box."""

from typing import NamedTuple

from msgspec.structs import replace

from functions.admin import translation_form
from functions.admin.admin_request import AdminRequest
from functions.admin.translation_form import shown
from postfach.domain import language
from postfach.domain.mail.templates import RenderContext
from postfach.operations.templates import translations
from postfach.rendering.translations import text_checks, web_addresses
from postfach.rendering.translations.prose import PLACEHOLDER
from postfach.rendering.translations.translator import Translation, Translator
from postfach.rendering.validation import usage

# The editor does not offer these placeholders. They are lists or seldom have a value, so they would surprise a user.
_NOT_OFFERED = {"answers", "choices", "fields", "files", "posts", "senders", "quote", "language", "code"}
_NOT_OFFERED |= {"url", "mark_url", "login_url", "reset_url"}


class Row(NamedTuple):
    key: str
    label: str
    # The text in the key's box, and the one that the person was first shown. Both are empty without a translation.
    text: str
    was: str
    source: Translation | None
    # What a reader gets without the scope's own text.
    otherwise: str
    is_own: bool
    # The scope's own text, if readers do not get it because it could put a value into an address.
    unsafe: str
    is_untranslated: bool
    is_unused: bool
    takes_links: bool
    placeholders: list[str]
    hidden_in: list[str]
    # For a text that the scope has changed, what the readers of each other language get.
    elsewhere: dict[str, str]


def rows(
    request: AdminRequest,
    context: RenderContext,
    tag: str,
    languages: list[str],
    keys: list[str],
    typed: dict[str, str],
) -> list[Row]:
    """One row for each translation key. After a refused save, a changed box stays, even if its key is now unused."""
    own, *above = context.levels
    without = replace(own, translations=own.translations | {tag: {}})
    translator, inherited = Translator(context, [tag]), Translator(replace(context, levels=(without, *above)), [tag])
    hidden = translations.hidden_in(request.actor, request.scope, tag)
    unused = {*translations.unused(context, keys), *(key for key in typed if key not in keys)}

    def row(key: str) -> Row:
        was, source, other = (
            shown(request, translations.in_language(context, tag, key)),
            translator.find(key),
            inherited.find(key),
        )
        stored = own.translations.get(tag, {}).get(key)
        is_own = stored is not None
        others = {one: translations.in_language(context, one, key) for one in languages if is_own and one != tag}
        return Row(
            key=key,
            label=translation_form.label(request, key),
            text=typed.get(key, was),
            was=was,
            source=source,
            otherwise=shown(request, other.text) if other else "",
            is_own=is_own,
            unsafe=shown(request, stored) if stored and web_addresses.unsafe_part(stored) else "",
            is_untranslated=bool(source and source.language not in language.with_parents([tag])),
            is_unused=key in unused,
            takes_links=text_checks.is_sentence(key) or key.startswith("error."),
            placeholders=[shown(request, f"{{{name}}}") for name in _placeholders(context, translator, key)],
            hidden_in=[request.inner_label(scope) for scope in hidden.get(key, [])],
            elsewhere={one: shown(request, text) for one, text in others.items() if text},
        )

    return [row(key) for key in dict.fromkeys([*keys, *typed])]


def _placeholders(context: RenderContext, translator: Translator, key: str) -> list[str]:
    allowed = text_checks.placeholders(key)
    if allowed is None:
        users = [one.name for one in context.versions if key in usage.keys(context, one.name)]
        filled = (
            set.intersection(*(usage.supplied(context, name, key) for name in users)) if users else {"site", "tenant"}
        )
        allowed = sorted(filled.union(*map(PLACEHOLDER.findall, translator.every_text(key))))
    return [name for name in allowed if name not in _NOT_OFFERED]
