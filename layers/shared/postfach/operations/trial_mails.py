"""Mails that someone sends to see how they arrive. They take the same way as all others."""

from msgspec.structs import replace

from postfach import clock, intake
from postfach.domain import lifecycle, mail_types
from postfach.domain.address import Address
from postfach.domain.event import EventState
from postfach.domain.mail import Body, Mail
from postfach.domain.settings import ScopeConfig
from postfach.store import mails


def send(config: ScopeConfig, to: Address, body: Body) -> Mail:
    now = clock.now()
    received = intake.new_event(config, mail_types.TEST_MAIL, now, email=to)
    event = replace(received, state=EventState.HANDLED, due_at=None)
    requested = lifecycle.request(event, "test", to, now, lifecycle.ACCOUNT_RETRIES)
    mail = lifecycle.render(requested, {"test": "draft"}, (), False, now)
    intake.store(event, mails.put(mail), mails.put_body(mail, body))
    return mail
