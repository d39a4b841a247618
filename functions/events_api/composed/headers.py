"""Reads a composed mail's own headers, and bounds the size of all its headers."""

import re
from collections.abc import Iterable, Mapping

from functions.events_api.composed.errors import invalid
from postfach.domain.mail.composition import Composition
from postfach.domain.mail.message import Headers
from postfach.mime import builder
from postfach.mime.fields import MAX_LINE_LENGTH, header_lines

# SES refuses a long header and a long header section, and documents the size of neither. Gmail takes 32 KB in one
# header. sendmail takes 32 KB in all, of which half is left for what is added on the way, such as signatures.
_MAX_HEADER_BYTES = 8_000
_MAX_SECTION_BYTES = 16_000
# These headers are ignored. Rails forwards them from the MIME message that it has built itself.
_PASSED_OVER = ("content-transfer-encoding", "mime-version")
# The headers that Postfach writes itself, or that would speak for another sender or steer SES.
RESERVED = re.compile(
    "from|to|cc|bcc|subject|reply-to|sender|return-path|received|dkim-signature|x-original-to|resent-.*|x-ses-.*",
    re.IGNORECASE,
)
_OF_THE_BODY = re.compile("content-(?!language).*", re.IGNORECASE)


def read(given: Mapping[str, str | int]) -> Headers:
    """Reads the `headers` of a mail in Resend's format."""
    pairs = ((name, unfolded(str(value))) for name, value in given.items())
    own = tuple((name, value) for name, value in pairs if value.strip() and name.lower() not in _PASSED_OVER)
    for name, value in own:
        check(name, value)
        if RESERVED.fullmatch(name) or _OF_THE_BODY.fullmatch(name):
            raise invalid(f"Postfach sets the header {name} itself.")
    _refuse_repeated(name for name, _ in own)
    return own


def unfolded(value: str) -> str:
    return re.sub(r"\r?\n(?=[ \t])", "", value)


def check(name: str, value: str) -> None:
    if not re.fullmatch(r"[!-9;-~]{1,76}", name) or re.search(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]", value):
        raise invalid(f"The header {name[:80]!r} holds a character that a header cannot.")
    # The raw size is checked first, as encoding is slow and makes nothing shorter.
    _check_size(name, len(value.encode()))


def _refuse_repeated(names: Iterable[str]) -> None:
    """Refuses a header that is given twice, as SES does a second `References`, `List-Unsubscribe` and many others."""
    seen = set[str]()
    for name in names:
        if name.lower() in seen:
            raise invalid(f"The header {name} is given twice.")
        seen.add(name.lower())


def metadata(own: Headers) -> dict[str, str]:
    """The headers that begin with X-, in which clients keep their own data."""
    return {name: value for name, value in own if name.lower().startswith("x-")}


def check_sizes(composed: Composition, subject: str, own: Headers) -> None:
    """Refuses headers that are too large. Each is measured as it will go out: with its name, encoded and folded."""
    total = 0
    for name, value in builder.requested_headers(composed, composed.sender, subject, own):
        lines = header_lines([(name, value)])
        _check_size(name, len(lines))
        if any(len(line) > MAX_LINE_LENGTH for line in lines.split(b"\r\n")):
            longest = MAX_LINE_LENGTH - len(name) - 2
            raise invalid(f"The header {name} needs a blank at least every {longest} characters.")
        total += len(lines)
        if total > _MAX_SECTION_BYTES:
            raise invalid(
                f"The addresses with their names, the subject and `headers` may have {_MAX_SECTION_BYTES:,} bytes "
                "together, once they are encoded."
            )


def _check_size(name: str, size: int) -> None:
    if size > _MAX_HEADER_BYTES:
        raise invalid(f"The header {name} may have {_MAX_HEADER_BYTES:,} bytes, once it is encoded.")
