"""Reads the header section of a raw mail, or names what is wrong with it."""

import codecs
import re
from email.parser import HeaderParser

from functions.events_api.composed import headers
from functions.events_api.composed.errors import invalid
from postfach.domain.mail.message import Headers
from postfach.mime import fields, raw

_MAX_BYTES = 64_000
_END = re.compile(rb"(?:\A|\n)\r?\n")
# Beside the reserved headers, these never go out. Mailgun would take its own off too, and cron lists its environment,
# where the API key may be.
_DROPPED = re.compile("mime-version|content-length|x-mailgun-.*|x-cron-env", re.IGNORECASE)
_REPEATABLE = re.compile("comments|keywords|x-.*", re.IGNORECASE)


class Head:
    def __init__(self, message: bytes) -> None:
        """Splits a mail into its headers and `body`. A text that begins with no header is all body, as for sendmail."""
        message = message.removeprefix(codecs.BOM_UTF8)
        end = found.end() if (found := _END.search(message)) else len(message)
        # Latin-1 carries the bytes through the parser unchanged.
        parsed = HeaderParser().parsestr(message[: min(end, _MAX_BYTES)].decode("latin-1"))
        if parsed.keys() and end > _MAX_BYTES:
            raise invalid(f"The headers may have {_MAX_BYTES:,} bytes, and must end with an empty line.")
        # The parser takes all after a broken line for the body, where everyone would read a `Bcc`.
        if parsed.keys() and (parsed.defects or parsed.get_payload()):
            line = str(parsed.get_payload()).partition("\n")[0].strip()[:80]
            raise invalid(f"The line {line!r} is no header. Headers are `Name: value`, and end with an empty line.")
        self.body = message[end:] if parsed.keys() or not parsed.get_payload() else message
        pairs = ((name, _value(name, value)) for name, value in parsed.raw_items())
        self._headers = [(name, value) for name, value in dict.fromkeys(pairs) if value]

    def values(self, name: str) -> list[str]:
        return [value for given, value in self._headers if given.lower() == name.lower()]

    def subject(self) -> str:
        headers.refuse_repeated("Subject" for _ in self.values("Subject"))
        return fields.decoded("".join(self.values("Subject")))

    def own(self) -> Headers:
        """The headers that go out as they came."""
        own = [one for one in self._headers if not (headers.RESERVED.fullmatch(one[0]) or _DROPPED.fullmatch(one[0]))]
        # Decoding a subject and encoding it anew would spoil one in a charset that Python does not know.
        own += [("Subject", value) for value in self.values("Subject")[:1] if value.isascii()]
        headers.refuse_repeated(name for name, _ in own if not _REPEATABLE.fullmatch(name))
        for name, value in own:
            if raw.is_about_body(name) and not value.isascii():
                raise invalid(f"The header {name} must be ASCII. Encode a file's name as RFC 2231 describes.")
        return tuple(own)


def _value(name: str, sent: str) -> str:
    try:
        value = headers.unfolded(sent.encode("latin-1").decode()).strip()
    except UnicodeDecodeError:
        raise invalid(f"The header {name[:80]} is not UTF-8. Write other charsets as encoded words.") from None
    headers.check(name, value)
    return value
