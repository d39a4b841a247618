"""What handling an event writes, in one transaction."""

from typing import NamedTuple

from postfach.domain.event import Payload
from postfach.domain.mail.mail import MailJob
from postfach.store import Write


class Plan(NamedTuple):
    # As the handled event keeps it.
    payload: Payload
    jobs: list[MailJob]
    writes: list[Write]
