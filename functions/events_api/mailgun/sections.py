"""Splits a raw mail into its headers and its body, also if a script wrote it and left the empty line out."""

import codecs
import re

from functions.events_api.composed.errors import invalid

_MAX_BYTES = 64_000
_FIELD = re.compile(rb"([!-9;-~]+)[ \t]*:(?!//)(.*(?:\n[ \t].*)*)\n?")
_EMPTY_LINE = re.compile(rb"^\r*\n", re.MULTILINE)
# What may stand above the headers: the first line of an mbox entry, or a template's stray empty lines.
_LEAD_IN = re.compile(rb"From \S+ .*\n|(?i:(\r?\n)+(?=(from|to|b?cc|subject):))")
# Any word before a colon has a header's form, so `Error: disk full` can be told from one only by its name.
_USUAL = re.compile(
    rb"from|to|b?cc|subject|reply-to|sender|date|message-id|mime-version|references|in-reply-to|return-path|received"
    rb"|auto-submitted|precedence|importance|priority|organization|user-agent|(content|list|resent|dkim|x)-.*",
    re.IGNORECASE,
)
_STEERING_LINE = re.compile(rb"^(from|to|b?cc|content-[\w-]+):", re.IGNORECASE | re.MULTILINE)


def split(mail: bytes) -> tuple[list[tuple[str, bytes]], bytes]:
    """The headers' names and values, and the body. A text without any usual header is all body, as for sendmail."""
    mail = mail.removeprefix(codecs.BOM_UTF8)
    found = _leading_fields(mail)
    if not any(_USUAL.fullmatch(field[1]) for field in found):
        return [], mail[empty_line.end() :] if (empty_line := _EMPTY_LINE.match(mail)) else mail
    if found[-1].end() > _MAX_BYTES:
        raise invalid(f"The headers may have {_MAX_BYTES:,} bytes, and must end with an empty line.")
    empty_line = _EMPTY_LINE.match(mail, found[-1].end())
    if empty_line and (_USUAL.fullmatch(found[-1][1]) or mail[empty_line.end() :].strip()):
        body = mail[empty_line.end() :]
    else:
        while not _USUAL.fullmatch(found[-1][1]):
            found.pop()
        body = mail[found[-1].end() :]
        _refuse_stray_headers(body)
    return [(field[1].decode(), field[2]) for field in found], body


def _leading_fields(mail: bytes) -> list[re.Match[bytes]]:
    found, position = [], first.end() if (first := _LEAD_IN.match(mail)) else 0
    while position <= _MAX_BYTES and (field := _FIELD.match(mail, position)):
        found.append(field)
        position = field.end()
    return found


def _refuse_stray_headers(body: bytes) -> None:
    """Refuses a broken line among the headers. As the body's first line, it would show everyone a later `Bcc`."""
    if _STEERING_LINE.search(_EMPTY_LINE.split(body, maxsplit=1)[0]):
        line = body.partition(b"\n")[0].strip()[:80].decode(errors="replace")
        raise invalid(f"The line {line!r} is no header. Headers are `Name: value`, and end with an empty line.")
