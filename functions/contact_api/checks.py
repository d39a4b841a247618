"""Checks a post against its form's settings: origin, closing time, files, and required and numeric fields."""

import re
from collections.abc import Iterator

from functions.contact_api.post import Post
from postfach.domain.address import Address, trim
from postfach.domain.errors import Invalid
from postfach.domain.forms import visitor_address
from postfach.domain.forms.submission import MAX_FILES
from postfach.domain.forms.symptoms import WRONG_KEY
from postfach.domain.tenancy.access import Ability
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import Settings
from postfach.foundation import clock
from postfach.runtime import web
from postfach.runtime.web import HttpError, Problem, Request
from postfach.services.credentials import Credentials

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d+)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)


def allows(settings: Settings, origin: str | None, own_url: str) -> bool:
    """Whether the form takes posts from this origin.

    A missing origin is allowed, as privacy tools and some redirects remove it for real visitors. Postfach's own origin
    is allowed for the demo form.
    """
    return origin is None or origin in ("null", own_url) or settings.allows_origin(origin)


def wrong_origin(origin: str | None) -> HttpError:
    return web.http_error(
        403, "BLOCKED", f"This form takes no posts from {str(origin)[:200]}. See its setting origins."
    )


def is_relayed(request: Request, form: Scope) -> bool:
    """Whether the post comes with a sending key of the form's site. Any other key of Postfach's is refused."""
    if not request.headers.get("authorization", "").lower().startswith("bearer pf_"):
        return False
    key = Credentials(request).key
    if not key or key.revoked_at or (key.site, key.can) != (form.site, Ability.SEND):
        raise web.http_error(
            403, WRONG_KEY, "This is no valid sending key of the form's site.", key.id if key else None
        )
    return True


def check_open(settings: Settings) -> None:
    if not settings.is_open(clock.now()):
        raise web.http_error(403, "INACTIVE", "This form is switched off, or its closing time has passed.")


def check_post(settings: Settings, posted: Post) -> Address | None:
    """Raises `HttpError` if the post's files or fields are not valid. Returns the visitor's address, if it has one."""
    _check_uploads(settings, posted)
    problems = [*_required(settings, posted), *_numeric(settings, posted)]
    blank = not posted.uploads and not any(trim(value) for _, value in posted.kept)
    if blank and not (problems and posted.kept):
        raise web.http_error(400, "EMPTY", "The form is empty.")
    try:
        email = visitor_address.find(settings, posted.kept)
    except Invalid as error:
        raise HttpError(422, *problems, web.Problem("TYPE_EMAIL", str(error), error.field)) from None
    if problems:
        raise HttpError(422, *problems)
    return email


def _check_uploads(settings: Settings, posted: Post) -> None:
    if posted.uploads and not settings.uploads:
        raise web.http_error(422, "NO_FILE_UPLOADS", "This form takes no files.", posted.uploads[0].field)
    if len(posted.uploads) > MAX_FILES:
        raise web.http_error(413, "TOO_MANY_FILES", f"A post may have {MAX_FILES} files.")
    if posted.file_bytes > (megabytes := posted.max_megabytes(settings)) * 2**20:
        raise web.http_error(413, "FILES_TOO_BIG", f"The files may be {megabytes} MB together.")


def _required(settings: Settings, posted: Post) -> Iterator[Problem]:
    for name in settings.required:
        values = _values(settings, posted, name)
        if not values and name.removesuffix("[]") not in posted.described:
            yield Problem("REQUIRED_FIELD_MISSING", f"The field {name} is missing.", name)
        elif not any(values):
            yield Problem("REQUIRED_FIELD_EMPTY", f"The field {name} must not be empty.", name)


def _numeric(settings: Settings, posted: Post) -> Iterator[Problem]:
    for name in settings.numeric:
        if not all(map(_NUMBER.fullmatch, filter(None, _values(settings, posted, name)))):
            yield Problem("TYPE_NUMERIC", f"The field {name} must be a number.", name)


def _values(settings: Settings, posted: Post, wanted: str) -> list[str]:
    address_fields = visitor_address.checked_fields(settings)
    if wanted.lower() in address_fields:
        return [trim(value) for name, value in posted.fields if name.lower() in address_fields]
    named = [*posted.fields, *((upload.field, upload.name) for upload in posted.uploads)]
    return [trim(value) for name, value in named if name == wanted.removesuffix("[]")]
