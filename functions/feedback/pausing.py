"""Counts a site's bounces and complaints, and pauses the site if its application mail endangers the SES account."""

from postfach import clock
from postfach.domain.alerts import AlertKind
from postfach.domain.mail import reputation
from postfach.domain.mail.delivery_report import DeliveryReport
from postfach.domain.mail.mail import Delivery, MailJob
from postfach.services.alerts import form_alerts
from postfach.store.mail import holds, reputations


def count(before: MailJob, after: MailJob, report: DeliveryReport) -> None:
    if (
        not after.payload.can_be_paused
        or before.payload.delivery is after.payload.delivery
        or report.delivery is Delivery.DELAYED
    ):
        return
    now, site = clock.now(), after.scope
    amounts = {reputation.REPORTED: int(before.payload.delivery in (None, Delivery.DELAYED))}
    if report.suppresses:
        amounts[reputation.COMPLAINED if report.delivery is Delivery.COMPLAINED else reputation.BOUNCED] = 1
    today = reputations.add(site, now, amounts)
    # Today is also judged alone, so that a good yesterday cannot hide a bad today.
    is_dangerous = report.suppresses and (
        reputation.is_dangerous(today) or reputation.is_dangerous(today + reputations.yesterday(site, now))
    )
    if is_dangerous and site not in holds.get().paused_sites:
        form_alerts.raise_at(AlertKind.PAUSED, site, now.replace(second=0, microsecond=0), now)
        holds.change(lambda latest: latest.pausing(site))
