"""The page behind the link in a notification or a spam digest. Mail filters open links, so only a POST acts."""

import re

from functions.admin.browser_request import BrowserRequest
from postfach.domain.forms import marks
from postfach.domain.mail.templates import RenderContext
from postfach.domain.tenancy.settings import SYSTEM_CONFIG
from postfach.operations.inbox import link_marks
from postfach.rendering import pages
from postfach.rendering.translations.visitor_texts import VisitorTexts
from postfach.runtime import web
from postfach.runtime.web import Response
from postfach.services.mark_links import MarkLinks
from postfach.store.tenancy import render_contexts

_PATH = re.compile(r"/f/[^/]+/mark/(?P<token>[^/]+)")
_HEADERS = {
    "Content-Security-Policy": f"{pages.POLICY}; form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
}


def answer(request: BrowserRequest, links: MarkLinks) -> Response:
    path = _PATH.fullmatch(request.http.path)
    event_id, is_post = (path and links.read(path["token"])) or "", request.http.method == "POST"
    if is_post and link_marks.mark(event_id, request.field("state"), request.field("seen")):
        return web.redirect(request.http.path)
    entry = link_marks.find(event_id)
    context = entry and render_contexts.load(entry.event.scope)
    if not (entry and context):
        texts = VisitorTexts(RenderContext(SYSTEM_CONFIG), [request.language], ())
        return _page(404, pages.mark(texts, "gone"))
    settings, submission = context.config.settings, entry.submission
    texts = VisitorTexts(context, [settings.notify_locale or settings.locale], ["mark.title_open"])
    html = pages.mark(texts, marks.standing(submission), marks.offered(submission), submission.turns, is_post)
    return _page(409 if is_post else 200, html)


def _page(status: int, html: str) -> Response:
    return Response(status, "text/html; charset=utf-8", html, _HEADERS)
