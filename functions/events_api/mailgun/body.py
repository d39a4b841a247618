"""Makes a raw mail's body fit for sending, and changes as little as that needs."""

import base64
import io
from email import errors
from email.generator import BytesGenerator
from typing import NamedTuple

from functions.events_api.composed import draft
from functions.events_api.composed.errors import invalid
from postfach.domain.errors import PostfachError
from postfach.domain.mail.message import Headers
from postfach.mime import raw
from postfach.mime.fields import MAX_LINE_LENGTH
from postfach.mime.raw import Entity

# The parser needs time for each line. A body of base64 that fills a request has about 60,000.
_MAX_LINES = 200_000
_ENCODING = "Content-Transfer-Encoding"


class Body(NamedTuple):
    content: bytes
    # The mail's headers, which name another transfer encoding if the whole body had to be encoded.
    headers: Headers
    file_count: int


def read(headers: Headers, content: bytes) -> Body:
    if max(content.count(b"\n"), content.count(b"\r")) > _MAX_LINES:
        raise invalid(f"A mail may have {_MAX_LINES:,} lines.")
    # PHP's `mail()` and shell scripts name no charset, which a reader would take for ASCII.
    if not content.isascii() and all(name.lower() != "content-type" for name, _ in headers):
        headers = (*headers, ("Content-Type", "text/plain; charset=utf-8"))
    try:
        entity = raw.parse(headers, content)
        _check(entity)
        file_count = len(raw.files(entity))
    except PostfachError as error:
        raise invalid(str(error)) from None
    except (TypeError, ValueError, LookupError):
        raise invalid("A part's Content-Type or Content-Disposition has a parameter that cannot be read.") from None
    if unfit := [part for part in entity.walk() if not part.is_multipart() and _needs_encoding(part)]:
        content = _encoded(entity, unfit)
    if entity in unfit:
        headers = (*(one for one in headers if one[0].lower() != _ENCODING.lower()), (_ENCODING, "base64"))
    if not _fits(content):
        raise invalid(f"A part's header, or a text between parts, has U+0000 or a line above {MAX_LINE_LENGTH} bytes.")
    return Body(_with_crlf(content), headers, file_count)


def _check(entity: Entity) -> None:
    for part in entity.walk():
        draft.check_file_name(raw.name_of(part))
        part.get_content_charset()
        for defect in part.defects:
            if isinstance(defect, errors.NoBoundaryInMultipartDefect | errors.StartBoundaryNotFoundDefect):
                raise PostfachError("A multipart's Content-Type names no boundary, or one that its body does not hold.")


def _needs_encoding(part: Entity) -> bool:
    # `get_payload` would decode the bytes beyond ASCII, and so miscount a line's length.
    return _encoding(part) == "binary" or not _fits(vars(part)["_payload"].encode("ascii", "surrogateescape"))


def _fits(content: bytes) -> bool:
    return b"\0" not in content and max(map(len, content.splitlines()), default=0) <= MAX_LINE_LENGTH


def _encoded(entity: Entity, unfit: list[Entity]) -> bytes:
    """The body with these parts in base64."""
    if any(part.get_content_type() == "multipart/signed" for part in entity.walk()):
        raise invalid(
            f"A part is binary or has a line above {MAX_LINE_LENGTH} bytes, and encoding it would break the mail's "
            "signature. Encode it before you sign."
        )
    for part in unfit:
        content = raw.content_of(part)
        is_lines = part.get_content_maintype() == "text" and _encoding(part) not in ("base64", "binary")
        part.set_payload(base64.encodebytes(_with_crlf(content) if is_lines else content).decode())
        del part[_ENCODING]
        part[_ENCODING] = "base64"
    written = io.BytesIO()
    try:
        BytesGenerator(written, mangle_from_=False, maxheaderlen=0).flatten(entity)
    except (errors.MessageError, ValueError):
        raise invalid(f"A line has more than {MAX_LINE_LENGTH} bytes, and its part cannot be encoded.") from None
    return written.getvalue().partition(b"\n\n")[2]


def _encoding(part: Entity) -> str:
    return str(part.get(_ENCODING, "")).strip().lower()


def _with_crlf(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\n", b"\r\n")
