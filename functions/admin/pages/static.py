"""The route for the style sheet and the scripts."""

from functions.admin import assets
from functions.admin.browser_request import BrowserRequest
from postfach.runtime.web import Response


def static(request: BrowserRequest, name: str) -> Response:
    return assets.serve(name) or request.notice(404, "not_found")
