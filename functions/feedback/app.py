"""SES's events come through SNS: in any order, more than once, and even before the dispatcher's own write."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.feedback import ses_events
from postfach import clock
from postfach.domain import lifecycle, mail_types
from postfach.domain.delivery_report import DeliveryReport
from postfach.domain.mail import Delivery, Mail
from postfach.domain.people import Suppression
from postfach.jobs import finalize, transitions
from postfach.runtime.entry import Payload, entry
from postfach.store import mails, suppressions
from postfach.store.table import Write
from postfach.wiring import Wiring


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> None:
    for record in payload["Records"]:
        # Under a redirect, a bounce says nothing about the mail's own recipient.
        redirected = wiring.environment.redirect_all_to is not None
        if report := ses_events.read(record["Sns"]["Message"], may_suppress=not redirected):
            _record(report)


def _record(report: DeliveryReport) -> None:
    now = clock.now()
    reported = transitions.apply(
        mails.get(report.mail),
        lambda mail: lifecycle.apply_report(mail, report, now),
        lambda mail: _suppression(mail, report),
    )
    if reported:
        finalize.finish(reported)


def _suppression(mail: Mail, report: DeliveryReport) -> list[Write]:
    """It is written together with the mail, so that it cannot outlive an erasure that came in between."""
    # After an admin's retry, the news may be about an earlier round and another address.
    recipient = mail.to if mail.round == report.round else report.recipient
    if not (report.suppresses and report.delivery and recipient and mail.went_to(recipient)):
        return []
    # The try without files shows whether the address is bad.
    if report.may_blame_files and (mail.has_files or (mail.files_refused and report.round < mail.round)):
        return []
    only_digests = report.delivery is Delivery.COMPLAINED and mail_types.is_digest(mail.template)
    if only_digests and suppressions.get(mail.scope, recipient.digest):
        return []
    entry = Suppression(mail.scope.tenant, recipient.digest, report.delivery, clock.now(), mail.id, only_digests)
    return [suppressions.put(entry)]
