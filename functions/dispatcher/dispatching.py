"""One queue message: load, decide, claim, send, record. The table decides, so a needless message does nothing."""

import contextlib
from datetime import timedelta

from functions.dispatcher.pacing import Pacer
from postfach import clock
from postfach.alerts.advice import Alert
from postfach.alerts.alerter import Alerter
from postfach.domain import ids, lifecycle, mail_jobs
from postfach.domain.address import Address
from postfach.domain.alerts import AlertKind
from postfach.domain.errors import Conflict
from postfach.domain.holds import Holds
from postfach.domain.mail import MailJob
from postfach.domain.outcome import Outcome, Verdict
from postfach.domain.outgoing import Outgoing
from postfach.domain.submission import File
from postfach.jobs import finalize, short_waits, transitions
from postfach.rendering import mime
from postfach.store import holds, mails, outgoing
from postfach.topology import Environment
from postfach.transport.bucket import Bucket
from postfach.transport.outgoing import Envelope, MailTransport
from postfach.transport.queues import Queues

# A throttled mail has not left, so a code tries again after each of these.
_PAUSES = (0.2, 0.4, 0.8, 1.6)


class Dispatcher:
    def __init__(
        self, environment: Environment, transport: MailTransport, bucket: Bucket, queues: Queues, alerter: Alerter
    ) -> None:
        self._environment, self._transport, self._bucket = environment, transport, bucket
        self._queues, self._alerter, self._pacer = queues, alerter, Pacer(environment.send_rate)

    def dispatch(self, job_id: str) -> None:
        if not ids.MAIL_ID.fullmatch(job_id):
            raise ValueError("This is not a job's id.")
        mail = outgoing.load(job_id)
        if not (mail and mail.is_claimable(clock.now())):
            return
        job, sender = mail.job, mail.config.settings.sender or self._environment.sender
        files = {file: self._bucket.get(job.event, file.number) for file in mail.files}
        if not job.express:
            self._pacer.wait()

        missing = tuple(file.number for file, content in files.items() if content is None)
        if instead := mail.instead_of_sending(sender, missing, clock.now()):
            self._follow_up(transitions.save(job, instead))
            return
        if not (known_holds := _take_probe(mail.holds, sender)):
            self._follow_up(transitions.save(job, lifecycle.hold(job, clock.now() + lifecycle.PROBE)))
            return

        if not job.express:
            self._pacer.take_turn()
        claimed = mails.save(lifecycle.claim(job, self._transport.name, clock.now()))
        outcome = self._send(mail, sender, files)
        recorded = transitions.insist(claimed, lambda latest: mail_jobs.record(latest, claimed, outcome, clock.now()))
        self._follow_up(recorded)
        self._update_holds(known_holds, outcome.verdict, sender, job)

    def _send(self, mail: Outgoing, sender: Address, files: dict[File, bytes | None]) -> Outcome:
        """It leaves at most once."""
        job, to = mail.job, self._environment.redirect_all_to or mail.job.payload.to
        assert mail.body
        name = mail.config.settings.sender_name or mail.config.site_name
        attached = [(file.name, content or b"") for file, content in files.items()]
        envelope = Envelope(
            job.id, job.round, sender, to, mime.compose(job, mail.body, sender, name, to, attached, clock.now())
        )
        outcome = self._transport.send(envelope)
        for pause in _PAUSES if job.express else ():
            if outcome.verdict is not Verdict.THROTTLED or clock.now() + timedelta(seconds=pause) >= job.deadline:
                break
            clock.sleep(pause)
            outcome = self._transport.send(envelope)
        return outcome

    def _follow_up(self, job: MailJob | None) -> None:
        if job:
            finalize.wipe_and_alert(job, self._alerter)
            short_waits.enqueue(job, self._queues)

    def _update_holds(self, known: Holds, verdict: Verdict, sender: Address, job: MailJob) -> None:
        now = clock.now()
        if (changed := known.after(verdict, sender, now)) != known:
            with contextlib.suppress(Conflict):
                holds.save(changed)
        if verdict.holds:
            # Should this be lost, the next probe says it again.
            self._alerter.announce(Alert(AlertKind.HELD, job.scope, job.id), now)


def _take_probe(known: Holds, sender: Address) -> Holds | None:
    """None if another worker has taken this minute's."""
    with contextlib.suppress(Conflict):
        return holds.save(known.probing(sender, clock.now())) if known.next_probe(sender) else known
    return None
