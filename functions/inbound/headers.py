"""Reads a received mail's headers. SES puts its own first, so of each name only the first is believed."""

import contextlib
import hashlib
import re
from email import policy
from email.parser import HeaderParser
from email.utils import getaddresses

from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.domain.mail.received import Head
from postfach.mime import fields

_MAX_HEAD_BYTES, _MAX_HEADER_LENGTH, _MAX_RECIPIENTS = 500_000, 10_000, 50
_END_OF_HEAD = re.compile(rb"\n\r?\n|\Z")
# The end of SES's Authentication-Results. What comes before it quotes the sender, who could spell a verdict there.
_VERDICTS = re.compile(r"((?:; dkim=\w+(?: header\.[id]=[^\s;]+)?)*); dmarc=(\w+)(?: header\.from=([^\s;]+))?;?$")
_SIGNER = re.compile(r"dkim=pass header\.[id]=(?:[^\s;]*@)?([^\s;]+)")
_AUTOMATIC = {
    "Auto-Submitted": r"(?!no\b)\w",
    "Content-Type": "multipart/report",
    "From": r"(?:.*<)?(?:mailer-daemon|postmaster)\b",
    "Precedence": "auto.reply",
    "Return-Path": "<>",
    "X-Apple-Action": "vacation",
    "X-Autoreply": ".",
    "X-Autorespond": ".",
}


class Headers:
    def __init__(self, mail: bytes) -> None:
        end = _END_OF_HEAD.search(mail, 0, _MAX_HEAD_BYTES)
        assert end
        self._all = HeaderParser().parsestr(mail[: end.start()].decode(errors="replace"))
        self._body = memoryview(mail)[end.end() :]

    @property
    def is_automatic(self) -> bool:
        """Whether it is an automatic reply or a delivery report."""
        return any(re.match(pattern, self._first(name), re.IGNORECASE) for name, pattern in _AUTOMATIC.items())

    @property
    def destinations(self) -> list[str]:
        """The mail's known recipients: the first envelope recipient, which is all that SES records, then To and Cc."""
        noted = re.findall(r" for <?([^\s<>;]+)>?;", self._first("Received"))
        return [*noted[-1:], *(address for _, address in self._mailboxes("To", "Cc"))]

    def head(self) -> Head:
        senders = self._mailboxes("From")
        name, sender = senders[0] if senders else ("", Address(""))
        passed, fails_dmarc = self._authentication(sender)
        message_id = self._first("Message-ID")
        return Head(
            self._fingerprint(),
            sender,
            _decoded(name)[:200],
            tuple(address for _, address in self._mailboxes("To", "Cc")[:_MAX_RECIPIENTS]),
            _decoded(self._first("Subject"))[:300],
            message_id if fields.is_message_id(message_id) else "",
            is_verified=len(senders) == 1 and any(_are_aligned(domain, sender.domain) for domain in passed),
            fails_dmarc=fails_dmarc,
            has_virus=self._first("X-SES-Virus-Verdict") == "FAIL",
        )

    def _authentication(self, sender: Address) -> tuple[list[str], bool]:
        """The domains for which SPF, DKIM or DMARC has passed, and whether DMARC has failed."""
        results = self._first("Authentication-Results").lower()
        verdicts = _VERDICTS.search(results) if results.startswith("amazonses.com;") else None
        if not verdicts:
            return [], False
        signatures, dmarc, checked_domain = verdicts.groups()
        passed = _SIGNER.findall(signatures)
        if results.startswith("amazonses.com; spf=pass"):
            passed.append(self._first("Return-Path").strip("<>").rpartition("@")[2].lower())
        if dmarc == "pass":
            passed.append(checked_domain or sender.domain)
        return passed, dmarc == "fail"

    def _fingerprint(self) -> str:
        digest = hashlib.sha256("\n".join(map(self._first, ("Message-ID", "From", "Date", "Subject"))).encode())
        digest.update(self._body)
        return digest.hexdigest()[:20]

    def _first(self, name: str) -> str:
        return " ".join(self._all.get(name, "")[:_MAX_HEADER_LENGTH].split())

    def _mailboxes(self, *names: str) -> list[tuple[str, Address]]:
        found = []
        for value in [value for name in names for value in self._all.get_all(name, [])[:5]]:
            # Comments in an address may be nested deeper than the parser can follow.
            with contextlib.suppress(RecursionError):
                found += getaddresses([" ".join(value[:_MAX_HEADER_LENGTH].split()).strip(",")])
        return [(name, _address(address)) for name, address in found[: 2 * _MAX_RECIPIENTS] if address]


def _address(written: str) -> Address:
    """An address in its usual spelling, or as it is written if it is none that Postfach could send to."""
    try:
        return Address.parse(written)
    except Invalid:
        return Address(written[:254])


def _decoded(text: str) -> str:
    try:
        return str(policy.default.header_factory("name", text[:2000]))
    except ValueError:
        return text


def _are_aligned(one: str, other: str) -> bool:
    """Whether two domains are the same, or one lies within the other."""
    shorter, longer = sorted((one, other), key=len)
    return "." in shorter and f".{longer}".endswith(f".{shorter}")
