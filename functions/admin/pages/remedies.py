"""The overview's buttons, each of which deals with one thing that needs attention."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import TypeVar

from functions.admin.admin_request import AdminRequest
from postfach.domain.errors import Conflict, Refusal
from postfach.domain.jobs.holds import Stream
from postfach.domain.tenancy.scope import Scope
from postfach.operations.inbox import refused_posts, triage
from postfach.operations.mail import lost_notifications, pauses
from postfach.runtime.web import Response
from postfach.services import counting

T = TypeVar("T")


def resume(request: AdminRequest) -> Response:
    stream = request.choice("stream", Stream)
    ended = pauses.resume(request.actor, Scope.parse(request.field("site")), stream)
    return request.done("overview", f"resumed_{stream}" if ended else "nothing_changed")


def deliver_refused(request: AdminRequest) -> Response:
    count = 0
    for event, submission in _while_there_is_time(request, refused_posts.now_allowed(request.actor, request.scope)):
        with contextlib.suppress(Refusal):
            triage.release(request.actor, event.id, submission.standing)
            count += 1
    return request.done("overview", "all_release" if count else "nothing_changed", count=count)


def notify_anew(request: AdminRequest) -> Response:
    count = 0
    with counting.together():
        for missed in _while_there_is_time(request, lost_notifications.within(request.actor, request.scope)):
            with contextlib.suppress(Conflict):
                lost_notifications.send(request.actor, missed)
                count += 1
    return request.done("overview", "notified_anew" if count else "nothing_changed", count=count)


def _while_there_is_time(request: AdminRequest, enquiries: Iterable[T]) -> Iterator[T]:
    """Yields enquiries until the request runs out of time, but at least one. The overview then offers the rest."""
    for enquiry in enquiries:
        yield enquiry
        if not request.has_time():
            return
