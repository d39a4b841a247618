"""What handling an event writes, in one transaction."""

from typing import NamedTuple

from postfach.domain.event import Payload
from postfach.domain.mail.mail import MailJob
from postfach.store import Write


class Plan(NamedTuple):
    # The payload that the event is saved with once it is handled.
    payload: Payload
    jobs: list[MailJob]
    writes: list[Write]
