"""Puts into words what keeps a change from the next mail, and who can remove it."""

from typing import NamedTuple

from functions.admin import settings_form
from functions.admin.admin_request import AdminRequest
from postfach.domain.tenancy import config, edits
from postfach.domain.tenancy.scope import Scope
from postfach.operations.guards import scopes
from postfach.operations.templates.obstacles import Cause, Obstacle

_OF_LANGUAGES = (Cause.STAFF_LANGUAGE, Cause.REGIONAL_WORDS, Cause.NOT_IN_LANGUAGE, Cause.PARTLY_IN_LANGUAGE)
_MAX_NAMED = 10


class Note(NamedTuple):
    text: str
    # The setting's page, if the person may change it.
    url: str = ""


def note(request: AdminRequest, obstacle: Obstacle) -> Note:
    cause, about = obstacle
    names = ", ".join(_name(request, cause, one) for one in about[:_MAX_NAMED])
    if len(about) > _MAX_NAMED:
        names += " …"
    text = request.t(f"obstacle.{cause}", names=names)
    if cause not in config.KINDS:
        return Note(text)
    form = Scope(about[0])
    if edits.may_change(request.actor, scopes.declarations(form), cause):
        return Note(text, settings_form.url(request, form, cause))
    who = "admin" if edits.is_clients(scopes.declarations(form), cause) else "agency"
    return Note(f"{text} {request.t(f'obstacle.ask_{who}')}")


def _name(request: AdminRequest, cause: Cause, one: str) -> str:
    if cause in _OF_LANGUAGES:
        return request.language_name(one)
    if cause is Cause.WHOLE_DOCUMENTS:
        return request.t(f"template.{one}") if request.has_text(f"template.{one}") else one
    return request.inner_label(Scope(one)) or request.name(one)
