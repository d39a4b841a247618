"""What keeps a scope's words or HTML from the readers of the next mail."""

from collections.abc import Callable, Collection, Iterator
from enum import StrEnum, auto
from typing import NamedTuple

from postfach.domain import language
from postfach.domain.mail import mail_types
from postfach.domain.mail.mail_types import BUILT_IN, CONFIRMATION, LAYOUT, SIGNATURE, SPAM_DIGEST
from postfach.domain.mail.templates import Overrides, RenderContext
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import ScopeConfig, Settings
from postfach.foundation import clock
from postfach.operations.guards import scopes
from postfach.operations.templates import mail_texts, templates
from postfach.rendering import document, lookup
from postfach.rendering.renderer import keys_of_language
from postfach.rendering.translations.translator import Translator
from postfach.store.tenancy import scope_configs


class Cause(StrEnum):
    # The first four are named after the setting that is in the way.
    ACTIVE = auto()
    SEND_CONFIRMATION = auto()
    SPAM_DIGEST = auto()
    THANK_YOU_URL = auto()
    NO_APPLICATION = auto()
    OWN_HTML = auto()
    OWN_WORDS = auto()
    WHOLE_DOCUMENTS = auto()
    STAFF_LANGUAGE = auto()
    REGIONAL_WORDS = auto()
    NOT_IN_LANGUAGE = auto()
    PARTLY_IN_LANGUAGE = auto()


class Obstacle(NamedTuple):
    cause: Cause
    # The scopes or templates where it holds, or the languages that it is about.
    about: list[str]


def of_mail(actor: Actor, context: RenderContext, name: str) -> list[Obstacle]:
    """The obstacles that keep any edit of this mail or page from reaching its readers."""
    scope, now, is_mail = context.config.scope, clock.now(), mail_texts.is_mail(name)
    forms = _forms(scope) if name == mail_texts.PAGE or (is_mail and not mail_types.of(name).from_application) else []

    def where(cause: Cause, holds: Callable[[Settings], object]) -> Obstacle:
        return Obstacle(cause, [form.scope for form in forms if holds(form.settings)])

    found = [
        where(Cause.ACTIVE, lambda _: not any(form.settings.is_open(now) for form in forms)),
        where(Cause.SEND_CONFIRMATION, lambda own: name == CONFIRMATION.name and not own.send_confirmation),
        where(Cause.SPAM_DIGEST, lambda own: name == SPAM_DIGEST.name and not own.spam_digest),
        where(Cause.THANK_YOU_URL, lambda own: name == mail_texts.PAGE and own.thank_you_url),
    ]
    if is_mail:
        found.append(Obstacle(Cause.OWN_HTML, [*templates.hidden_in(actor, scope, name)]))
    if name in (LAYOUT, SIGNATURE):
        found.append(Obstacle(Cause.WHOLE_DOCUMENTS, _whole_documents(context)))
    elif is_mail and not mail_types.is_used_by_forms(name) and not scopes.has_application(scope):
        found.append(Obstacle(Cause.NO_APPLICATION, [scope]))
    return [one for one in found if one.about]


def of_words(actor: Actor, context: RenderContext, name: str, tag: str, keys: Collection[str]) -> list[Obstacle]:
    """The obstacles that keep these texts in one language from their readers, in addition to those of `of_mail`."""
    inner = scopes.inner_overrides(actor, context.config.scope) if keys else []
    overriding = [one.scope for one in inner if one.translations.get(tag, {}).keys() & set(keys)]
    found = [
        Obstacle(Cause.OWN_WORDS, [*overriding]),
        Obstacle(Cause.REGIONAL_WORDS, _regional([*inner, *context.levels], tag, keys)),
        *_of_language(context, name, tag),
    ]
    return [one for one in found if one.about]


def _of_language(context: RenderContext, name: str, tag: str) -> Iterator[Obstacle]:
    if name in BUILT_IN and BUILT_IN[name].for_staff:
        read = {form.settings.notify_locale or form.settings.locale for form in _forms(context.config.scope)}
        if tag not in language.with_parents(sorted(read)):
            yield Obstacle(Cause.STAFF_LANGUAGE, sorted(read))
    if name == mail_texts.OTHER:
        return
    is_framing = name in (LAYOUT, SIGNATURE)
    deciding = keys_of_language(context, name) if mail_texts.is_mail(name) else mail_texts.keys(context, name)
    if is_framing:
        deciding = [key for mail in BUILT_IN for key in keys_of_language(context, mail)]
    translator = Translator(context, [tag], deciding)
    if translator.language != tag:
        yield Obstacle(Cause.NOT_IN_LANGUAGE, [translator.language])
    else:
        used = {found.language for key in mail_texts.keys(context, name) if (found := translator.find(key))}
        yield Obstacle(Cause.PARTLY_IN_LANGUAGE, sorted(used - {*language.with_parents([tag])}))


def _regional(levels: list[Overrides], tag: str, keys: Collection[str]) -> list[str]:
    """The regional variants of a language, such as `de-CH`, that override one of these keys for their readers."""
    texts = (pair for level in levels for pair in level.translations.items())
    return sorted({other for other, own in texts if other.startswith(f"{tag}-") and own.keys() & set(keys)})


def _whole_documents(context: RenderContext) -> list[str]:
    names = {version.name for version in context.versions} - {LAYOUT, SIGNATURE}
    return sorted(name for name in names if document.is_whole(lookup.candidates(context, name)[0].template.html))


def _forms(scope: Scope) -> list[ScopeConfig]:
    """A scope's forms. Empty for the system, as each client decides on its own forms' settings."""
    return [] if scope == SYSTEM else [config for config in scope_configs.within(scope) if config.scope.form]
