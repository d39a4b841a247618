"""Answers a script in JSON, htmx with a fragment, and a browser with a redirect or a page."""

import re
from collections.abc import Sequence
from urllib.parse import urlencode

from msgspec import to_builtins

from functions.contact_api import body, checks
from functions.contact_api.caller import Caller, caller_of
from functions.contact_api.forms import Form
from functions.contact_api.next_page import NextPage
from functions.contact_api.post import Post
from postfach.domain import language
from postfach.domain.forms.symptoms import WRONG_KEY
from postfach.domain.mail.templates import RenderContext
from postfach.domain.tenancy.scope import SYSTEM
from postfach.domain.tenancy.settings import SYSTEM_CONFIG, ScopeConfig
from postfach.foundation import telemetry
from postfach.rendering.translations.prose import Prose
from postfach.rendering.translations.visitor_texts import VisitorTexts
from postfach.runtime import web
from postfach.runtime.web import HttpError, Request, Response
from postfach.services.allowance import OverLimit
from postfach.store.tenancy import render_contexts

_USUAL_HEADERS = "Accept, Content-Type, Formspree-Client, Formspree-Session-Data"
_HEADER_NAMES = re.compile(r"[\w\-, ]{1,1000}", re.ASCII)


class Responder:
    """Builds the response to one request, using `form` and `post` if they have been set by then."""

    def __init__(self, request: Request, own_url: str) -> None:
        self._request, self._own_url, self._caller = request, own_url, caller_of(request)
        self.origin: str | None = request.headers.get("origin")
        self.form: Form | None = None
        self.post = Post(())

    @property
    def config(self) -> ScopeConfig:
        return self.form.config if self.form else SYSTEM_CONFIG

    @property
    def languages(self) -> tuple[str, ...]:
        query = self._request.query
        posted = self.post.value("_language") if self.post.fields else body.language(self._request)
        chosen = posted or query.get("_language") or query.get("language", "")
        return language.preferences(chosen) or language.preferences(self._request.headers.get("accept-language", ""))

    def accepted(self, submission: str) -> Response:
        next_page = NextPage(self._request, self.post, self.config.settings)
        target = next_page.redirect(self._thanks_url())
        match self._caller:
            case Caller.SCRIPT:
                texts = self.texts(["page.thanks_text"])
                # A script shows no heading, so the title is sent in place of an empty thank-you text.
                thanks = texts.prose("page.thanks_text" if texts.text("page.thanks_text") else "page.thanks_title")
                return self.json({"ok": True, "success": True, "id": submission, "next": target, **_said(thanks)})
            case Caller.HTMX:
                return self.thanks()
        if link := next_page.link():
            return self.thanks(link)
        return web.redirect(target, self._cors())

    def refused(self, error: HttpError) -> Response:
        day_limit = isinstance(error, OverLimit) and error.alert is not None
        codes = (error.wording if isinstance(error, OverLimit) else problem.code for problem in error.problems)
        # A wrong key is the server's fault, and a visitor need only know that the post was not stored.
        keys = ["error.unavailable" if code == WRONG_KEY else f"error.{code.lower()}" for code in codes]
        texts = self.texts(["page.error_title", *keys], overridden=error.status < 500)
        megabytes = str(self.post.max_megabytes(self.config.settings))
        messages = [
            texts.prose(key, field=texts.label(problem.field or ""), megabytes=megabytes)
            for key, problem in zip(keys, error.problems, strict=True)
        ]
        headers = error.headers | self._cors()
        if self._caller is not Caller.SCRIPT:
            return self._page(error.status, headers, texts, messages)
        told = [to_builtins(problem) | _said(one) for problem, one in zip(error.problems, messages, strict=True)]
        answer = {
            "success": False,
            "message": " ".join(one.plain for one in messages),
            "errors": told,
            "error": error.sentence,
        }
        # Solving a captcha also helps at a daily limit, as posts with a solved captcha have their own allowance.
        captcha_helps = day_limit or error.problems[0].code == "CAPTCHA"
        return web.json_response(error.status, answer | ({"captcha": True} if captcha_helps else {}), headers)

    def thanks(self, link: str = "") -> Response:
        return self._page(200, self._cors(), self.texts(["page.thanks_title", "page.thanks_text"]), link=link)

    def file_gone(self) -> Response:
        return Response(404, "text/plain; charset=utf-8", self.texts(["page.file_gone"]).text("page.file_gone"))

    def texts(self, keys: Sequence[str], overridden: bool = True) -> VisitorTexts:
        return VisitorTexts(self._context() if overridden else RenderContext(self.config), self.languages, keys)

    def json(self, value: object) -> Response:
        return web.json_response(200, value, self._cors())

    def preflight(self) -> Response:
        """Allows the preflight of any origin, so that a wrong origin's post arrives.

        That post is refused but stored, which reveals a wrong `origins` setting.
        """
        asked = self._request.headers.get("access-control-request-headers", "")
        allowed = {
            "Access-Control-Allow-Methods": "POST, GET",
            "Access-Control-Allow-Headers": asked if _HEADER_NAMES.fullmatch(asked) else _USUAL_HEADERS,
            "Access-Control-Max-Age": "7200",
        }
        return Response(204, None, "", self._cors() | allowed)

    def _cors(self) -> dict[str, str]:
        if not self.origin or not checks.allows(self.config.settings, self.origin, self._own_url):
            return {"Vary": "Origin"}
        return {
            "Vary": "Origin",
            "Access-Control-Allow-Origin": self.origin,
            "Access-Control-Expose-Headers": "Retry-After",
        }

    def _thanks_url(self) -> str:
        query = f"?{urlencode({'language': ','.join(self.languages)})}" if self.post.value("_language") else ""
        return f"{self._own_url}/f/{self.config.scope.form}/thanks{query}"

    def _context(self) -> RenderContext:
        try:
            if self.form:
                return self.form.render_context
            return render_contexts.load(SYSTEM) or RenderContext(SYSTEM_CONFIG)
        except Exception as error:
            # The built-in texts are used, as the visitor needs the page more than the site's own wording.
            telemetry.report(error)
            return RenderContext(self.config)

    def _page(
        self, status: int, headers: dict[str, str], texts: VisitorTexts, problems: Sequence[Prose] = (), link: str = ""
    ) -> Response:
        from postfach.rendering import pages

        html = pages.render(texts, self._caller is Caller.HTMX, problems, link)
        return Response(status, "text/html; charset=utf-8", html, {"Content-Security-Policy": pages.POLICY, **headers})


def _said(prose: Prose) -> dict[str, object]:
    """The JSON fields for a text to the visitor: a plain `message`, and `paragraphs` if form.js must build markup."""
    return {"message": prose.plain} | ({} if prose.is_simple else {"paragraphs": prose.paragraphs})
