"""The preview frame beside an editor. Sending a test mail answers in the frame too, so a reload sends no second one."""

from functions.admin import translation_form
from functions.admin.admin_request import AdminRequest
from functions.admin.browser_request import FRAMED_POLICY
from postfach.domain.errors import Refusal
from postfach.domain.mail.templates import Template
from postfach.operations.templates import templates
from postfach.rendering.problems import TemplateProblem
from postfach.rendering.renderer import Rendered
from postfach.runtime.web import Response


def show(request: AdminRequest, rendered: Rendered) -> Response:
    if tested := bool(request.field("test")):
        templates.send_test(request.actor, request.scope, rendered)
    as_text = request.field("part") == "text"
    return request.page("preview", 200, FRAMED_POLICY, rendered=rendered, as_text=as_text, tested=tested)


def refuse(request: AdminRequest, refusal: Refusal, draft: Template) -> Response:
    return request.page("preview", 200, FRAMED_POLICY, problem=explain(request, refusal, draft))


def explain(request: AdminRequest, refusal: Refusal, draft: Template) -> dict[str, str]:
    """A refusal's cause and its place: a text's box, or a template's part and the draft's line there."""
    place, source = [], ""
    if isinstance(refusal, TemplateProblem) and refusal.part:
        place.append(request.t(f"editor.{refusal.part}"))
        if refusal.line:
            place.append(request.t("editor.line", line=refusal.line))
            source = "".join(getattr(draft, refusal.part).split("\n")[refusal.line - 1 : refusal.line])[:300]
    elif refusal.field:
        place.append(translation_form.label(request, refusal.field))
    return {"place": ", ".join(place), "cause": request.explain(refusal), "source": source}
