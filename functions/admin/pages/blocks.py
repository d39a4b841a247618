"""The page that lists, adds and removes blocks, and shows how many posts each has caught."""

from functions.admin.admin_request import AdminRequest
from postfach.domain.errors import NotFound
from postfach.domain.forms.blocks import BlockKind
from postfach.domain.tenancy.scope import SYSTEM
from postfach.operations.inbox import blocks
from postfach.runtime.web import Response


def page(request: AdminRequest) -> Response:
    found = blocks.holding_in(request.actor, request.scope)
    of_agency = 0 if request.scope == SYSTEM else blocks.count_of_system()
    return request.show("blocks", blocks=found, of_agency=of_agency, kinds=BlockKind)


def add(request: AdminRequest) -> Response:
    kind = next((kind for kind in BlockKind if kind == request.field("kind")), BlockKind.WORD)
    blocks.add(request.actor, request.scope, kind, request.field("value"))
    return request.done("blocks", "block_added")


def remove(request: AdminRequest) -> Response:
    try:
        blocks.remove(request.actor, request.field("id"))
    except NotFound:
        return request.done("blocks", "nothing_changed")
    return request.done("blocks", "block_removed")
