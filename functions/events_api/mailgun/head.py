"""A raw mail's headers, repaired as a mail server would. A header that two layers wrote becomes one."""

import re
from collections import defaultdict

import webencodings

from functions.events_api.composed import headers
from functions.events_api.composed.errors import invalid
from postfach.domain.mail.message import Headers
from postfach.mime import fields

# Beside the reserved headers, these never go out. Mailgun would take its own off too, and cron lists its environment,
# where the API key may be.
_DROPPED = re.compile("mime-version|content-length|x-mailgun-.*|x-cron-env", re.IGNORECASE)
_REPEATABLE = re.compile("comments|keywords|x-.*", re.IGNORECASE)
_CHARSET = re.compile(rb'(?i)charset\s*=\s*"?([\w:.-]+)')


class Head:
    def __init__(self, given: list[tuple[str, bytes]]) -> None:
        declared = _CHARSET.search(b"".join(value for name, value in given if name.lower() == "content-type"))
        pairs = ((name, text_of(value, declared[1].decode() if declared else "")) for name, value in given)
        self._headers = [(name, value) for name, value in dict.fromkeys(pairs) if value]
        for name, value in self._headers:
            headers.check(name, value)

    def values(self, name: str) -> list[str]:
        return [value for given, value in self._headers if given.lower() == name.lower()]

    def subject(self) -> str:
        return fields.decoded("".join(self.values("Subject")[-1:]))

    def own(self) -> Headers:
        """The headers that go out with the mail, apart from its addresses."""
        own, by_name = [], defaultdict[str, list[tuple[str, str]]](list)
        for name, value in self._headers:
            if headers.RESERVED.fullmatch(name) or _DROPPED.fullmatch(name):
                continue
            if _REPEATABLE.fullmatch(name):
                own.append((name, value))
            else:
                by_name[name.lower()].append((name, value))
        own += [(same[0][0], _merged(name, [value for _, value in same])) for name, same in by_name.items()]
        # Decoding a subject and encoding it anew would spoil one in a charset that Python does not know.
        return (*own, *(("Subject", value) for value in self.values("Subject")[-1:] if value.isascii()))


def charset_of(text: bytes, declared: str = "") -> str:
    """UTF-8 if the bytes are that. Otherwise the declared charset, or the one that the web assumes without any."""
    try:
        text.decode()
    except UnicodeDecodeError:
        return declared if webencodings.lookup(declared) not in (None, webencodings.UTF8) else "windows-1252"
    return "utf-8"


def text_of(value: bytes, declared: str = "") -> str:
    """A header's value as one line of text."""
    return fields.one_line(headers.unfolded(webencodings.decode(value, charset_of(value, declared))[0]))


def _merged(name: str, values: list[str]) -> str:
    """The one value of a header that may come only once. SES refuses a mail with a second."""
    match name:
        case "list-unsubscribe":
            return ", ".join(values)
        case "references":
            return " ".join(values)
        case "content-transfer-encoding":
            # `8bit` only says that its layer has encoded nothing.
            applied = [value for value in values if value.lower() in ("base64", "quoted-printable")]
            _refuse_differing(name, applied)
            return (applied or values)[-1]
        case "content-type":
            bounded = [value for value in values if "boundary" in value.lower()]
            _refuse_differing(name, [value.partition(";")[0] for value in bounded or values])
            return (bounded or [value for value in values if "charset" in value.lower()] or values)[-1]
    # A library writes its own header first, and then the one that the application has set.
    return values[-1]


def _refuse_differing(name: str, values: list[str]) -> None:
    if len({value.strip().lower() for value in values}) > 1:
        raise invalid(f"The header {name.title()} is given twice, and the body could be read either way.")
