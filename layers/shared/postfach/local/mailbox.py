"""The built-in mailbox: an SMTP server that keeps the latest mails in memory, and beside them alerts and calls."""

import contextlib
import email
import email.policy
import itertools
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from email.message import EmailMessage
from typing import Any, NamedTuple

from aiosmtpd.controller import Controller

from postfach import clock
from postfach.local.emulator import HOST, free_port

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
        self.mails: deque[Received] = deque(maxlen=_KEPT)
        self.alerts: deque[Alert] = deque(maxlen=_KEPT)
        self.calls: deque[Call] = deque(maxlen=_KEPT)
        self._numbers, self._call_numbers = itertools.count(1), itertools.count(1)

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

    async def handle_DATA(self, server: object, session: object, envelope: Any) -> str:  # noqa: N802
        self.mails.append(Received(next(self._numbers), clock.now(), envelope.rcpt_tos, envelope.content))
        return "250 OK"
