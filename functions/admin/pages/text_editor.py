"""The editor for a mail's translated texts, beside its preview."""

from functions.admin import previews, translation_form
from functions.admin.admin_request import AdminRequest
from functions.admin.pages.templates import notices
from functions.admin.routes import Routes
from postfach.domain import language
from postfach.domain.mail.templates import Template
from postfach.operations.templates import mail_texts, templates, translations
from postfach.rendering.problems import TemplateProblem
from postfach.rendering.translations.text_checks import BadText
from postfach.rendering.validation import usage
from postfach.runtime.web import Response

routes = Routes()


@routes.get("/templates/<name>")
def page(request: AdminRequest, name: str, status: int = 200, refused: str = "", error: str = "") -> Response:
    context = mail_texts.context(request.actor, request.scope, name)
    tag, is_mail = translation_form.chosen_language(request, context), name != mail_texts.PAGE
    return request.page(
        "text_editor",
        status,
        name=name,
        tag=tag,
        languages=list(dict.fromkeys([*translations.languages(request.actor, request.scope), tag])),
        rows=translation_form.rows(request, context, tag, mail_texts.keys(context, name)),
        is_all_html=is_mail and not usage.keys(context, name),
        refused=refused,
        error=error,
        **(notices(request, name) if is_mail else {"current": None, "fallback": None, "hidden_in": []}),
    )


@routes.post("/templates/<name>/words")
def save(request: AdminRequest, name: str) -> Response:
    tag = translation_form.chosen_language(request, mail_texts.context(request.actor, request.scope, name))
    if refusal := translation_form.save(request, tag):
        return page(request, name, *refusal)
    hidden = translations.hidden_in(request.actor, request.scope, tag).keys() & translation_form.changes(request).keys()
    is_partly = hidden or (name != mail_texts.PAGE and templates.hidden_in(request.actor, request.scope, name))
    return request.done(f"templates/{name}", "saved_partly" if is_partly else "saved", language=tag)


@routes.post("/templates/<name>/words/preview")
def preview(request: AdminRequest, name: str) -> Response:
    tag = language.parse(request.query("language") or language.ENGLISH)
    try:
        return previews.show(
            request, mail_texts.preview(request.actor, request.scope, name, tag, translation_form.changes(request))
        )
    except BadText as error:
        return previews.refuse(request, {"place": "", "cause": translation_form.explain(request, error), "source": ""})
    except TemplateProblem as problem:
        return previews.refuse(request, previews.explain(request, problem, Template()))
