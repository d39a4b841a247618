"""The built-in mailbox: an SMTP server that keeps the latest mails in memory, and beside them alerts and calls."""

import contextlib
import email
import email.policy
import itertools
from collections import deque
from collections.abc import Callable, Iterator
from datetime import datetime
from email.message import EmailMessage
from email.utils import make_msgid
from typing import Any, NamedTuple

from aiosmtpd.controller import Controller

from postfach.foundation import clock
from postfach.local.emulator import HOST, free_port
from postfach.local.inbound import Refused

_KEPT = 500


class Received(NamedTuple):
    number: int
    at: datetime
    recipients: list[str]
    raw: bytes

    @property
    def message(self) -> EmailMessage:
        return email.message_from_bytes(self.raw, policy=email.policy.default)

    @property
    def files(self) -> list[EmailMessage]:
        return [part for part in self.message.walk() if part.get_filename()]

    def part(self, subtype: str) -> str:
        found = self.message.get_body((subtype,))
        return str(found.get_content()) if found else ""

    @property
    def answered_to(self) -> list[str]:
        return [one.addr_spec for one in (self.message["Reply-To"] or self.message["From"]).addresses]

    def answer(self, text: str) -> bytes:
        """Builds a reply to this mail with the given text, as the recipient's mail program would."""
        own, reply = self.message, EmailMessage(email.policy.SMTP)
        reply["From"], reply["To"] = self.recipients[0], own["Reply-To"] or own["From"]
        reply["Subject"] = "Re: " + own.get("Subject", "").removeprefix("Re: ")
        reply["Date"], reply["Message-ID"] = clock.now(), make_msgid(domain="mailbox.example")
        reply["In-Reply-To"] = own.get("Message-ID", "")
        quoted = "".join(f"> {line}\n" for line in self.part("plain").splitlines())
        reply.set_content(f"{text}\n\nOn {self.at:%d %B %Y}, {own['From']} wrote:\n{quoted}")
        return reply.as_bytes()


class Alert(NamedTuple):
    at: datetime
    subject: str
    text: str


class Call(NamedTuple):
    number: int
    at: datetime
    headers: list[tuple[str, str]]
    body: Any


class Mailbox:
    def __init__(self) -> None:
        # Hands a mail to SES's stand-in, given its recipients.
        self.receive: Callable[[bytes, list[str]], None] = lambda *_: None
        self.mails: deque[Received] = deque(maxlen=_KEPT)
        self.alerts: deque[Alert] = deque(maxlen=_KEPT)
        self.calls: deque[Call] = deque(maxlen=_KEPT)
        self._numbers, self._call_numbers = itertools.count(1), itertools.count(1)

    def take(self, mail: bytes, recipients: list[str]) -> None:
        """Stores a mail in the local mailbox, and also delivers it as inbound mail if it is addressed to Postfach."""
        self.mails.append(Received(next(self._numbers), clock.now(), recipients, mail))
        with contextlib.suppress(Refused):
            self.receive(mail, recipients)

    def take_call(self, headers: list[tuple[str, str]], body: object) -> None:
        self.calls.append(Call(next(self._call_numbers), clock.now(), headers, body))

    @contextlib.contextmanager
    def listening(self) -> Iterator[str]:
        """Runs the SMTP server, and yields its HOST:PORT."""
        controller = Controller(self, HOST, free_port(), server_hostname="mailbox", ready_timeout=30)
        controller.start()
        try:
            yield f"{HOST}:{controller.port}"
        finally:
            controller.stop()

    async def handle_DATA(self, server: object, session: object, envelope: Any) -> str:
        self.take(envelope.content, envelope.rcpt_tos)
        return "250 OK"
