"""A mail address in the form that SES can take."""

import contextlib
import hashlib
import re
import unicodedata
from typing import Self

from postfach.domain.errors import Invalid

_MAX_INPUT_LENGTH = 1000
_PUNYCODE = re.compile(r"(?<![\w-])xn--[a-z0-9-]{1,59}(?![\w@-])")


class Address(str):
    """A mail address: an ASCII local part in its own letter case, and a lower-case Punycode domain."""

    @classmethod
    def parse(cls, typed: str) -> Self:
        if len(typed) > _MAX_INPUT_LENGTH:
            raise Invalid("typed.long_address")
        text = trim(typed)
        # Importing `email_validator` is slow, and most functions only pass addresses on.
        from email_validator import EmailNotValidError, validate_email

        try:
            checked = validate_email(text, check_deliverability=False, allow_smtputf8=False, strict=True)
        except EmailNotValidError as error:
            raise Invalid("typed.address", typed=text, cause=error) from None
        # Mail programs would decode this as an encoded word, and answer someone else.
        if re.search(r"=\?.*\?[bq]\?", text, re.IGNORECASE):
            raise Invalid("typed.address", typed=text, cause="It holds an encoded word.")
        return cls(f"{text.rpartition('@')[0]}@{checked.ascii_domain}")

    @property
    def domain(self) -> str:
        return self.rpartition("@")[2]

    @property
    def mention(self) -> re.Pattern[str]:
        """A pattern that finds the address in a text, also with a Unicode domain, but not within a longer address."""
        import idna

        local, domains = self.rpartition("@")[0], {self.domain}
        with contextlib.suppress(idna.IDNAError):
            domains.add(idna.decode(self.domain))
        spelt = f"{re.escape(local)}@(?:{'|'.join(map(re.escape, domains))})"
        return re.compile(rf"(?<![a-z0-9_+-])(?<![a-z0-9]\.){spelt}(?![.-]?[a-z0-9])", re.IGNORECASE)

    @property
    def hash(self) -> str:
        """The SHA-256 by which an address is looked up. It is the same in any letter case."""
        return hashlib.sha256(self.lower().encode()).hexdigest()


def parse_domain(typed: str) -> str:
    try:
        return Address.parse(f"a@{typed.strip().removeprefix('@')}").domain
    except Invalid:
        raise Invalid("typed.domain", typed=typed[:100]) from None


def readable(text: str) -> str:
    """The text with its domains as people write them, such as `müller.example` for `xn--mller-kva.example`."""
    return _PUNYCODE.sub(lambda label: _decoded(label[0]), text)


def _decoded(label: str) -> str:
    import idna

    try:
        decoded = idna.decode(label)
    except idna.IDNAError:
        return label
    # A Cyrillic or Greek letter among Latin ones is most likely meant to deceive, so such a label stays Punycode.
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in decoded}
    return label if "LATIN" in scripts and scripts & {"CYRILLIC", "GREEK"} else decoded


def trim(text: str) -> str:
    """Drops the blanks and invisible characters that copying and pasting leaves at both ends."""
    return text.strip("".join(c for c in set(text) if c.isspace() or unicodedata.category(c) == "Cf"))
