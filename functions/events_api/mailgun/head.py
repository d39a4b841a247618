"""Reads the header section of a raw mail, or names what is wrong with it."""

import codecs
import re
from email import errors, policy
from email.headerregistry import AddressHeader, BaseHeader
from email.parser import HeaderParser
from typing import cast

from functions.events_api.composed import headers
from functions.events_api.composed.errors import invalid
from postfach.domain.address import Address
from postfach.domain.errors import PostfachError
from postfach.domain.mail.composition import Mailbox
from postfach.domain.mail.message import Headers
from postfach.mime import raw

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

    def mailboxes(self, name: str) -> tuple[Mailbox, ...]:
        return tuple(one for value in self.values(name) for one in mailboxes(name, value))

    def subject(self) -> str:
        headers.refuse_repeated("Subject" for _ in self.values("Subject"))
        return str(_parsed("Subject", "Subject", "".join(self.values("Subject"))))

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


def mailboxes(field: str, value: str) -> list[Mailbox]:
    """The mailboxes in a list of addresses, with those of its groups."""
    # Python would keep the blank between two encoded words of a name, which RFC 2047 drops.
    listed = cast(AddressHeader, _parsed(field, "To", re.sub(r"\?=\s+=\?", "?==?", value)))
    try:
        return [Mailbox(Address.parse(one.addr_spec), one.display_name.encode().decode()) for one in listed.addresses]
    except (PostfachError, UnicodeError) as error:
        raise invalid(f"Invalid `{field.lower()}` field. {error}") from None


def _value(name: str, sent: str) -> str:
    try:
        value = headers.unfolded(sent.encode("latin-1").decode()).strip()
    except UnicodeDecodeError:
        raise invalid(f"The header {name[:80]} is not UTF-8. Write other charsets as encoded words.") from None
    headers.check(name, value)
    return value


def _parsed(field: str, kind: str, value: str) -> BaseHeader:
    try:
        header: BaseHeader = policy.default.header_factory(kind, value)
    except Exception:
        # The parser raises errors of many kinds for malformed values, and other ones in each Python version.
        raise invalid(f"Invalid `{field.lower()}` field. It cannot be read: {value[:80]!r}.") from None
    for defect in header.defects:
        if isinstance(defect, errors.UndecodableBytesDefect | errors.CharsetError):
            raise invalid(f"Invalid `{field.lower()}` field. It holds an encoded word that cannot be decoded.")
        # The parser would skip what it did not understand, which may be a recipient.
        if "invalid address" in str(defect):
            raise invalid(f"Invalid `{field.lower()}` field. Write {value[:80]!r} as Name <address>, with commas.")
    return header
