"""Reads an application's event, or names what is wrong with it."""

import codecs
from datetime import UTC, datetime
from typing import Any

import msgspec

from postfach.domain import language, mail_types
from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.domain.mail_types import ACCOUNT_DELETED, ACCOUNT_UPDATED, BY_EVENT, CUSTOM_MAIL, MailType
from postfach.domain.origin import web_link
from postfach.domain.scope import NAME
from postfach.domain.values import Value
from postfach.runtime import web
from postfach.runtime.web import HttpError, Problem

TYPES = (*BY_EVENT, ACCOUNT_UPDATED, ACCOUNT_DELETED, CUSTOM_MAIL)
KEYS = ("type", "account", "email", "locale", "template", "data")
MAX_BYTES = 128 * 1024
_MAX_NESTING = 10
_MAX_ACCOUNT_LENGTH = 200
_MAX_VALUE_LENGTH = 4000
_RESERVED = ("site", "tenant", "t")


class EventRequest(Value):
    type: str
    account: str | None
    email: Address | None
    locale: str | None
    template: str | None
    data: dict[str, Any]
    deadline: datetime | None
    # The same for the same JSON, however it is spaced and ordered.
    canonical: bytes


def read(raw: bytes, now: datetime) -> EventRequest:
    document = _document(raw)
    kind = _text(document, "type", required=True) or ""
    if kind not in TYPES:
        raise _invalid("UNKNOWN_TYPE", "type", f"There is no event type {kind[:80]!r}. There are: {', '.join(TYPES)}.")
    account = _text(document, "account", required=kind != CUSTOM_MAIL, longest=_MAX_ACCOUNT_LENGTH)
    email, locale = _text(document, "email", required=not account), _text(document, "locale")
    data = document.get("data") or {}
    if not isinstance(data, dict):
        raise _invalid("INVALID_FIELD", "data", "data must be an object.")
    template, deadline = None, None
    if kind in BY_EVENT:
        template, deadline = BY_EVENT[kind].name, _deadline(BY_EVENT[kind], data.get("expires_at"), now)
        data = _declared(BY_EVENT[kind], data)
    elif kind == CUSTOM_MAIL:
        template = _custom_template(document, data)
    canonical = msgspec.json.encode(document, order="sorted")
    return EventRequest(
        kind,
        account,
        address(email) if email else None,
        _locale(locale),
        template,
        data if template else {},
        deadline,
        canonical,
    )


def address(typed: str) -> Address:
    try:
        return Address.parse(typed)
    except Invalid as error:
        raise _invalid("TYPE_EMAIL", "email", str(error)) from None


def _document(raw: bytes) -> dict[str, Any]:
    if len(raw) > MAX_BYTES:
        raise web.http_error(413, "TOO_LARGE", f"An event may be {MAX_BYTES // 1024} KB.")
    try:
        document = msgspec.json.decode(raw.removeprefix(codecs.BOM_UTF8), type=dict[str, Any])
        too_deep = _is_deeper(document, _MAX_NESTING)
    except RecursionError:
        too_deep = True
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise web.http_error(422, "UNREADABLE", f"The body must be a JSON object in UTF-8: {error}.") from None
    if too_deep:
        raise web.http_error(413, "TOO_LARGE", f"The JSON is nested more than {_MAX_NESTING} levels deep.")
    # A misspelt `email` would otherwise send a code to the account's old address.
    for key in document.keys() - KEYS:
        raise _invalid("UNKNOWN_FIELD", key[:80], f"There is no field {key[:80]!r}. There are: {', '.join(KEYS)}.")
    return document


def _is_deeper(value: object, levels: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return inner is not None and (not levels or any(_is_deeper(item, levels - 1) for item in inner))


def _text(
    holder: dict[str, Any], key: str, required: bool = False, longest: int = _MAX_VALUE_LENGTH, within: str = ""
) -> str | None:
    value, field = holder.get(key), within + key
    if value is None or not str(value).strip():
        if required:
            raise _invalid(
                "REQUIRED_FIELD_MISSING" if value is None else "REQUIRED_FIELD_EMPTY", field, f"{field} is required."
            )
        return None
    if type(value) not in (str, int) or len(str(value)) > longest:
        raise _invalid("INVALID_FIELD", field, f"{field} must be text of up to {longest} characters.")
    return str(value)


def _declared(kind: MailType, data: dict[str, Any]) -> dict[str, str]:
    """What no template of this type can show is not stored."""
    names = (*kind.required, *kind.optional)
    texts = {name: text for name in names if (text := _text(data, name, name in kind.required, within="data."))}
    if "code" in texts:
        texts["code"] = " ".join(texts["code"].split())
    try:
        return texts | ({"login_url": web_link(texts["login_url"].strip())} if "login_url" in texts else {})
    except Invalid:
        raise _invalid("INVALID_FIELD", "data.login_url", "data.login_url must be an http or https link.") from None


def _deadline(kind: MailType, given: object, now: datetime) -> datetime | None:
    if not kind.lifetime or given is None:
        return now + kind.lifetime if kind.lifetime else None
    try:
        moment = datetime.fromtimestamp(given, UTC) if type(given) in (int, float) else datetime.fromisoformat(given)  # type: ignore[arg-type]
        if moment.tzinfo and 2000 <= moment.year < 3000:
            return moment.astimezone(UTC)
    except (ValueError, TypeError, OverflowError, OSError):
        pass
    advice = "a time with its offset, such as 2030-01-31T12:00:00Z, or seconds since 1970"
    raise _invalid("INVALID_FIELD", "data.expires_at", f"data.expires_at must be {advice}.")


def _custom_template(document: dict[str, Any], data: dict[str, Any]) -> str:
    name = _text(document, "template", required=True) or ""
    if not NAME.fullmatch(name) or not mail_types.is_custom(name):
        raise unknown_template(name)
    for key in data.keys() & _RESERVED:
        raise _invalid(
            "INVALID_FIELD", f"data.{key}", f"Every template has its own {key}. Give this data another name."
        )
    return name


def unknown_template(name: str) -> HttpError:
    return _invalid("UNKNOWN_TEMPLATE", "template", f"This site has no custom template {name[:80]!r}.")


def _locale(typed: str | None) -> str | None:
    try:
        return language.parse(typed) if typed else None
    except Invalid as error:
        raise _invalid("INVALID_FIELD", "locale", str(error)) from None


def _invalid(code: str, field: str, message: str) -> HttpError:
    return HttpError(422, Problem(code, message, field))
