"""A mail's history: who changed its words and its HTML, and going back."""

from functions.admin import translation_form
from functions.admin.admin_request import AdminRequest
from functions.admin.pages.templates import diff, saved
from postfach.domain.mail.templates import Template
from postfach.operations.templates import history
from postfach.operations.templates.history import Step
from postfach.runtime.web import Response

# Older steps show no difference in the HTML, which is slow to compute.
_COMPARED_STEPS = 20


def page(request: AdminRequest, name: str) -> Response:
    found = history.of(request.actor, request.scope, name)
    return request.show(
        "history",
        name=name,
        history=found,
        html_changes=_html_changes(found.steps),
        beginning=history.BEGINNING,
        label=lambda key: translation_form.label(request, key),
        shown=lambda text: translation_form.shown(request, text),
    )


def restore(request: AdminRequest, name: str) -> Response:
    is_changed = history.restore(request.actor, request.scope, name, request.field("step"), request.field("based_on"))
    return request.done(f"templates/{name}", saved(request, name, "restored") if is_changed else "unchanged")


def _html_changes(steps: list[Step]) -> dict[str, dict[str, list[str]]]:
    """By step, how its template differs from the one saved before it."""
    saved = [step.version for step in steps if step.version and not step.version.is_reset]
    earlier = [*(version.template for version in saved[1:]), Template()]
    return {one.id: diff(old, one.template) for one, old in zip(saved[:_COMPARED_STEPS], earlier, strict=False)}
