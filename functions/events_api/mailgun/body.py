"""Makes a raw mail's body fit for sending, in 7 bits and short lines. What fits, or is signed, stays as it is."""

import re
from email import errors
from email.parser import HeaderParser
from typing import NamedTuple

from functions.events_api.composed import draft, headers
from functions.events_api.composed.errors import invalid
from functions.events_api.mailgun.head import charset_of, text_of
from postfach.domain.errors import PostfachError
from postfach.domain.mail.message import Headers
from postfach.mime import fields, parts, raw
from postfach.mime.fields import MAX_LINE_LENGTH
from postfach.mime.raw import Entity

# The parser needs time for each line. A body of base64 that fills a request has about 60,000.
_MAX_LINES = 200_000
_ENCODING = "Content-Transfer-Encoding"
_NO_CHARSET = ("", "ascii", "us-ascii", "ansi_x3.4-1968")
_EMPTY_LINE = re.compile(rb"(?:\A|\n)\r?\n")


class Body(NamedTuple):
    content: bytes
    # The mail's headers. Those that describe the body may have changed when it was re-encoded.
    headers: Headers
    file_count: int


def read(given: Headers, content: bytes) -> Body:
    if max(content.count(b"\n"), content.count(b"\r")) > _MAX_LINES:
        raise invalid(f"A mail may have {_MAX_LINES:,} lines.")
    try:
        given = _in_ascii(given)
        entity = raw.parse(given, content)
        _check(entity)
        fitted_headers, fitted = _fitted(given, content, depth=0)
        return Body(fitted, fitted_headers, len(raw.files(entity)))
    except PostfachError as error:
        raise invalid(str(error)) from None
    except (TypeError, ValueError, LookupError):
        raise invalid("A part's Content-Type or Content-Disposition has a parameter that cannot be read.") from None


def _check(entity: Entity) -> None:
    for part in entity.walk():
        draft.check_file_name(raw.name_of(part))
        part.get_content_charset()
        for defect in part.defects:
            if isinstance(defect, errors.NoBoundaryInMultipartDefect | errors.StartBoundaryNotFoundDefect):
                raise PostfachError("A multipart's Content-Type names no boundary, or one that its body does not hold.")


def _fitted(given: Headers, content: bytes, depth: int) -> tuple[Headers, bytes]:
    """The headers and content of a mail or MIME part, re-encoded where they are not ASCII or a line is too long."""
    if depth > raw.MAX_DEPTH:
        raise PostfachError(f"A mail's parts may be nested {raw.MAX_DEPTH} deep.")
    described = raw.parse_head(given)
    encoding = str(described.get(_ENCODING, "")).strip().lower()
    is_encoded = encoding in ("base64", "quoted-printable")
    if described.get_content_type() == "multipart/signed":
        if not _has_fitting_lines(content):
            raise PostfachError(
                f"A part is binary or has a line above {MAX_LINE_LENGTH} bytes, and encoding it would break the "
                "mail's signature. Encode it before you sign."
            )
        content = parts.with_crlf(content)
    elif described.get_content_maintype() == "multipart":
        content = _fitted_multipart(content, described.get_boundary("").encode(), depth)
    elif described.get_content_type() == "message/rfc822" and not is_encoded:
        content = _fitted_part(content, depth + 1)
    elif encoding == "binary" or not _fits(content):
        return _encoded(given, described, content, is_lines=encoding not in ("base64", "binary"))
    else:
        return given, parts.with_crlf(content)
    # Only signed content can still hold 8-bit bytes.
    return given if is_encoded else _replacing(given, _ENCODING, "" if content.isascii() else "8bit"), content


def _fitted_multipart(content: bytes, boundary: bytes, depth: int) -> bytes:
    delimiter = rb"((?:\A|\r?\n)--" + re.escape(boundary) + rb"(?:--)?[ \t]*(?=\r?\n|\Z))"
    preamble, *rest = re.split(delimiter, content)
    written, is_closed = [_unless_unfit(preamble)], False
    for line, piece in zip(rest[::2], rest[1::2], strict=True):
        is_closed = is_closed or line.strip() != b"--" + boundary
        part = piece.partition(b"\n")[2]
        written += [
            parts.with_crlf(line),
            _unless_unfit(piece) if is_closed else b"\r\n" + _fitted_part(part, depth + 1),
        ]
    return b"".join(written)


def _fitted_part(part: bytes, depth: int) -> bytes:
    """A part or an attached mail, with its headers. They are written anew only if they must change."""
    end = found.end() if (found := _EMPTY_LINE.search(part)) else len(part)
    # Latin-1 carries the bytes through unchanged. The parser treats everything from a malformed line on as content.
    parsed = HeaderParser().parsestr(part[:end].decode("latin-1"))
    end -= len(parsed.get_payload())
    given = tuple((name, text_of(value.encode("latin-1"))) for name, value in parsed.raw_items())
    fitted_headers, content = _fitted(_in_ascii(given), part[end:], depth)
    if fitted_headers == given and _fits(part[:end]):
        return parts.with_crlf(part[:end]) + content
    for name, value in fitted_headers:
        headers.check(name, value)
    head = fields.header_lines((name, fields.header_value(name, value)) for name, value in fitted_headers)
    if not _fits(head):
        raise PostfachError(f"A part's header needs a blank at least every {MAX_LINE_LENGTH} bytes.")
    return head + b"\r\n" + content


def _encoded(given: Headers, described: Entity, content: bytes, is_lines: bool) -> tuple[Headers, bytes]:
    described.set_payload(content.decode("ascii", "surrogateescape"))
    decoded, is_text = raw.content_of(described), described.get_content_maintype() == "text"
    encoding, encoded = parts.encoded_text(decoded) if is_text and is_lines else ("base64", parts.in_base64(decoded))
    # PHP's `mail()` and shell scripts name no charset, and cron names ASCII whatever its jobs print.
    if is_text and not decoded.isascii() and described.get_content_charset("") in _NO_CHARSET:
        described.set_param("charset", charset_of(decoded))
        given = _replacing(given, "Content-Type", described["Content-Type"])
    return _replacing(given, _ENCODING, encoding), encoded


def _in_ascii(given: Headers) -> Headers:
    """The headers, with a file's name that is not ASCII encoded as RFC 2231 describes."""
    for name in ("Content-Type", "Content-Disposition"):
        if any(not value.isascii() for one, value in given if one.lower() == name.lower()):
            described = raw.parse_head(given)
            (kind, _), *parameters = described.get_params([], name)
            written = Entity()
            written.add_header(name, kind, **dict(parameters))
            given = _replacing(given, name, written[name])
    return given


def _replacing(given: Headers, name: str, value: str) -> Headers:
    """The headers with this value for `name`, or without that header if the value is empty."""
    others = tuple(one for one in given if one[0].lower() != name.lower())
    return (*others, (name, value)) if value else others


def _unless_unfit(text: bytes) -> bytes:
    """A multipart's preamble or epilogue. As no client shows it, it is dropped if not ASCII or a line is too long."""
    return parts.with_crlf(text) if _fits(text) else b""


def _fits(content: bytes) -> bool:
    return content.isascii() and _has_fitting_lines(content)


def _has_fitting_lines(content: bytes) -> bool:
    return b"\0" not in content and max(map(len, content.splitlines()), default=0) <= MAX_LINE_LENGTH
