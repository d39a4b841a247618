"""Test mails, which someone sends to see how they arrive. They go through the same pipeline as all others."""

from postfach.domain import event_lifecycle
from postfach.domain.address import Address
from postfach.domain.event import TrialMail
from postfach.domain.mail import mail_jobs
from postfach.domain.mail.mail import Mail, MailJob
from postfach.domain.mail.mail_types import TEST
from postfach.domain.mail.message import Message
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.foundation import clock
from postfach.services import intake
from postfach.store import Write
from postfach.store.mail import mails, messages


def send(config: ScopeConfig, to: Address, body: Message, *also: Write) -> MailJob:
    now, payload = clock.now(), TrialMail(to)
    event = event_lifecycle.handle(event_lifecycle.receive(config, payload, now), payload)
    requested = mail_jobs.request(event, Mail(TEST, to, is_trial=True), config.settings, now)
    job = mail_jobs.render(requested, {TEST: "draft"}, (), False, now)
    intake.store(event, mails.put(job), messages.put(job, body), *also)
    return job
