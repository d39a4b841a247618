"""A body becomes a 7-bit message.

Headers are encoded here and passed through unfolded: `EmailMessage` alters long subjects, splits names at commas and
writes encoded words into addresses, differently in each Python version.
"""

import mimetypes
import re
from collections.abc import Iterable
from datetime import datetime
from email.charset import QP, Charset
from email.encoders import encode_base64
from email.header import Header
from email.message import Message
from email.mime.base import MIMEBase
from email.mime.multipart import MIMEMultipart
from email.mime.nonmultipart import MIMENonMultipart
from email.policy import Compat32
from email.utils import format_datetime, quote

from postfach.domain.address import Address
from postfach.domain.mail import Body, MailJob

_MAX_SUBJECT_LENGTH = 900
# SES refuses a longer address field. It counts the encoded name with the address.
_MAX_MAILBOX_BYTES = 320
_BREAKS = re.compile(r"\r\n|[\x00-\x1f\x7f-\x9f\u2028\u2029]")

# Python's own table lacks these, and Lambda has no other.
_OFFICE = {
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "odt": "application/vnd.oasis.opendocument.text",
    "ods": "application/vnd.oasis.opendocument.spreadsheet",
    "odp": "application/vnd.oasis.opendocument.presentation",
}

_UTF8 = Charset("utf-8")
_UTF8.body_encoding = QP


class _AsGiven(Compat32):
    def fold_binary(self, name: str, value: str) -> bytes:
        return f"{name}: {value}\n".replace("\n", "\r\n").encode("ascii")


def compose(
    job: MailJob,
    body: Body,
    sender: Address,
    sender_name: str,
    to: Address,
    files: Iterable[tuple[str, bytes]],
    now: datetime,
) -> bytes:
    mail = job.payload
    message = MIMEMultipart("alternative", _subparts=[_text(body.text, "plain"), _text(body.html, "html")])
    if attachments := [_attachment(name, content) for name, content in files]:
        message = MIMEMultipart("mixed", _subparts=[message, *attachments])
    # SES replaces Message-ID, so each of an event's mails names the same root.
    thread = f"<{job.event}@{sender.domain}>"
    headers = {
        "From": _mailbox(sender_name, sender),
        "To": str(to),
        "Reply-To": body.reply_to and _mailbox(body.reply_name, body.reply_to),
        "Subject": _words(_one_line(body.subject, _MAX_SUBJECT_LENGTH)),
        "Date": format_datetime(now),
        "Message-ID": message_id(job, sender),
        "References": "\n ".join([thread, *body.references]),
        "In-Reply-To": "".join(body.references[-1:]),
        "Auto-Submitted": mail.type.auto_submitted,
        "X-Original-To": str(mail.to) if to != mail.to else None,
    }
    for name, value in headers.items():
        if value:
            message[name] = value
    return message.as_bytes(policy=_AsGiven(linesep="\r\n", mangle_from_=False))


def message_id(job: MailJob, sender: Address) -> str:
    return f"<{job.id}.{job.round}@{sender.domain}>"


def _one_line(text: str, longest: int) -> str:
    line = _BREAKS.sub(" ", text).strip()
    return line if len(line) <= longest else line[: longest - 1] + "…"


def _is_plain(text: str) -> bool:
    return text.isascii() and "=?" not in text


def _words(text: str) -> str:
    return text if _is_plain(text) else Header(text, "utf-8", header_name="Reply-To").encode()


def _mailbox(name: str, address: Address) -> str:
    """Shortens the name until the field fits, and never the address."""
    name = _one_line(name, _MAX_MAILBOX_BYTES)
    while name.rstrip("…"):
        field = f'"{quote(name)}" <{address}>' if _is_plain(name) else f"{_words(name)}\n <{address}>"
        if len(field.replace("\n", "\r\n")) <= _MAX_MAILBOX_BYTES:
            return field
        # By a tenth at a time, as encoding is slow and a stranger chooses the name.
        name = _one_line(name, len(name) * 9 // 10)
    return str(address)


def _text(content: str, subtype: str) -> Message:
    part = MIMENonMultipart("text", subtype)
    part.set_payload(content, _UTF8)
    return part


def _attachment(name: str, content: bytes) -> Message:
    kind, compression = mimetypes.guess_type(name)
    kind = _OFFICE.get(name.rpartition(".")[2].lower(), kind)
    # A message or a multipart must not be base64, and an upload is never parsed.
    opaque = not kind or compression or kind.startswith(("message/", "multipart/"))
    name = _BREAKS.sub(" ", name)
    # Older mail programs do not know `filename*`. They read `name`, and expect encoded words in it.
    part = MIMEBase(*("application/octet-stream" if opaque else str(kind)).split("/"), name=_words(name))
    part.set_payload(content)
    encode_base64(part)
    part.add_header("Content-Disposition", "attachment", filename=name if _is_plain(name) else ("utf-8", "", name))
    return part
