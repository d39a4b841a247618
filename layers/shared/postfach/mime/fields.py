"""Encodes and folds the values of header fields."""

import re
from collections.abc import Iterable
from email import policy
from email.header import Header
from email.utils import quote

from postfach.domain.address import Address
from postfach.domain.mail.message import without_nul

MAX_SUBJECT_LENGTH = 900
MAX_LINE_LENGTH = 998
# SES refuses a longer address field. It counts the encoded name with the address.
_MAX_MAILBOX_BYTES = 320
_DOT_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+(?:\.[\w!#$%&'*+/=?^`{|}~-]+)*"
_MESSAGE_ID = re.compile(rf"<{_DOT_ATOM}@{_DOT_ATOM}>", re.ASCII)
# Gmail refuses a longer Message-ID.
_MAX_MESSAGE_ID_LENGTH = 500
_NAMES_A_MAILBOX = re.compile(r"(?i)from|cc|sender|list-id|(.*-)?to")
_BREAKS = re.compile(r"\r\n|[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def is_message_id(value: str) -> bool:
    return len(value) <= _MAX_MESSAGE_ID_LENGTH and bool(_MESSAGE_ID.fullmatch(value.strip()))


def header_lines(headers: Iterable[tuple[str, str | None]]) -> bytes:
    """Joins headers into lines. The values must be encoded and folded already. A header without one is left out."""
    lines = "".join(f"{name}: {value}\n" for name, value in headers if value)
    return lines.replace("\n", "\r\n").encode("ascii")


def subject(text: str) -> str:
    return encoded_words(_shortened(text, MAX_SUBJECT_LENGTH))


def header_value(name: str, value: str) -> str:
    """Encodes and folds a header's value. ASCII stays as it is, folded only at its own blanks and only if need be."""
    if not value.isascii():
        # An address or an id within an encoded word would no longer be one.
        named = re.fullmatch(r'"?([^<>]+?)"? ?(<[!-~]+>)', value)
        text, address = (named[1], f"\n {named[2]}") if named and _NAMES_A_MAILBOX.fullmatch(name) else (value, "")
        return Header(text, "utf-8", header_name=name).encode() + address
    lines = [f"{name}:"]
    for word in re.findall(r"[ \t]+[^ \t]+", f" {value.strip()}"):
        if len(lines[-1]) + len(word) > MAX_LINE_LENGTH and lines != [f"{name}:"]:
            lines.append("")
        lines[-1] += word
    return "\n".join(lines).removeprefix(f"{name}:").removeprefix(" ")


def decoded(value: str) -> str:
    """A header's text with its encoded words decoded. What cannot be decoded becomes a replacement character."""
    try:
        return str(policy.default.header_factory("name", value))
    except UnicodeError:
        return value


def file_name(name: str) -> str:
    """An attachment's name as it goes out."""
    return one_line(name) or "attachment"


def one_line(text: str) -> str:
    return _BREAKS.sub(" ", without_nul(text)).strip()


def _shortened(text: str, longest: int) -> str:
    line = one_line(text)
    return line if len(line) <= longest else line[: longest - 1] + "…"


def is_plain(text: str) -> bool:
    return text.isascii() and "=?" not in text


def encoded_words(text: str) -> str:
    return text if is_plain(text) else Header(text, "utf-8", header_name="Reply-To").encode()


def mailbox(name: str, address: Address) -> str:
    """Encodes a name and an address for a header. The name is shortened until the field fits, never the address."""
    name = _shortened(name, _MAX_MAILBOX_BYTES)
    while name.rstrip("…"):
        field = f'"{quote(name)}" <{address}>' if is_plain(name) else f"{encoded_words(name)}\n <{address}>"
        size = len(field.replace("\n", "\r\n"))
        if size <= _MAX_MAILBOX_BYTES:
            return field
        # The name is cut in proportion, and by a tenth at least, as encoding is slow and a stranger chooses the name.
        name = _shortened(name, int(len(name) * min(0.9, _MAX_MAILBOX_BYTES / size)))
    return str(address)
