"""The translated texts that a mail or the thank-you page uses, for people who edit no HTML."""

from postfach import clock
from postfach.domain import language
from postfach.domain.mail.mail_types import NOTIFICATION
from postfach.domain.mail.templates import RenderContext
from postfach.domain.tenancy.actor import Actor
from postfach.domain.tenancy.scope import Scope
from postfach.operations import scopes
from postfach.operations.templates import editing, templates
from postfach.operations.templates.editing import Change
from postfach.rendering import lookup, pages
from postfach.rendering.renderer import Rendered
from postfach.rendering.translations import text_checks
from postfach.rendering.translations.translator import LABEL, built_in
from postfach.rendering.translations.visitor_texts import VisitorTexts
from postfach.rendering.validation import trial, usage

# Stands for the thank-you page where a template's name is expected. No template can have this name.
PAGE = "_page"
_THANKS = ["page.thanks_title", "page.thanks_text", "page.back_to_site"]
_USUAL_FIELDS = ("name", "email", "phone", "message")


def context(actor: Actor, scope: Scope, name: str) -> RenderContext:
    if name != PAGE:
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
    used = usage.keys_with_frame(context, name)
    if name != NOTIFICATION.name:
        return used
    own = [key for level in context.levels for texts in level.translations.values() for key in texts]
    labels = [LABEL + field for field in (*_USUAL_FIELDS, *context.config.settings.required)]
    return list(
        dict.fromkeys(
            [
                *used,
                "answer.ticked",
                "answer.not_ticked",
                "answer.bare_file_name",
                *labels,
                *(key for key in own if key.startswith(LABEL)),
            ]
        )
    )


def preview(actor: Actor, scope: Scope, name: str, tag: str, texts: dict[str, str | None]) -> Rendered:
    for key, text in texts.items():
        if text is not None:
            text_checks.check(key, text)
    changed, _ = editing.applied(context(actor, scope, name), Change(texts={tag: texts}), actor.name)
    if name == PAGE:
        said = VisitorTexts(changed, [tag], _THANKS)
        return Rendered(said.text(_THANKS[0]), pages.render(said, fragment=False), said.text(_THANKS[1]), tag, {}, ())
    return trial.preview(changed, name, lookup.candidates(changed, name)[0].template, tag, clock.now(), {})
