"""The overview's buttons, each of which deals with one thing that needs attention."""

import contextlib
from itertools import islice

from functions.admin.admin_request import AdminRequest
from postfach.domain.errors import Conflict, Refusal
from postfach.domain.jobs.holds import Stream
from postfach.domain.tenancy.scope import Scope
from postfach.operations.inbox import refused_posts, triage
from postfach.operations.mail import lost_notifications, pauses
from postfach.runtime.web import Response
from postfach.services import counting

# The most enquiries that one click deals with. The overview then offers the rest.
_MAX_AT_ONCE = 100


def resume(request: AdminRequest) -> Response:
    stream = request.choice("stream", Stream)
    ended = pauses.resume(request.actor, Scope.parse(request.field("site")), stream)
    return request.done("overview", f"resumed_{stream}" if ended else "nothing_changed")


def deliver_refused(request: AdminRequest) -> Response:
    count = 0
    for event, submission in islice(refused_posts.now_allowed(request.actor, request.scope), _MAX_AT_ONCE):
        with contextlib.suppress(Refusal):
            triage.release(request.actor, event.id, submission.standing)
            count += 1
    return request.done("overview", "all_release" if count else "nothing_changed", count=count)


def notify_anew(request: AdminRequest) -> Response:
    count = 0
    with counting.together():
        for missed in lost_notifications.within(request.actor, request.scope)[:_MAX_AT_ONCE]:
            with contextlib.suppress(Conflict):
                lost_notifications.send(request.actor, missed)
                count += 1
    return request.done("overview", "notified_anew" if count else "nothing_changed", count=count)
