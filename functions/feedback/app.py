"""Applies SES's events to their mails.

They come through SNS: in any order, more than once, and even before the dispatcher has recorded the sending.
"""

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.feedback import pausing, ses_events
from postfach.domain.mail import mail_jobs, recipients
from postfach.domain.mail.delivery_report import DeliveryReport
from postfach.domain.mail.mail import Delivery, MailJob
from postfach.domain.people import Suppression
from postfach.foundation import clock
from postfach.runtime.entry import Payload, entry
from postfach.runtime.wiring import Wiring
from postfach.services.alerts.alerter import Alerter
from postfach.services.jobs import transitions
from postfach.services.jobs.finalize import Finalizer
from postfach.store import Write
from postfach.store.mail import mails, suppressions


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> None:
    # With `redirect_all_to`, a bounce says nothing about the mail's own recipient.
    redirected = wiring.environment.redirect_all_to is not None
    for record in payload["Records"]:
        if report := ses_events.read(record["Sns"]["Message"], may_suppress=not redirected):
            _apply(report, Finalizer(Alerter(wiring.alert_topic, wiring.environment), wiring.bucket))


def _apply(report: DeliveryReport, finalizer: Finalizer) -> None:
    before = mails.get(report.mail)
    job = transitions.update(
        before,
        lambda latest: mail_jobs.apply_report(latest, report, clock.now()),
        lambda latest: _suppression(latest, report),
    )
    if before and job:
        pausing.count(before, job, report)
        finalizer.wipe_and_alert(job)


def _suppression(job: MailJob, report: DeliveryReport) -> list[Write]:
    """The write that suppresses the recipient, if the report calls for it.

    It is committed together with the job, so that it cannot outlive an erasure that came in between.
    """
    mail = job.payload
    # After a person's retry, the report may be about an earlier round and another address.
    recipient = mail.to if job.round == report.round else report.recipient
    if not (report.suppresses and report.delivery and recipient and recipients.find(job, recipient.hash)):
        return []
    # If the files may have caused the bounce, only the try without them shows whether the address is bad.
    if report.may_blame_files and (mail.may_go_without_files or (mail.files_refused and report.round < job.round)):
        return []
    only_digests = report.delivery is Delivery.COMPLAINED and mail.type.is_digest
    if only_digests and suppressions.get(job.scope, recipient.hash):
        return []
    entry = Suppression(
        job.scope.tenant, job.scope.site, recipient.hash, report.delivery, clock.now(), job.id, only_digests
    )
    return [suppressions.put(entry)]
