"""The editor for words: those of a mail or the thank-you page, and the texts that belong to neither."""

from functools import partial

from functions.admin import previews, translation_form, translation_rows
from functions.admin.admin_request import AdminRequest
from functions.admin.pages.templates import notices
from postfach.domain import language
from postfach.domain.errors import Invalid
from postfach.domain.mail.templates import RenderContext, Template
from postfach.operations.templates import mail_texts, marks, obstacles, translations
from postfach.rendering.validation import usage
from postfach.runtime.web import Response


def page(request: AdminRequest, name: str, gone_back: str = "") -> Response:
    """Shows a mail's or page's text editor. `gone_back` is the key of a text just reset to the inherited one."""
    context = mail_texts.context(request.actor, request.scope, name)
    tag, keys = translation_form.chosen_language(request, context), mail_texts.keys(context, name)
    languages = list(dict.fromkeys([*translations.languages(request.actor, request.scope), tag]))
    typed = {key: text for key, text in translation_form.typed(request).items() if key != gone_back}
    own = [key for key in keys if key in context.levels[0].translations.get(tag, {})]
    return request.show(
        "text_editor",
        name=name,
        tag=tag,
        field_label=partial(translation_form.label, request),
        languages=languages,
        rows=translation_rows.rows(request, context, tag, languages, keys, typed),
        shared=mail_texts.shared_keys(context, name),
        based_on=marks.for_words(context, name),
        has_choices=name in mail_texts.WITH_CHOICES,
        is_all_html=mail_texts.is_mail(name) and not usage.keys(context, name),
        **notices(request, name, obstacles.of_words(request.actor, context, name, tag, own)),
        **({"success": request.t("texts.gone_back")} if gone_back else {}),
    )


def save(request: AdminRequest, name: str) -> Response:
    actor, scope = request.actor, request.scope
    context = mail_texts.context(actor, scope, name)
    tag = translation_form.chosen_language(request, context)
    if key := request.field("inherit"):
        # Only this text changes. Whatever else is typed stays in its box.
        texts: dict[str, str | None] = {key: None}
        after = mail_texts.save(actor, scope, name, tag, texts, translation_form.seen(request, texts), "")
        if translation_form.typed(request).keys() - {key} or request.field("text"):
            return page(request, name, gone_back=key)
    else:
        texts = translation_form.changes(request)
        seen = translation_form.seen(request, texts)
        texts |= translation_form.added(request, context.levels[0].translations.get(tag, {}))
        after = mail_texts.save(actor, scope, name, tag, texts, seen, request.field("based_on"))
    return request.done(f"templates/{name}", _outcome(request, after, name, tag, texts), language=tag)


def _outcome(request: AdminRequest, context: RenderContext, name: str, tag: str, texts: dict[str, str | None]) -> str:
    if not texts:
        return "unchanged"
    written = [key for key, text in texts.items() if text]
    is_dropped = mail_texts.is_mail(name) and set(written) - set(mail_texts.keys(context, name))
    if is_dropped or translations.unused(context, written):
        return "saved_unused"
    in_the_way = obstacles.of_mail(request.actor, context, name)
    return "saved_partly" if in_the_way or obstacles.of_words(request.actor, context, name, tag, texts) else "saved"


def preview(request: AdminRequest, name: str) -> Response:
    tag = language.parse(request.query("language") or language.ENGLISH)
    try:
        return previews.show(
            request, mail_texts.preview(request.actor, request.scope, name, tag, translation_form.changes(request))
        )
    except Invalid as refusal:
        return previews.refuse(request, refusal, Template())
