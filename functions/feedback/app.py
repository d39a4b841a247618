"""SES's events come through SNS: in any order, more than once, and even before the dispatcher's own write."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.feedback import ses_events
from postfach import wiring
from postfach.domain import lifecycle, mail_types
from postfach.domain.mail import Delivery, Mail
from postfach.domain.news import News
from postfach.domain.people import Suppression
from postfach.pipeline import progress, settling
from postfach.runtime.entry import Payload, entry
from postfach.store import mails, sending
from postfach.store.table import Write


@entry
def lambda_handler(payload: Payload, context: LambdaContext) -> None:
    for record in payload["Records"]:
        # Under a redirect, a bounce says nothing about the mail's own recipient.
        redirected = wiring.current().environment.redirect_all_to is not None
        if news := ses_events.read(record["Sns"]["Message"], may_suppress=not redirected):
            _record(news)


def _record(news: News) -> None:
    now = wiring.now()
    heard = progress.apply(
        mails.get(news.mail), lambda mail: lifecycle.hear(mail, news, now), lambda mail: _suppression(mail, news)
    )
    if heard:
        settling.settle(heard)


def _suppression(mail: Mail, news: News) -> list[Write]:
    """It is written together with the mail, so that it cannot outlive an erasure that came in between."""
    # After an admin's retry, the news may be about an earlier round and another address.
    recipient = mail.to if mail.round == news.round else news.recipient
    if not (news.suppresses and news.delivery and recipient and mail.went_to(recipient)):
        return []
    only_digests = news.delivery is Delivery.COMPLAINED and mail_types.is_digest(mail.template)
    if only_digests and sending.suppression(mail.scope, recipient.digest):
        return []
    entry = Suppression(mail.scope.tenant, recipient.digest, news.delivery, wiring.now(), mail.id, only_digests)
    return [sending.put_suppression(entry)]
