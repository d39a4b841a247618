"""What a mail transport is given, and what it must do."""

from datetime import datetime
from typing import Protocol

from postfach.domain.address import Address
from postfach.domain.jobs.outcome import Outcome
from postfach.domain.values import Value


class Envelope(Value):
    mail: str
    round: int
    sender: Address
    to: Address
    raw: bytes
    # When the transport must stop waiting for an answer. The function needs its remaining time to record the outcome.
    answer_by: datetime


class MailTransport(Protocol):
    # What an attempt records as its provider.
    name: str

    def send(self, envelope: Envelope) -> Outcome:
        """Makes one attempt to send the mail, and never repeats it."""
