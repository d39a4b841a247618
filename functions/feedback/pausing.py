"""Counts a site's bounces and complaints, and pauses the stream of its mail that endangers the SES account."""

from postfach.domain.alerts import AlertKind
from postfach.domain.jobs.holds import Stream
from postfach.domain.mail import reputation
from postfach.domain.mail.delivery_report import DeliveryReport
from postfach.domain.mail.mail import Delivery, MailJob
from postfach.foundation import clock
from postfach.services.alerts import form_alerts
from postfach.store.mail import holds, reputations

_ALERTS = {
    Stream.APPLICATION: AlertKind.PAUSED,
    Stream.CONFIRMATIONS: AlertKind.CONFIRMATIONS_PAUSED,
    Stream.REPLIES: AlertKind.REPLIES_PAUSED,
}


def count(before: MailJob, after: MailJob, report: DeliveryReport) -> None:
    pause, now = reputation.pause_for(after), clock.now()
    if not pause or before.payload.delivery is after.payload.delivery or report.delivery is Delivery.DELAYED:
        return
    amounts = {reputation.REPORTED: int(before.payload.delivery in (None, Delivery.DELAYED))}
    if report.suppresses:
        amounts[reputation.COMPLAINED if report.delivery is Delivery.COMPLAINED else reputation.BOUNCED] = 1
    today = reputations.add(pause, now, amounts)
    # Today is also judged alone, so that a good yesterday cannot hide a bad today.
    is_dangerous = report.suppresses and (
        reputation.is_dangerous(today) or reputation.is_dangerous(today + reputations.yesterday(pause, now))
    )
    if is_dangerous and pause not in holds.get().pauses:
        form_alerts.raise_at(_ALERTS[pause.stream], pause.site, now.replace(second=0, microsecond=0), now)
        holds.change(lambda latest: latest.pausing(pause))
