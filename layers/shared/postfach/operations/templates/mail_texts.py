"""The translated texts that a mail or the thank-you page uses, for people who edit no HTML."""

from postfach.domain import language
from postfach.domain.errors import Outdated
from postfach.domain.mail.mail_types import BUILT_IN, CONFIRMATION, LAYOUT, NOTIFICATION, SIGNATURE
from postfach.domain.mail.templates import RenderContext, Template
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.scope import Scope
from postfach.foundation import clock
from postfach.operations.guards import scopes
from postfach.operations.templates import editing, marks, templates, translations
from postfach.operations.templates.editing import Change
from postfach.rendering import lookup, pages
from postfach.rendering.renderer import Rendered
from postfach.rendering.translations.translator import CHOICE, LABEL, built_in
from postfach.rendering.translations.visitor_texts import VisitorTexts
from postfach.rendering.validation import trial, usage

# Pseudo template names, which no real template can have: one for the visitor's pages, and one for the texts that belong
# to neither a mail nor a page.
PAGE, OTHER = "_page", "_other"
# The mails that show the words of a visitor's choices.
WITH_CHOICES = (NOTIFICATION.name, CONFIRMATION.name)
_THANKS = ["page.thanks_title", "page.thanks_text", "page.back_to_site"]
_USUAL_FIELDS = ("name", "email", "phone", "message")


def is_mail(name: str) -> bool:
    return name not in (PAGE, OTHER)


def context(actor: Actor, scope: Scope, name: str) -> RenderContext:
    if is_mail(name):
        templates.existing(actor, scope, name)
    return scopes.whole_context(actor, scope)


def keys(context: RenderContext, name: str) -> list[str]:
    """The translation keys that a mail or the visitor's pages use, in the order in which a reader meets them."""
    if name == PAGE:
        return list(
            dict.fromkeys(
                [*_THANKS, *(key for key in built_in(language.ENGLISH) if key.startswith(("page.", "error.")))]
            )
        )
    if name == OTHER:
        mails = {*BUILT_IN, *(version.name for version in context.versions)}
        taken = {*keys(context, PAGE), *(key for mail in mails for key in usage.keys_with_frame(context, mail))}
        taken |= {key for key in translations.keys(context) if key.startswith(CHOICE)}
        return [key for key in translations.keys(context) if key not in taken]
    used = usage.keys_with_frame(context, name)
    if name not in WITH_CHOICES:
        return used
    own = [key for level in context.levels for texts in level.translations.values() for key in texts]
    choices = sorted(key for key in own if key.startswith(CHOICE))
    of_choices = [key for choice in choices for key in (LABEL + choice.split(".")[1], choice)]
    if name == CONFIRMATION.name:
        return list(dict.fromkeys([*used, *of_choices]))
    labels = [LABEL + field for field in (*_USUAL_FIELDS, *context.config.settings.required)]
    labels += [key for key in own if key.startswith(LABEL)]
    answers = ["answer.ticked", "answer.not_ticked", "answer.bare_file_name"]
    return list(dict.fromkeys([*used, *answers, *labels, *of_choices]))


def shared_keys(context: RenderContext, name: str) -> set[str]:
    """The translation keys that a mail shares with other mails or pages. Empty for the signature and the layout."""
    if not is_mail(name) or name in (LAYOUT, SIGNATURE):
        return set()
    others = {*BUILT_IN, LAYOUT, SIGNATURE, *(version.name for version in context.versions)} - {name}
    # A built-in mail's texts stay its own, even if a custom template borrows one.
    borrowed = {key for other in others for key in usage.keys(context, other) if not key.startswith(f"{name}.")}
    # The inbox and the chats show an answer's words too.
    return borrowed | {key for key in keys(context, name) if key.startswith((CHOICE, LABEL, "answer."))}


def reworded(actor: Actor, scope: Scope, names: list[str]) -> set[str]:
    """Those of the mails and pages that show a text which this scope has changed."""
    whole = scopes.whole_context(actor, scope)
    own = {key for texts in whole.levels[0].translations.values() for key in texts}
    return {name for name in names if own and own.intersection(keys(whole, name))}


def dropped_by(actor: Actor, scope: Scope, name: str, draft: Template) -> list[str]:
    """The custom translations, in any language, that the mail shows now but would no longer show with the draft."""
    whole = scopes.whole_context(actor, scope)
    redesigned, _ = editing.applied(whole, Change({name: draft}), actor.name)
    kept = {*usage.keys_with_frame(redesigned, name)}
    gone = [key for key in usage.keys_with_frame(whole, name) if key not in kept]
    catalogues = [texts for level in whole.levels for texts in level.translations.values()]
    return [texts[key] for key in gone for texts in catalogues if texts.get(key)]


def save(
    actor: Actor, scope: Scope, name: str, tag: str, texts: dict[str, str | None], seen: dict[str, str], based_on: str
) -> RenderContext:
    """Saves one language's texts of a mail, and gives the result. Raises `Outdated` if the editor's page is stale.

    `seen` has the text that the page showed for each key, and `based_on` is the page's `marks.for_words`.
    """

    def require(now: RenderContext) -> None:
        for key, text in seen.items():
            if translations.in_language(now, tag, key) not in (text, texts[key]):
                raise Outdated("editing.outdated_inherit" if texts[key] is None else "editing.outdated_text", key)
        if is_mail(name) and based_on not in ("", marks.for_words(now, name)):
            raise Outdated("editing.redesigned")

    return editing.save(actor, scope, Change(texts={tag: texts}), require).after


def preview(actor: Actor, scope: Scope, name: str, tag: str, texts: dict[str, str | None]) -> Rendered:
    if is_mail(name):
        templates.existing(actor, scope, name)
    changed = editing.save(actor, scope, Change(texts={tag: texts}), dry_run=True).after
    if not is_mail(name):
        said = VisitorTexts(changed, [tag], _THANKS)
        return Rendered(said.text(_THANKS[0]), pages.render(said, fragment=False), said.text(_THANKS[1]), tag, {}, ())
    template = lookup.candidates(changed, name)[0].template
    return trial.preview(changed, name, template, tag, clock.now(), {})
