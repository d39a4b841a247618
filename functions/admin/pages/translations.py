"""The page that lists and edits all translations of one language."""

from functions.admin import translation_form
from functions.admin.admin_request import AdminRequest
from functions.admin.routes import Routes
from postfach.operations import scopes
from postfach.operations.templates import translations
from postfach.runtime.web import Response

routes = Routes()


@routes.get("/translations")
def table(request: AdminRequest, status: int = 200, refused: str = "", error: str = "") -> Response:
    context = scopes.whole_context(request.actor, request.scope)
    tag, wanted = translation_form.chosen_language(request, context), request.query("q").casefold().strip()
    found = translations.in_force(request.actor, request.scope, tag)
    shown = set(request.field_names("text:"))
    keys = [one.key for one in found if wanted in f"{one.key} {one.text}".casefold() or one.key in shown]
    return request.page(
        "translations",
        status,
        rows=translation_form.rows(request, context, tag, keys),
        unused=translations.unused(context, keys),
        tag=tag,
        languages=list(dict.fromkeys([*translations.languages(request.actor, request.scope), tag])),
        refused=refused,
        error=error,
    )


@routes.post("/translations")
def save(request: AdminRequest) -> Response:
    context = scopes.whole_context(request.actor, request.scope)
    tag, key, text = (
        translation_form.chosen_language(request, context),
        request.field("key").strip(),
        request.field("text"),
    )
    added = {key: text.strip()} if key or text else {}
    if translation_form.differs(context.levels[0].translations.get(tag, {}).get(key), key, text.strip()):
        return table(request, 409, key, request.t("error.text_exists"))
    if refusal := translation_form.save(request, tag, added):
        return table(request, *refusal)
    hidden = translations.hidden_in(request.actor, request.scope, tag).keys() & {
        *translation_form.changes(request),
        *added,
    }
    message = "saved_unused" if translations.unused(context, [*added]) else "saved_partly" if hidden else "saved"
    return request.done("translations", message, language=tag, q=request.query("q"))
