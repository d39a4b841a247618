"""The page that lists, adds and removes blocks, and shows how many posts each has caught."""

from collections import Counter

from functions.admin import typed_text
from functions.admin.admin_request import AdminRequest
from postfach.domain.errors import Invalid, NotFound
from postfach.domain.forms.blocks import BlockKind, catches_a_provider, spelling
from postfach.domain.tenancy.scope import SYSTEM
from postfach.operations.inbox import blocks, spam_memory
from postfach.runtime.web import Response

_MAX_AT_ONCE = 30


def page(request: AdminRequest) -> Response:
    found = blocks.holding_in(request.actor, request.scope)
    of_agency = 0 if request.scope == SYSTEM else blocks.count_of_system()
    is_warned = any(refusal.key in ("block.provider", "block.several") for refusal in request.refusals)
    known = [] if request.scope == SYSTEM else spam_memory.within(request.actor, request.scope)
    shown = {"blocks": found, "of_agency": of_agency, "known": Counter(one.is_address for one in known)}
    return request.show("blocks", **shown, kinds=BlockKind, is_warned=is_warned)


def add(request: AdminRequest) -> Response:
    kind = next((kind for kind in BlockKind if kind == request.field("kind")), BlockKind.WORD)
    typed = typed_text.phrases(request.field("value")) or [""]
    if len(typed) > _MAX_AT_ONCE:
        raise Invalid("block.at_once", most=_MAX_AT_ONCE)
    values = [spelling(kind, one) for one in typed]
    if request.field("despite") != request.field("value"):
        _warn(values)
    for value in values:
        blocks.add(request.actor, request.scope, kind, value)
    return request.done("blocks", "block_added", count=len(values))


def _warn(values: list[str]) -> None:
    """Raises a warning for block values that may catch many real enquiries. The page then offers to block anyway."""
    if provider := next(filter(catches_a_provider, values), None):
        raise Invalid("block.provider", value=provider)
    if len(values) > 1 and any(" " in value for value in values):
        raise Invalid("block.several", values=" · ".join(values))


def remove(request: AdminRequest) -> Response:
    try:
        blocks.remove(request.actor, request.field("id"))
    except NotFound:
        return request.done("blocks", "nothing_changed")
    return request.done("blocks", "block_removed")
