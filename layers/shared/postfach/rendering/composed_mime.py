"""A composed mail becomes one recipient's 7-bit message. All get the same `To` and `Cc`, and none gets a `Bcc`."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from email.utils import format_datetime, parsedate_to_datetime

import msgspec

from postfach.domain.address import Address
from postfach.domain.composition import Composition, Content, Mailbox, Texts
from postfach.domain.mail import MailJob
from postfach.rendering import mime

_DOT_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+(?:\.[\w!#$%&'*+/=?^`{|}~-]+)*"
_MESSAGE_ID = re.compile(rf"<{_DOT_ATOM}@{_DOT_ATOM}>", re.ASCII)
# Gmail refuses a longer one.
_MAX_MESSAGE_ID_LENGTH = 500


def compose(
    job: MailJob,
    composed: Composition,
    content: Content,
    sender: Mailbox,
    to: Address,
    files: Mapping[int, bytes],
    now: datetime,
) -> bytes:
    own = {name: value for name, value in content.headers.items() if _is_well_formed(name, value)}
    given = {name.lower() for name in own}
    usual = {"Date": format_datetime(now), "Message-ID": mime.message_id(job, sender.address)}
    headers = {
        **dict(requested_headers(composed, sender, content.subject, own)),
        **{name: value for name, value in usual.items() if name.lower() not in given},
        "X-Original-To": str(job.payload.to) if to != job.payload.to else None,
    }
    return mime.as_bytes(_parts(content, files), headers)


def requested_headers(
    composed: Composition, sender: Mailbox | None, subject: str, own: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """The names and encoded values of the headers that the application's request decides."""
    yield "From", _mailboxes((sender,) if sender else ())
    yield "To", _mailboxes(composed.to)
    yield "Cc", _mailboxes(composed.cc)
    yield "Reply-To", _mailboxes(composed.reply_to)
    yield "Subject", mime.subject(subject)
    yield from ((name, mime.header_value(name, value)) for name, value in own.items())


def _is_well_formed(name: str, value: str) -> bool:
    """A malformed `Date` or `Message-ID` gives way to ours. SES replaces both anyway, but an SMTP server does not."""
    if name.lower() == "message-id":
        return len(value) <= _MAX_MESSAGE_ID_LENGTH and bool(_MESSAGE_ID.fullmatch(value.strip()))
    if name.lower() == "date":
        try:
            parsedate_to_datetime(value)
        except (ValueError, OverflowError):
            return False
        return value.isascii()
    return True


def _parts(content: Content, files: Mapping[int, bytes]) -> mime.Part:
    texts = content.texts or msgspec.json.decode(files[len(content.attachments)], type=Texts)
    shown, attached = list[mime.Part](), list[mime.Part]()
    for one in content.attachments:
        part = mime.attachment(one.name, files[one.number], one.content_type, one.content_id)
        (shown if one.content_id and texts.html else attached).append(part)
    alternatives = [mime.text_part(texts.text, "plain")] if texts.text or not texts.html else []
    if texts.html:
        alternatives.append(mime.multipart("related", [mime.text_part(texts.html, "html"), *shown], type="text/html"))
    return mime.multipart("mixed", [mime.multipart("alternative", alternatives), *attached])


def _mailboxes(mailboxes: tuple[Mailbox, ...]) -> str:
    return ",\n ".join(mime.mailbox(one.name, one.address) for one in mailboxes)
