"""Encodes texts and files as MIME parts, and nests them."""

import base64
import binascii
import mimetypes
import re
import secrets
from email.utils import quote
from typing import NamedTuple
from urllib import parse

from postfach.domain.mail.message import without_nul
from postfach.mime.fields import MAX_LINE_LENGTH, encoded_words, file_name, header_lines, is_plain

# Of a file's content type, only these parameters go out, and only with a plain value.
_KEPT_PARAMETER = re.compile(r'(?ai);\s*(charset|method|component)\s*=\s*"?([\w.:+-]+)"?\s*(?![^;(])')

# The content types of office files. Python's own table lacks them, and Lambda has no other.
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


class Part(NamedTuple):
    """An encoded MIME part. Its body stays in chunks, so that nesting it copies nothing."""

    headers: dict[str, str]
    body: list[bytes]


def multipart(kind: str, parts: list[Part], **parameters: str) -> Part:
    """Nests parts in a multipart of this kind. A single part is returned as it is."""
    if len(parts) == 1:
        return parts[0]
    # Neither quoted-printable nor base64 can hold `=_`, so the parts need not be searched for the boundary.
    boundary = f"=_{secrets.token_hex(12)}"
    body = list[bytes]()
    for part in parts:
        body += [f"--{boundary}\r\n".encode(), header_lines(part.headers.items()), b"\r\n", *part.body, b"\r\n"]
    content_type = _with_parameters(f"multipart/{kind}", **parameters, boundary=boundary)
    return Part({"Content-Type": content_type}, [*body, f"--{boundary}--\r\n".encode()])


def text_part(content: str, subtype: str) -> Part:
    encoding, body = encoded_text(without_nul(content).encode())
    return Part({"Content-Type": f'text/{subtype}; charset="utf-8"', "Content-Transfer-Encoding": encoding}, [body])


def encoded_text(content: bytes) -> tuple[str, bytes]:
    """The name of the transfer encoding in which a text is shorter, and the text in that encoding."""
    text = _with_lf(content)
    if len(text.translate(None, _UNESCAPED)) * 6 <= len(text):
        return "quoted-printable", with_crlf(binascii.b2a_qp(text))
    return "base64", in_base64(with_crlf(text))


def attachment(name: str, content: bytes, content_type: str, content_id: str, is_inline: bool) -> Part:
    """Encodes a file as a part. Without a `content_type`, the type is guessed from the name."""
    name = file_name(name)
    content_type = content_type or _type_of(name)
    kind = content_type.partition(";")[0].strip().lower()
    # A message or a multipart must not be base64, and a file is never parsed.
    kind = "application/octet-stream" if kind.startswith(("message/", "multipart/")) else kind
    kept = {key.lower(): value for key, value in _KEPT_PARAMETER.findall(content_type)}
    headers = {
        # Older mail programs do not know `filename*`. They read `name`, and expect encoded words in it.
        "Content-Type": _with_parameters(kind, **kept, name=encoded_words(name)),
        "Content-Transfer-Encoding": "base64",
        "Content-Disposition": _disposition("inline" if is_inline else "attachment", name),
        "Content-ID": content_id and f"<{content_id}>",
    }
    return Part(headers, [in_base64(content)])


def with_crlf(text: bytes) -> bytes:
    return _with_lf(text).replace(b"\n", b"\r\n")


def in_base64(content: bytes) -> bytes:
    return base64.encodebytes(content).replace(b"\n", b"\r\n")


def _with_lf(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _with_parameters(value: str, **parameters: str) -> str:
    return "; ".join([value, *(f'{name}="{quote(text)}"' for name, text in parameters.items())])


def _disposition(kind: str, name: str) -> str:
    encoded = f"{kind}; filename*=utf-8''{parse.quote(name, safe='')}"
    line = _with_parameters(kind, filename=name) if is_plain(name) else encoded
    return line if len(f"Content-Disposition: {line}") <= MAX_LINE_LENGTH else kind + _continued(name)


def _continued(name: str) -> str:
    """The `filename` parameter for a long name, spread over several lines as RFC 2231 describes."""
    pieces = [parse.quote(name[start : start + 60], safe="") for start in range(0, len(name), 60)]
    return "".join(f";\n filename*{n}*={piece}" for n, piece in enumerate([f"utf-8''{pieces[0]}", *pieces[1:]]))


def _type_of(name: str) -> str:
    ending = name.rpartition(".")[2].lower() if "." in name else ""
    # `guess_type` would read the name itself as a URL, and believe one that begins with `data:`.
    kind, compression = mimetypes.guess_type(f"/file.{ending}")
    return _OFFICE.get(ending) or (not compression and kind) or "application/octet-stream"
