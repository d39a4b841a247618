"""A body becomes a 7-bit message.

Headers are encoded here and passed through unfolded: `EmailMessage` alters long subjects, splits names at commas and
writes encoded words into addresses, differently in each Python version.
"""

import mimetypes
import re
import secrets
from collections.abc import Iterable, Mapping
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
from urllib import parse

from postfach.domain.address import Address
from postfach.domain.mail import Body, MailJob

MAX_SUBJECT_LENGTH = 900
MAX_LINE_LENGTH = 998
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
    texts = multipart("alternative", [text_part(body.text, "plain"), text_part(body.html, "html")])
    message = multipart("mixed", [texts, *(attachment(name, content) for name, content in files)])
    # SES replaces Message-ID, so each of an event's mails names the same root.
    thread = f"<{job.event}@{sender.domain}>"
    headers = {
        "From": mailbox(sender_name, sender),
        "To": str(to),
        "Reply-To": body.reply_to and mailbox(body.reply_name, body.reply_to),
        "Subject": subject(body.subject),
        "Date": format_datetime(now),
        "Message-ID": message_id(job, sender),
        "References": "\n ".join([thread, *body.references]),
        "In-Reply-To": "".join(body.references[-1:]),
        "Auto-Submitted": mail.type.auto_submitted,
        "X-Original-To": str(mail.to) if to != mail.to else None,
    }
    return as_bytes(message, headers)


def as_bytes(message: Message, headers: Mapping[str, str | None]) -> bytes:
    for name, value in headers.items():
        if value:
            message[name] = value
    return message.as_bytes(policy=_AsGiven(linesep="\r\n", mangle_from_=False))


def message_id(job: MailJob, sender: Address) -> str:
    return f"<{job.id}.{job.round}@{sender.domain}>"


def subject(text: str) -> str:
    return _words(_one_line(text, MAX_SUBJECT_LENGTH))


def header_value(name: str, value: str) -> str:
    """ASCII stays as it is, and is folded only at its own blanks and only if it must be."""
    if not value.isascii():
        return Header(value, "utf-8", header_name=name).encode()
    lines = [f"{name}:"]
    for word in re.findall(r" *[^ ]+", f" {value}"):
        if len(lines[-1] + word) > MAX_LINE_LENGTH and lines != [f"{name}:"]:
            lines.append("")
        lines[-1] += word
    return "\n".join(lines).removeprefix(f"{name}:").removeprefix(" ")


def _one_line(text: str, longest: int) -> str:
    line = _BREAKS.sub(" ", text).strip()
    return line if len(line) <= longest else line[: longest - 1] + "…"


def _is_plain(text: str) -> bool:
    return text.isascii() and "=?" not in text


def _words(text: str) -> str:
    return text if _is_plain(text) else Header(text, "utf-8", header_name="Reply-To").encode()


def mailbox(name: str, address: Address) -> str:
    """Shortens the name until the field fits, and never the address."""
    name = _one_line(name, _MAX_MAILBOX_BYTES)
    while name.rstrip("…"):
        field = f'"{quote(name)}" <{address}>' if _is_plain(name) else f"{_words(name)}\n <{address}>"
        if len(field.replace("\n", "\r\n")) <= _MAX_MAILBOX_BYTES:
            return field
        # By a tenth at a time, as encoding is slow and a stranger chooses the name.
        name = _one_line(name, len(name) * 9 // 10)
    return str(address)


def multipart(kind: str, parts: list[Message], **parameters: str) -> Message:
    """A single part stands for itself."""
    # Neither quoted-printable nor base64 can hold `=_`, so the parts need not be searched for the boundary.
    boundary = f"=_{secrets.token_hex(12)}"
    return parts[0] if len(parts) == 1 else MIMEMultipart(kind, boundary, parts, policy=None, **parameters)


def text_part(content: str, subtype: str) -> Message:
    part = MIMENonMultipart("text", subtype)
    part.set_payload(content, _UTF8)
    return part


def attachment(name: str, content: bytes, content_type: str = "", content_id: str = "") -> Message:
    """Without a `content_type`, the name decides."""
    declared = Message()
    declared["Content-Type"] = content_type or _type_of(name)
    # A message or a multipart must not be base64, and a file is never parsed.
    opaque = declared.get_content_maintype() in ("message", "multipart")
    kind = "application/octet-stream" if opaque else declared.get_content_type()
    kept = {key: str(value) for key in ("charset", "method", "component") if (value := declared.get_param(key))}
    name = _BREAKS.sub(" ", name)
    # Older mail programs do not know `filename*`. They read `name`, and expect encoded words in it.
    part = MIMEBase(*kind.split("/"), policy=None, **kept, name=_words(name))
    part.set_payload(content)
    encode_base64(part)
    disposition = "inline" if content_id else "attachment"
    part.add_header("Content-Disposition", disposition, filename=name if _is_plain(name) else ("utf-8", "", name))
    if len(f"Content-Disposition: {part['Content-Disposition']}") > MAX_LINE_LENGTH:
        part.replace_header("Content-Disposition", disposition + _continued(name))
    if content_id:
        part["Content-ID"] = f"<{content_id}>"
    return part


def _continued(name: str) -> str:
    """As RFC 2231 spreads it over several lines."""
    pieces = [parse.quote(name[start : start + 60], safe="") for start in range(0, len(name), 60)]
    return "".join(f";\n filename*{n}*={piece}" for n, piece in enumerate([f"utf-8''{pieces[0]}", *pieces[1:]]))


def _type_of(name: str) -> str:
    kind, compression = mimetypes.guess_type(name)
    return _OFFICE.get(name.rpartition(".")[2].lower()) or (not compression and kind) or "application/octet-stream"
