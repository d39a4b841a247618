"""The spam analysis page: why posts are in the spam, and the networks, user agents and hours with the most posts."""

from functions.admin import filters
from functions.admin.admin_request import AdminRequest
from postfach.operations.inbox import insight
from postfach.runtime.web import Response

# The most posts to analyse, well within the gateway's time limit. The command line has no limit.
_MAX_POSTS = 5000


def spam(request: AdminRequest) -> Response:
    found = insight.forensics(request.actor, filters.scope(request), filters.window(request), _MAX_POSTS)
    kept = {name: request.query(name) for name in ("form", "since", "until")}
    return request.show("spam", kept=kept, found=found, cut=found.posts == _MAX_POSTS)
