"""The addresses at which Postfach listens to replies. Each lets its holder add a mail to one enquiry."""

import hmac
import re

from postfach.domain.address import Address
from postfach.foundation.topology import REPLY_MAILBOX
from postfach.transport.secrets import Secrets

# With the event's id, this makes a local part of 56 characters, where 64 are allowed.
_SIGNATURE_LENGTH = 24
_TOKEN = re.compile(rf"{REPLY_MAILBOX}\+([0-9a-z]{{26}})[0-9a-f]+@.*")


class ReplyAddresses:
    def __init__(self, secrets: Secrets, domain: str) -> None:
        self._secrets, self._domain = secrets, domain

    def of(self, event: str) -> Address:
        """An enquiry's address. It is all in lower case, as mail servers may change the case."""
        signature = self._secrets.sign("reply", event.encode())[:_SIGNATURE_LENGTH]
        return Address(f"{REPLY_MAILBOX}+{event.lower()}{signature}@{self._domain}")

    def read(self, address: str) -> str | None:
        """The id of the enquiry that an address names, if it is one of ours."""
        token = _TOKEN.fullmatch(address.lower())
        if token and hmac.compare_digest(token[0].encode(), self.of(token[1].upper()).encode()):
            return token[1].upper()
        return None
