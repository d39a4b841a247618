"""Who posts the most, and when."""

from functions.admin import filters
from functions.admin.admin_request import AdminRequest
from functions.admin.routes import Routes
from postfach.operations import insight
from postfach.runtime.web import Response

routes = Routes()

# As many as can be read well within the gateway's time limit. The command line has none.
_MAX_POSTS = 5000


@routes.get("/spam")
def spam(request: AdminRequest) -> Response:
    found = insight.forensics(request.actor, request.scope, filters.window(request), _MAX_POSTS)
    return request.page("spam", found=found, cut=found.posts == _MAX_POSTS)
