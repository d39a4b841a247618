"""A body becomes a 7-bit message.

The message is written here and not by `email.message`, which alters long subjects, splits names at commas and writes
encoded words into addresses, differently in each Python version. It also holds many copies of a large part in memory.
"""

import base64
import binascii
import mimetypes
import re
import secrets
from collections.abc import Iterable, Mapping
from datetime import datetime
from email.header import Header
from email.utils import format_datetime, quote
from typing import NamedTuple
from urllib import parse

from postfach.domain.address import Address
from postfach.domain.mail import Body, MailJob

MAX_SUBJECT_LENGTH = 900
MAX_LINE_LENGTH = 998
# SES refuses a longer address field. It counts the encoded name with the address.
_MAX_MAILBOX_BYTES = 320
_BREAKS = re.compile(r"\r\n|[\x00-\x1f\x7f-\x9f\u2028\u2029]")
# Of a file's content type, only these parameters go out, and only with a plain value.
_KEPT_PARAMETER = re.compile(r'(?ai);\s*(charset|method|component)\s*=\s*"?([\w.:+-]+)"?\s*(?![^;(])')

# Python's own table lacks these, and Lambda has no other.
_OFFICE = {
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "odt": "application/vnd.oasis.opendocument.text",
    "ods": "application/vnd.oasis.opendocument.spreadsheet",
    "odp": "application/vnd.oasis.opendocument.presentation",
}

# The bytes that quoted-printable leaves as they are. Each other takes three.
_UNESCAPED = bytes([*b"\t\n", *range(32, 127)]).replace(b"=", b"")

Headers = Mapping[str, str | None]


class Part(NamedTuple):
    """An encoded MIME part. Its body stays in chunks, so that nesting it copies nothing."""

    headers: Headers
    body: list[bytes]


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


def as_bytes(message: Part, headers: Headers) -> bytes:
    return b"".join([header_lines({**headers, "MIME-Version": "1.0", **message.headers}), b"\r\n", *message.body])


def header_lines(headers: Headers) -> bytes:
    """The values must be encoded and folded already. A header without a value is left out."""
    lines = "".join(f"{name}: {value}\n" for name, value in headers.items() if value)
    return lines.replace("\n", "\r\n").encode("ascii")


def message_id(job: MailJob, sender: Address) -> str:
    return f"<{job.id}.{job.round}@{sender.domain}>"


def subject(text: str) -> str:
    return _words(_one_line(text, MAX_SUBJECT_LENGTH))


def header_value(name: str, value: str) -> str:
    """ASCII stays as it is, and is folded only at its own blanks and only if it must be."""
    if not value.isascii():
        return Header(value, "utf-8", header_name=name).encode()
    lines = [f"{name}:"]
    for word in re.findall(r"[ \t]+[^ \t]+", f" {value.strip()}"):
        if len(lines[-1]) + len(word) > MAX_LINE_LENGTH and lines != [f"{name}:"]:
            lines.append("")
        lines[-1] += word
    return "\n".join(lines).removeprefix(f"{name}:").removeprefix(" ")


def without_nul(text: str) -> str:
    """React Email leaves U+0000 before some characters, and Gmail cuts a mail off there."""
    return text.replace("\0", "")


def file_name(name: str) -> str:
    """An attachment's name as it goes out."""
    return _one_line(name, len(name)) or "attachment"


def _one_line(text: str, longest: int) -> str:
    line = _BREAKS.sub(" ", without_nul(text)).strip()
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
        size = len(field.replace("\n", "\r\n"))
        if size <= _MAX_MAILBOX_BYTES:
            return field
        # In proportion, and by a tenth at least, as encoding is slow and a stranger chooses the name.
        name = _one_line(name, int(len(name) * min(0.9, _MAX_MAILBOX_BYTES / size)))
    return str(address)


def multipart(kind: str, parts: list[Part], **parameters: str) -> Part:
    """A single part stands for itself."""
    if len(parts) == 1:
        return parts[0]
    # Neither quoted-printable nor base64 can hold `=_`, so the parts need not be searched for the boundary.
    boundary = f"=_{secrets.token_hex(12)}"
    body = list[bytes]()
    for part in parts:
        body += [f"--{boundary}\r\n".encode(), header_lines(part.headers), b"\r\n", *part.body, b"\r\n"]
    content_type = _with_parameters(f"multipart/{kind}", **parameters, boundary=boundary)
    return Part({"Content-Type": content_type}, [*body, f"--{boundary}--\r\n".encode()])


def text_part(content: str, subtype: str) -> Part:
    """In quoted-printable or in base64, whichever is shorter."""
    text = without_nul(content).encode().replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if len(text.translate(None, _UNESCAPED)) * 6 <= len(text):
        encoding, body = "quoted-printable", _with_crlf(binascii.b2a_qp(text))
    else:
        encoding, body = "base64", _base64(_with_crlf(text))
    return Part({"Content-Type": f'text/{subtype}; charset="utf-8"', "Content-Transfer-Encoding": encoding}, [body])


def attachment(name: str, content: bytes, content_type: str = "", content_id: str = "") -> Part:
    """Without a `content_type`, the name decides."""
    name = file_name(name)
    content_type = content_type or _type_of(name)
    kind = content_type.partition(";")[0].strip().lower()
    # A message or a multipart must not be base64, and a file is never parsed.
    kind = "application/octet-stream" if kind.startswith(("message/", "multipart/")) else kind
    kept = {key.lower(): value for key, value in _KEPT_PARAMETER.findall(content_type)}
    headers = {
        # Older mail programs do not know `filename*`. They read `name`, and expect encoded words in it.
        "Content-Type": _with_parameters(kind, **kept, name=_words(name)),
        "Content-Transfer-Encoding": "base64",
        "Content-Disposition": _disposition("inline" if content_id else "attachment", name),
        "Content-ID": content_id and f"<{content_id}>",
    }
    return Part(headers, [_base64(content)])


def _with_crlf(text: bytes) -> bytes:
    return text.replace(b"\n", b"\r\n")


def _base64(content: bytes) -> bytes:
    return _with_crlf(base64.encodebytes(content))


def _with_parameters(value: str, **parameters: str) -> str:
    return "; ".join([value, *(f'{name}="{quote(text)}"' for name, text in parameters.items())])


def _disposition(kind: str, name: str) -> str:
    encoded = f"{kind}; filename*=utf-8''{parse.quote(name, safe='')}"
    line = _with_parameters(kind, filename=name) if _is_plain(name) else encoded
    return line if len(f"Content-Disposition: {line}") <= MAX_LINE_LENGTH else kind + _continued(name)


def _continued(name: str) -> str:
    """As RFC 2231 spreads it over several lines."""
    pieces = [parse.quote(name[start : start + 60], safe="") for start in range(0, len(name), 60)]
    return "".join(f";\n filename*{n}*={piece}" for n, piece in enumerate([f"utf-8''{pieces[0]}", *pieces[1:]]))


def _type_of(name: str) -> str:
    ending = name.rpartition(".")[2].lower() if "." in name else ""
    # `guess_type` would read the name itself as a URL, and believe one that begins with `data:`.
    kind, compression = mimetypes.guess_type(f"/file.{ending}")
    return _OFFICE.get(ending) or (not compression and kind) or "application/octet-stream"
