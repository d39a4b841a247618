"""Who posts the most, and when."""

from functions.admin import filters
from functions.admin.visit import Routes, Visit
from postfach.operations import insight
from postfach.runtime.web import Answer

routes = Routes()

# As many as can be read well within the gateway's time limit. The command line has none.
_MAX_POSTS = 5000


@routes.get("/spam")
def spam(visit: Visit) -> Answer:
    found = insight.forensics(visit.actor, visit.scope, filters.window(visit), _MAX_POSTS)
    return visit.page("spam", found=found, cut=found.posts == _MAX_POSTS)
