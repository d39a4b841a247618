"""Decides what of an event's mail may be shown, and when it is wiped. Every reader and writer asks here."""

from postfach.domain.event import Event
from postfach.domain.jobs.job import Wipe
from postfach.domain.tenancy.settings import Settings
from postfach.domain.values import Value


class Secrecy(Value):
    # When the mail's message is wiped. Only a message that is never wiped may be shown.
    wipe: Wipe
    # Whether the subject may be stored and shown apart from the message, so that it outlives a wipe.
    keeps_subject: bool
    # Whether the event's data and a composed mail's content may be kept and shown. Data under a secret name never is.
    keeps_data: bool


def of(event: Event | None, settings: Settings) -> Secrecy:
    """How secret an event's mail is. The site's current settings decide, also for mail stored under earlier ones.

    Any of a custom mail's data may be a login link, so it is secret unless the site says otherwise. An event that is
    not at hand is taken for such a mail's.
    """
    is_custom = not event or event.is_custom_mail
    keeps_data = not is_custom or settings.keep_content is True
    if event and event.holds_secret:
        # A composed mail's secret is within its content. An account event has its secrets apart, until its job is made.
        return Secrecy(Wipe.WHEN_FINISHED, keeps_subject=False, keeps_data=keeps_data and not event.composition)
    return Secrecy(Wipe.NEVER if keeps_data else Wipe.WHEN_SENT, is_custom and bool(settings.keep_content), keeps_data)
