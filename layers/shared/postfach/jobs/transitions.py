"""Saves the steps of a mail's life, each with one conditional write."""

from collections.abc import Callable

from postfach import counting, telemetry
from postfach.domain.errors import Conflict
from postfach.domain.mail import Mail
from postfach.store import mails
from postfach.store.table import Write
from postfach.topology import Metric


def save(before: Mail, after: Mail, *also: Write) -> Mail:
    """Raises `Conflict` if the mail has moved on since it was read."""
    saved = mails.save(after, *also)
    if saved.finished and saved.status is not before.status:
        telemetry.logger.info(saved.status.value, mail=saved.id, reason=saved.reason)
        # A failure that alerts nobody must not ring the alarm either.
        telemetry.measure(Metric.MAILS_FAILED, int(saved.reason in saved.alerts))
    counting.count_mail(before, saved)
    return saved


def apply(
    mail: Mail | None, decide: Callable[[Mail], Mail], also: Callable[[Mail], list[Write]] = lambda _: []
) -> Mail | None:
    """For news that must not be dropped: decides again whenever someone else wrote first. None if it was erased."""
    while mail:
        decided, writes = decide(mail), also(mail)
        if decided == mail and not writes:
            break
        try:
            return save(mail, decided, *writes)
        except Conflict:
            mail = mails.get(mail.id)
    return mail
