"""Builds the bytes that one recipient gets. All copies have the same `To` and `Cc`, and none has a `Bcc`."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from email.utils import format_datetime, parsedate_to_datetime
from urllib.parse import unquote

import msgspec

from postfach.domain.address import Address
from postfach.domain.mail.composition import Composition, Mailbox
from postfach.domain.mail.mail import MailJob
from postfach.domain.mail.message import Headers, Message, Texts
from postfach.mime import fields, parts
from postfach.mime.parts import Part

_CONTENT_ID = re.compile(r"""(?i)cid:((?:(?!&quot;|&#)[^\s"'<>)])+)""")


def body(message: Message, files: Mapping[int, bytes]) -> Part:
    """The encoded texts and files, which are the same for every recipient."""
    texts = message if message.texts_file is None else msgspec.json.decode(files[message.texts_file], type=Texts)
    if texts.raw is not None:
        # The body's own headers, such as `Content-Type`, are among the message's.
        return Part({}, [texts.raw.encode("latin-1")])
    shown, attached = list[Part](), list[Part]()
    used = {unquote(name).lower() for name in _CONTENT_ID.findall(texts.html)} if message.files else ()
    for one in message.files:
        # Apple Mail hides an inline file that the HTML does not show.
        is_shown = one.content_id.lower() in used
        part = parts.attachment(one.name, files[one.number], one.content_type, one.content_id, is_shown)
        (shown if is_shown else attached).append(part)
    alternatives = [parts.text_part(texts.text, "plain")] if texts.text or not texts.html else []
    if texts.html:
        alternatives.append(parts.multipart("related", [parts.text_part(texts.html, "html"), *shown], type="text/html"))
    return parts.multipart("mixed", [parts.multipart("alternative", alternatives), *attached])


def copy(
    job: MailJob, message: Message, body: Part, addresses: Composition, sender: Mailbox, to: Address, now: datetime
) -> bytes:
    """The whole mail for a job's recipient, which goes to `to` if the stage redirects its mail."""
    own = tuple(header for header in message.headers if _is_well_formed(*header))
    usual = {
        "Date": format_datetime(now),
        "Message-ID": message_id(job, sender.address),
        "Auto-Submitted": job.payload.type.auto_submitted,
        "X-Original-To": str(job.payload.to) if to != job.payload.to else None,
    }
    if message.references is not None:
        # SES replaces Message-ID, so each of an event's mails names the same root.
        usual["References"] = "\n ".join([f"<{job.event}@{sender.address.domain}>", *message.references])
        usual["In-Reply-To"] = "".join(message.references[-1:])
    own_names = {name.lower() for name, _ in own}
    headers = [
        *requested_headers(addresses, sender, message.subject, own),
        *(header for header in usual.items() if header[0].lower() not in own_names),
        ("MIME-Version", "1.0"),
        *body.headers.items(),
    ]
    return b"".join([fields.header_lines(headers), b"\r\n", *body.body])


def message_id(job: MailJob, sender: Address) -> str:
    return f"<{job.id}.{job.round}@{sender.domain}>"


def requested_headers(
    addresses: Composition, sender: Mailbox | None, subject: str, own: Headers
) -> Iterator[tuple[str, str]]:
    """The names and encoded values of the headers that a mail's author decides."""
    yield "From", _mailboxes((sender,) if sender else ())
    yield "To", _mailboxes((addresses.shown or addresses).to)
    yield "Cc", _mailboxes((addresses.shown or addresses).cc)
    yield "Reply-To", _mailboxes(addresses.reply_to)
    if "Subject" not in dict(own):
        yield "Subject", fields.subject(subject)
    yield from ((name, fields.header_value(name, value)) for name, value in own)


def _is_well_formed(name: str, value: str) -> bool:
    """Whether a message's own header can be used.

    A malformed `Date` or `Message-ID` gives way to ours. SES replaces both anyway, but an SMTP server does not.
    """
    if name.lower() == "message-id":
        return fields.is_message_id(value)
    if name.lower() == "date":
        try:
            parsedate_to_datetime(value)
        except (ValueError, OverflowError):
            return False
        return value.isascii()
    return True


def _mailboxes(mailboxes: tuple[Mailbox, ...]) -> str:
    return ",\n ".join(fields.mailbox(one.name, one.address) for one in mailboxes)
