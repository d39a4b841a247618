"""Tells who sent a request, and so which answer they can use."""

from enum import Enum, auto

from functions.contact_api import body
from postfach.runtime.web import Request


class Caller(Enum):
    # Gets a redirect or a page.
    BROWSER = auto()
    # Gets a fragment of HTML.
    HTMX = auto()
    # Gets JSON. A script would follow a redirect to another origin, and then report the stored post as failed.
    SCRIPT = auto()


def caller_of(request: Request) -> Caller:
    headers, accepted = request.headers, request.headers.get("accept", "").lower()
    if "hx-request" in headers:
        return Caller.HTMX
    is_script = headers.get("sec-fetch-mode") == "cors" or "x-requested-with" in headers
    # Android's web view names its app in X-Requested-With, also when a person sends a form.
    if is_script and headers.get("sec-fetch-mode") != "navigate":
        return Caller.SCRIPT
    speaks_json = "json" in accepted or body.is_json(request)
    return Caller.BROWSER if "text/html" in accepted and not speaks_json else Caller.SCRIPT
