"""The page that a person starts on, and switching to another client or site."""

from functions.admin import routes
from functions.admin.admin_request import AdminRequest
from postfach.runtime import web
from postfach.runtime.web import Response


def start(request: AdminRequest) -> Response:
    return routes.load(routes.of_section(request.menu.start).page)(request)


def switch(request: AdminRequest) -> Response:
    """Opens the same section in another scope, or the start page if the person has no such section there."""
    section, menu = request.query("section"), request.menu
    path = section if section in menu.daily + menu.set_up else ""
    return web.redirect(request.url(path, scope=request.query("scope")))
