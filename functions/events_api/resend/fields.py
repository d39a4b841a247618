"""Reads a composed mail's fields one by one, or names what is wrong with one."""

import base64
import re
from datetime import UTC, datetime, timedelta
from email.errors import MessageError
from email.header import decode_header, make_header
from email.utils import unquote

from functions.events_api.composed.draft import MAX_RECIPIENTS, check_file_name
from functions.events_api.composed.errors import invalid
from functions.events_api.resend.schema import Addresses, Buffer, NewAttachment
from postfach.domain.address import Address
from postfach.domain.errors import PostfachError
from postfach.domain.mail.composition import Mailbox
from postfach.domain.mail.message import Attachment
from postfach.mime.fields import file_name

_MAX_AHEAD = timedelta(days=30)
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
_NAMED = re.compile(rf"({_QUOTED.pattern}\s*|[^<>]*)<([^<>]*)>")
_RELATIVE = re.compile(r"in (\d{1,6}|an?) (sec(?:ond)?|min(?:ute)?|hour|day)s?", re.IGNORECASE | re.ASCII)
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def mailboxes(field: str, given: Addresses) -> tuple[Mailbox, ...]:
    listed = [given] if isinstance(given, str) else given
    if len(listed) > MAX_RECIPIENTS:
        raise invalid(f"`{field}` may hold {MAX_RECIPIENTS} addresses.")
    return tuple(_mailbox(field, one) for one in listed)


def _mailbox(field: str, typed: str) -> Mailbox:
    named = _NAMED.fullmatch(typed.strip()) if len(typed) < 1000 else None
    try:
        name = _display_name(named[1].strip()) if named else ""
        return Mailbox(Address.parse(named[2] if named else typed), name)
    except PostfachError as error:
        raise invalid(f"Invalid `{field}` field. {error}") from None


def _display_name(typed: str) -> str:
    if {",", ";"} & set(_QUOTED.sub("", typed).partition("@")[2]):
        raise PostfachError("Give several addresses as a list.")
    name = unquote(typed) if _QUOTED.fullmatch(typed) else typed
    if not name.isascii():
        return name
    try:
        # Some charsets, such as UTF-7, can spell half a surrogate pair, which has no UTF-8.
        return str(make_header(decode_header(name))).encode().decode()
    except (MessageError, LookupError, ValueError):
        raise PostfachError(
            "Its name holds an encoded word that cannot be decoded. Give the name as it reads."
        ) from None


def attachment(number: int, given: NewAttachment) -> tuple[Attachment, bytes]:
    name, kind = file_name(given.filename or ""), given.content_type or ""
    check_file_name(name)
    content = _bytes(name, given.content)
    if not kind.isascii():
        raise invalid(f"The `content_type` of {name} is not valid.", "invalid_attachment")
    # Mail programs offer to accept an invitation only if its type names its method.
    is_calendar = kind.lower().startswith("text/calendar") or (not kind and name.lower().endswith(".ics"))
    if is_calendar and "method=" not in kind.lower() and (method := re.search(rb"(?m)^METHOD:([A-Z]{1,20})", content)):
        kind = f"{kind or 'text/calendar; charset=utf-8'}; method={method[1].decode()}"
    return Attachment(number, name, kind, (given.content_id or given.inline_content_id or "").strip("<>")), content


def _bytes(name: str, content: str | list[int] | Buffer) -> bytes:
    try:
        if not isinstance(content, str):
            return bytes(content.data if isinstance(content, Buffer) else content)
        # Laravel sends a calendar invitation as plain text, not as base64.
        if content.lstrip().startswith("BEGIN:VCALENDAR"):
            return content.encode()
        return base64.b64decode("".join(content.split()), validate=True)
    except ValueError:
        raise invalid(f"The `content` of {name} must be base64, or a list of bytes.", "invalid_attachment") from None


def sending_time(typed: str, now: datetime) -> datetime:
    """Parses `scheduled_at`, an ISO time or a phrase such as "in 5 minutes". A time that has passed means now."""
    try:
        if relative := _RELATIVE.fullmatch(typed.strip()):
            moment = now + timedelta(
                **{_UNITS[relative[2][0].lower()]: int(relative[1]) if relative[1].isdigit() else 1}
            )
        else:
            moment = datetime.fromisoformat(typed.strip())
        if moment.tzinfo and moment <= now + _MAX_AHEAD:
            return max(now, moment).astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    advice = 'a time with its offset, such as 2030-01-31T12:00:00Z, or "in 5 minutes", hours or days'
    raise invalid(f"`scheduled_at` must be {advice}, and at most {_MAX_AHEAD.days} days ahead.")
