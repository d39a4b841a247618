"""The mail that an application's event deserves."""

from datetime import datetime

from msgspec.structs import replace

from postfach.domain import lifecycle
from postfach.domain.event import Event
from postfach.domain.mail import Mail
from postfach.domain.settings import Settings


def plan(event: Event, settings: Settings, now: datetime) -> list[Mail]:
    if not (event.template and event.email):
        return []
    retries = lifecycle.CODE_RETRIES if event.express else lifecycle.ACCOUNT_RETRIES
    mail = lifecycle.request(event, event.template, event.email, now, retries, languages=event.languages)
    confidential = event.is_confidential(settings)
    secrets = event.data | event.secrets if confidential else event.secrets
    return [replace(mail, secrets=secrets, sensitive=bool(event.secrets), confidential=confidential)]
