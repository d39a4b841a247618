"""The editor for words: those of a mail or the thank-you page, and the texts that belong to neither."""

from functools import partial

from functions.admin import previews, translation_form, translation_rows
from functions.admin.admin_request import AdminRequest
from functions.admin.pages.templates import notices
from postfach.domain import language
from postfach.domain.errors import Invalid
from postfach.domain.mail.templates import Template
from postfach.operations.templates import mail_texts, marks, templates, translations
from postfach.rendering.validation import usage
from postfach.runtime.web import Response


def page(request: AdminRequest, name: str) -> Response:
    context = mail_texts.context(request.actor, request.scope, name)
    tag, is_mail = translation_form.chosen_language(request, context), mail_texts.is_mail(name)
    languages = list(dict.fromkeys([*translations.languages(request.actor, request.scope), tag]))
    return request.show(
        "text_editor",
        name=name,
        tag=tag,
        field_label=partial(translation_form.label, request),
        languages=languages,
        rows=translation_rows.rows(request, context, tag, languages, mail_texts.keys(context, name)),
        based_on=marks.for_words(context, name),
        is_all_html=is_mail and not usage.keys(context, name),
        **(notices(request, name) if is_mail else {"current": None, "fallback": None, "hidden_in": []}),
    )


def save(request: AdminRequest, name: str) -> Response:
    actor, scope = request.actor, request.scope
    context = mail_texts.context(actor, scope, name)
    tag = translation_form.chosen_language(request, context)
    seen, texts = translation_form.seen(request), translation_form.changes(request)
    texts |= translation_form.added(request, context.levels[0].translations.get(tag, {}))
    mail_texts.save(actor, scope, name, tag, texts, seen, request.field("based_on"))
    written = [key for key, text in texts.items() if text]
    if translations.unused(context, written) or (
        mail_texts.is_mail(name) and set(written) - set(mail_texts.keys(context, name))
    ):
        return request.done(f"templates/{name}", "saved_unused", language=tag)
    hidden = translations.hidden_in(actor, scope, tag).keys() & texts.keys()
    is_partly = hidden or (mail_texts.is_mail(name) and templates.hidden_in(actor, scope, name))
    return request.done(f"templates/{name}", "saved_partly" if is_partly else "saved", language=tag)


def preview(request: AdminRequest, name: str) -> Response:
    tag = language.parse(request.query("language") or language.ENGLISH)
    try:
        return previews.show(
            request, mail_texts.preview(request.actor, request.scope, name, tag, translation_form.changes(request))
        )
    except Invalid as refusal:
        return previews.refuse(request, refusal, Template())
