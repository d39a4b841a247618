"""A request from a browser, and the pages that answer it."""

import hmac
import re
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from babel import Locale, dates
from python_multipart.multipart import parse_options_header

from functions.admin import assets, cookies, sessions, texts, view_loader
from functions.admin.view_loader import as_shown
from postfach.domain import language
from postfach.domain.errors import Refusal
from postfach.domain.mail import mail_jobs
from postfach.domain.mail.mail import MailJob
from postfach.foundation import clock
from postfach.foundation.topology import LOCAL_STAGE, Environment
from postfach.runtime import multipart, web
from postfach.runtime.web import Request, Response
from postfach.transport.bucket import Bucket
from postfach.transport.ses_account import SesAccount
from postfach.transport.user_pool import UserPool

_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src data:; connect-src 'self'; frame-src 'self'; "
    "form-action 'self' {login}; base-uri 'none'; frame-ancestors 'none'"
)
# The CSP for showing a mail. It must allow inline styles, so the page has no origin, runs nothing and loads nothing.
FRAMED_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'self'"
)


class Transports(NamedTuple):
    bucket: Bucket
    user_pool: UserPool
    # None if the stage sends through SMTP.
    ses: SesAccount | None


class BrowserRequest:
    def __init__(self, http: Request, environment: Environment, transports: Transports) -> None:
        self.http, self.environment, self.transports, self.bucket = http, environment, transports, transports.bucket
        self.session = cookies.read(http, cookies.SESSION)
        wanted = [
            cookies.read(http, cookies.LANGUAGE),
            *language.preferences(http.headers.get("accept-language", "")),
        ]
        self.language = next((tag for tag in language.with_parents(wanted) if tag in texts.LANGUAGES), "en")

    @property
    def here(self) -> str:
        return f"{self.http.path}?{self.http.query_string}".rstrip("?")

    @property
    def page_url(self) -> str:
        """The URL of the page that the user is on. A POST names it in a field, as its own URL cannot be reopened."""
        if self.http.method != "GET":
            return self.field("page") or "/admin"
        return re.sub(r"[?&]done=\w*$", "", self.here)

    @property
    def is_framed(self) -> bool:
        return self.http.headers.get("sec-fetch-dest") == "iframe"

    @property
    def csrf(self) -> str:
        return sessions.csrf_token(self.session)

    @property
    def is_local(self) -> bool:
        return self.environment.stage == LOCAL_STAGE

    def query(self, name: str) -> str:
        return self.http.query.get(name, "")

    def field(self, name: str) -> str:
        return "".join(self.fields(name)[-1:])

    def fields(self, name: str) -> list[str]:
        return [value.replace("\r\n", "\n") for value in self._form.get(name, [])]

    def number(self, name: str) -> int | None:
        return int(self.field(name)) if re.fullmatch("[0-9]{1,9}", self.field(name)) else None

    def field_names(self, prefix: str) -> list[str]:
        return [name.removeprefix(prefix) for name in self._form if name.startswith(prefix)]

    def files(self) -> list[tuple[str, bytes]]:
        """Each chosen file's name and content. A browser writes a quotation mark in a name as %22."""
        chosen = ((part.filename, part.content) for part in self._parts or () if part.filename)
        return [(name.decode(errors="replace").replace("%22", '"'), content) for name, content in chosen]

    def is_own_post(self) -> bool:
        return bool(self.session) and hmac.compare_digest(self.field("csrf").encode(), self.csrf.encode())

    def t(self, key: str, /, **values: object) -> str:
        return texts.of(self.language)[key].format_map({name: as_shown(one) for name, one in values.items()})

    def explain(self, refusal: Refusal) -> str:
        return self.t(f"refusal.{refusal.key}", **refusal.values)

    def has_text(self, key: str) -> bool:
        return key in texts.of(self.language)

    def is_content_gone(self, job: MailJob) -> bool:
        return mail_jobs.is_content_gone(job, clock.now())

    def full_day(self, day: date) -> str:
        return dates.format_date(day, self.t("format.date"), self.language)

    def day(self, day: date) -> str:
        return dates.format_date(day, self.t("format.day"), self.language)

    def month(self, month: str) -> str:
        return dates.format_date(date.fromisoformat(f"{month}-01"), "LLLL y", self.language)

    def all_languages(self) -> list[str]:
        """The two-letter language codes, sorted by their names in the admin's language."""
        return sorted(
            (tag for tag in map(str, Locale(self.language).languages) if len(tag) == 2), key=self.language_name
        )

    def language_options(self, *first: str) -> list[tuple[str, str]]:
        """Each language's code and name. The given ones and those of the built-in texts come first."""
        tags = dict.fromkeys(filter(None, [*first, "en", "de", *self.all_languages()]))
        return [(tag, self.language_name(tag)) for tag in tags]

    def language_name(self, tag: str) -> str:
        name = Locale(self.language).languages.get(tag.partition("-")[0], tag)
        return f"{name} ({tag})" if "-" in tag else str(name)

    def rendered(self, view: str, **shown: Any) -> str:
        return view_loader.load(view).render(shown, request=self, t=self.t, asset=assets.url)

    def page(self, view: str, status: int = 200, policy: str = _POLICY, /, **shown: Any) -> Response:
        headers = {
            "Content-Security-Policy": policy.format(login=self.environment.login_url),
            "Referrer-Policy": "same-origin",
            "Strict-Transport-Security": "max-age=31536000",
        }
        return Response(status, "text/html; charset=utf-8", self.rendered(view, **shown), headers)

    def notice(self, status: int, key: str, detail: str = "", link: str | None = None) -> Response:
        # The admin may frame this page, as a notice can appear in place of a preview.
        return self.page(
            "notice", status, _POLICY.replace("ancestors 'none'", "ancestors 'self'"), key=key, detail=detail, link=link
        )

    @cached_property
    def _parts(self) -> list[multipart.Part] | None:
        """The parts of a form with files, or None for any other form."""
        kind, parameters = parse_options_header(self.http.headers.get("content-type"))
        if kind != b"multipart/form-data":
            return None
        try:
            return multipart.parts(
                self.http.body, parameters.get(b"boundary", b"").decode("latin-1"), 1000, ValueError()
            )
        except web.HttpError:
            return []

    @cached_property
    def _form(self) -> dict[str, list[str]]:
        if self._parts is None:
            return parse_qs(self.http.body.decode(errors="replace"), keep_blank_values=True)
        form: dict[str, list[str]] = {}
        for part in self._parts:
            if part.filename is None:
                form.setdefault(part.field.decode(errors="replace"), []).append(part.content.decode(errors="replace"))
        return form
