"""Reads an application's event, or names what is wrong with it."""

import codecs
import re
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec

from functions.events_api import custom_mail, schema
from postfach.domain import language
from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.domain.mail import mail_types
from postfach.domain.mail.mail_types import BY_EVENT, CUSTOM_MAIL, MailType
from postfach.domain.origin import web_link
from postfach.domain.values import Value
from postfach.runtime import web
from postfach.runtime.web import HttpError

T = TypeVar("T")
MAX_BYTES = 128 * 1024
# msgspec says what is wrong in a sentence. For each kind: a pattern, our code, and our own sentence.
_FAULTS = (
    (r"missing required field `(?P<field>\w+)`|got `null`", "REQUIRED_FIELD_MISSING", "{field} is required."),
    (r"unknown field `(?P<field>.{0,80})", "UNKNOWN_FIELD", "There is no field {field!r}. There are: {fields}."),
    (r"matching regex", "REQUIRED_FIELD_EMPTY", "{field} is required."),
    (r"^Invalid value", "UNKNOWN_TYPE", "There is no such event type. There are: {types}."),
    (r"", "INVALID_FIELD", "{field} is not valid. {cause}."),
)


class EventRequest(Value):
    type: str
    account: str | None
    email: Address | None
    locale: str | None
    template: str | None
    data: dict[str, Any]
    deadline: datetime | None
    # The request's JSON in a form that does not depend on spacing or key order, for comparing repetitions.
    canonical: bytes


def read(raw: bytes, now: datetime) -> EventRequest:
    document = json_of(raw, dict[str, Any], MAX_BYTES)
    try:
        # PHP writes an empty object as `[]`.
        sent: schema.NewEvent = msgspec.convert(document | {"data": document.get("data") or {}}, schema.AnyNewEvent)
    except msgspec.ValidationError as error:
        raise _fault(error) from None
    kind, account, email = document["type"], _filled(sent.account), _filled(sent.email)
    if not (account or email):
        raise _invalid(
            "REQUIRED_FIELD_MISSING" if sent.email is None else "REQUIRED_FIELD_EMPTY", "email", "email is required."
        )
    template, data, deadline = None, msgspec.to_builtins(sent.data), None
    if kind in BY_EVENT:
        template, deadline = BY_EVENT[kind].name, _deadline(BY_EVENT[kind], data.pop("expires_at", None), now)
        data = _tidied(data, BY_EVENT[kind])
    elif kind == CUSTOM_MAIL:
        custom_mail.check(template := str(sent.template), data)
    recipient, canonical = address(email) if email else None, msgspec.json.encode(document, order="sorted")
    locale = _locale(_filled(sent.locale))
    return EventRequest(kind, account, recipient, locale, template, data if template else {}, deadline, canonical)


def address(typed: str) -> Address:
    try:
        return Address.parse(typed)
    except Invalid as error:
        raise _invalid("TYPE_EMAIL", "email", str(error)) from None


def json_of(raw: bytes, kind: type[T], max_bytes: int) -> T:
    if len(raw) > max_bytes:
        raise web.http_error(413, "TOO_LARGE", f"This request may be {max_bytes // 1024:,} KB.")
    try:
        document = msgspec.json.decode(raw.removeprefix(codecs.BOM_UTF8), type=kind)
    except RecursionError:
        raise web.too_deep() from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise web.http_error(422, "UNREADABLE", f"The body must be JSON in UTF-8: {error}.") from None
    if _is_deeper(document, web.MAX_NESTING):
        raise web.too_deep()
    return document


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(item, levels - 1) for item in inner if isinstance(item, dict | list))


def _fault(error: msgspec.ValidationError) -> HttpError:
    cause, _, place = str(error).partition(" - at `$.")
    matches = ((re.search(pattern, cause), code, sentence) for pattern, code, sentence in _FAULTS)
    found, code, sentence = next((found, code, sentence) for found, code, sentence in matches if found)
    field = ".".join(name.rstrip("`") for name in (place, found.groupdict().get("field")) if name)
    known = {"fields": ", ".join(["type", *schema.NewEvent.__struct_fields__]), "types": ", ".join(schema.NEW_EVENTS)}
    return _invalid(code, field, sentence.format(field=field, cause=cause, **known))


def _filled(value: str | int | None) -> str | None:
    return str(value) if value is not None and str(value).strip() else None


def _tidied(data: dict[str, str | int | None], kind: MailType) -> dict[str, str]:
    texts = {name: text for name, value in data.items() if (text := _filled(value))}
    if kind.credentials and not texts.keys() & kind.credentials:
        names = [f"data.{name}" for name in kind.credentials]
        is_blank = any(data[name] is not None for name in kind.credentials)
        raise _invalid(
            f"REQUIRED_FIELD_{'EMPTY' if is_blank else 'MISSING'}", names[0], f"{' or '.join(names)} is required."
        )
    if "code" in texts:
        texts["code"] = " ".join(texts["code"].split())
    for name in texts.keys() & mail_types.LINK_NAMES:
        try:
            texts[name] = web_link(texts[name].strip())
        except Invalid:
            raise _invalid("INVALID_FIELD", f"data.{name}", f"data.{name} must be an http or https link.") from None
    return texts


def _deadline(kind: MailType, given: str | float | None, now: datetime) -> datetime | None:
    if not kind.lifetime or given is None:
        return now + kind.lifetime if kind.lifetime else None
    try:
        moment = datetime.fromisoformat(given) if isinstance(given, str) else datetime.fromtimestamp(given, UTC)
        if moment.tzinfo and 2000 <= moment.year < 3000:
            return moment.astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        pass
    advice = "a time with its offset, such as 2030-01-31T12:00:00Z, or seconds since 1970"
    raise _invalid("INVALID_FIELD", "data.expires_at", f"data.expires_at must be {advice}.")


def _locale(typed: str | None) -> str | None:
    try:
        return language.parse(typed) if typed else None
    except Invalid as error:
        raise _invalid("INVALID_FIELD", "locale", str(error)) from None


def _invalid(code: str, field: str, message: str) -> HttpError:
    return web.http_error(422, code, message, field)
