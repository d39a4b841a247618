"""Sends the mail that a queue message names: load, decide, build, claim, send, record.

The job's state in the table decides what happens, so a needless queue message does nothing.
"""

from datetime import datetime, timedelta

from msgspec.structs import replace

from functions.dispatcher.bodies import LastBody
from functions.dispatcher.pacing import Pacer
from postfach.domain import ids
from postfach.domain.address import Address
from postfach.domain.alerts import AlertKind
from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.job import FailureReason
from postfach.domain.jobs.outcome import Outcome, Verdict
from postfach.domain.mail import mail_jobs
from postfach.domain.mail.mail import MailJob
from postfach.domain.mail.outgoing import Outgoing
from postfach.foundation import clock, telemetry
from postfach.foundation.topology import Environment
from postfach.mime import builder
from postfach.services.alerts.advice import Alert
from postfach.services.jobs import short_waits, transitions
from postfach.services.jobs.finalize import Finalizer
from postfach.services.jobs.transitions import Near
from postfach.store import Write, retry_on_conflict
from postfach.store.mail import holds, mails, messages, outgoing
from postfach.transport.bucket import Bucket
from postfach.transport.outgoing import Envelope, MailTransport
from postfach.transport.queues import Queues

# The seconds that an express mail waits before each new try when throttled. A throttled mail has not left.
_PAUSES = (0.2, 0.4, 0.8, 1.6)


class Dispatcher:
    def __init__(
        self, environment: Environment, transport: MailTransport, bucket: Bucket, queues: Queues, finalizer: Finalizer
    ) -> None:
        self._environment, self._transport, self._bodies = environment, transport, LastBody(bucket)
        self._queues, self._finalizer, self._pacer = queues, finalizer, Pacer(environment.send_rate)

    @retry_on_conflict
    def dispatch(self, job_id: str, batch: outgoing.Batch, near: Near, answer_by: datetime) -> None:
        if not ids.MAIL_ID.fullmatch(job_id):
            raise ValueError("This is not a job's id.")
        if (mail := batch.load(job_id)) and mail.is_claimable(clock.now()):
            self._dispatch(mail, near, answer_by)

    def _dispatch(self, mail: Outgoing, near: Near, answer_by: datetime) -> None:
        job, sender = mail.job, mail.sender(self._environment.sender).address
        envelope = self._envelope(mail, answer_by)
        if not envelope:
            return
        if blocking := mail.blocking(sender):
            mail = replace(mail, holds=holds.save(mail.holds.probing(blocking, clock.now())))

        if not job.express:
            self._pacer.take_turn()
        claimed = mails.save(lifecycle.claim(job, self._transport.name, clock.now()))
        outcome = self._send(job, envelope)
        self._record(mail, near, claimed, outcome, sender)

    def _envelope(self, mail: Outgoing, answer_by: datetime) -> Envelope | None:
        """Builds what is handed to the provider, or saves the job's new state and gives `None` if it does not go now.

        The MIME message is built before the claim, as any error after that leaves it unknown whether the mail has left.
        """
        job, sender = mail.job, mail.sender(self._environment.sender)
        missing = self._bodies.fetch(job.event, mail.message) if mail.message else ()
        if not job.express:
            self._pacer.wait()

        instead = mail.instead_of_sending(sender.address, missing, clock.now())
        if not instead:
            assert mail.message
            to = self._environment.redirect_all_to or job.payload.to
            try:
                raw = builder.copy(job, mail.message, self._bodies.built(), mail.addresses(to), sender, to, clock.now())
                return Envelope(job.id, job.round, sender.address, to, raw, answer_by)
            except Exception as error:
                telemetry.report(error, job.id)
                # Only the error's type is stored, as its text may quote the mail.
                cause = f"Its MIME message could not be built: {type(error).__name__}."
                instead = mail_jobs.fail(job, FailureReason.UNRENDERABLE, clock.now(), cause)
        self._follow_up(transitions.save(job, instead))
        return None

    def _record(self, mail: Outgoing, near: Near, claimed: MailJob, outcome: Outcome, sender: Address) -> None:
        now, fault = clock.now(), mail.hold_after(outcome.verdict, sender)
        if fault:
            # The hold is saved before the job is parked, as the schedule looks for jobs only under known holds.
            holds.change(lambda known: known.holding(fault, now))

        def recorded(job: MailJob) -> MailJob:
            job = mail_jobs.record(job, claimed, outcome, fault.key if fault else None, now)
            return mail_jobs.wipe(job) if mail.is_wiped_with_outcome and lifecycle.is_wipe_due(job, now) else job

        def wiping(job: MailJob) -> list[Write]:
            return [messages.delete_used_by(job)] if recorded(job).wiped and not job.wiped else []

        self._follow_up(transitions.update(claimed, recorded, wiping, near))
        if fault:
            # If this alert is lost, the hold's next probe raises it again.
            self._finalizer.alerter.announce(Alert(AlertKind.HELD, claimed.scope, claimed.id), now)
        elif outcome.verdict in (Verdict.ACCEPTED, Verdict.REFUSED):
            disproved = [*mail.holds.blocking(mail.sender_reach(sender)), mail.job.hold]
            if any(disproved):
                holds.change(lambda known: known.lifting(disproved, now))

    def _send(self, job: MailJob, envelope: Envelope) -> Outcome:
        """Hands the mail to the provider.

        Only a throttled express mail is tried again, so a mail leaves at most once.
        """
        outcome = self._transport.send(envelope)
        for pause in _PAUSES if job.express else ():
            if outcome.verdict is not Verdict.THROTTLED or clock.now() + timedelta(seconds=pause) >= job.deadline:
                break
            clock.sleep(pause)
            outcome = self._transport.send(envelope)
        return outcome

    def _follow_up(self, job: MailJob | None) -> None:
        if job:
            self._finalizer.wipe_and_alert(job)
            short_waits.enqueue(job, self._queues)
