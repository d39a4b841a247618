"""A mail at the moment of sending, and the decision whether it goes."""

from datetime import datetime

from postfach.domain.address import Address
from postfach.domain.event import Event
from postfach.domain.forms import confidentiality
from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.holds import ACCOUNT, Hold, HoldKind, Holds, Pause, Reach, Stream
from postfach.domain.jobs.job import FailureReason
from postfach.domain.jobs.outcome import Verdict
from postfach.domain.mail import mail_jobs, reputation
from postfach.domain.mail.composition import Composition, Mailbox
from postfach.domain.mail.mail import MailJob
from postfach.domain.mail.message import Message
from postfach.domain.people import Suppression
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.domain.values import Value

# Roughly how many characters of HTML take two kilobytes when stored.
_SMALL = 10_000


class Outgoing(Value):
    job: MailJob
    event: Event
    message: Message | None
    # The scope's present configuration, so that correcting the sender frees the mail that was held for it.
    config: ScopeConfig
    suppression: Suppression | None
    holds: Holds

    @property
    def is_wiped_with_outcome(self) -> bool:
        """Whether a secret message can be deleted in the write that records the outcome, which saves round trips.

        A composed mail's message must be this job's alone, and small, as a transaction doubles its cost.
        """
        if not (composed := self.event.composition):
            return True
        is_small = self.message and len(self.message.html + self.message.text + (self.message.raw or "")) < _SMALL
        return bool(is_small and len(composed.recipients) == 1 and not composed.has_files)

    def addresses(self, to: Address) -> Composition:
        """The addresses for the headers. A mail that was not composed names only `to` and its message's Reply-To."""
        message = self.message
        named = [(message.reply_to, message.reply_name), (message.listening_at, "")] if message else []
        reply_to = tuple(Mailbox(address, name) for address, name in named if address)
        return self.event.composition or Composition(None, (Mailbox(to),), reply_to=reply_to)

    def sender(self, shared: Address) -> Mailbox:
        settings = self.config.settings
        own = Mailbox(settings.sender or shared, settings.sender_name or self.config.site_name)
        return (self.event.composition and self.event.composition.sender) or own

    def sender_reach(self, sender: Address) -> Reach:
        """The reach of a hold on this sender.

        An application can make up any number of senders within a domain, so those share one hold.
        """
        is_free = self.event.composition and sender.domain in self.config.settings.sender_domains
        return Reach(HoldKind.SENDER, f"@{sender.domain}" if is_free else str(sender))

    def blocking(self, sender: Address) -> dict[str, Hold]:
        """The holds that stop this mail. None stops a code, because a person is waiting for it."""
        return {} if self.job.express else self.holds.blocking(self.sender_reach(sender))

    def is_claimable(self, now: datetime) -> bool:
        """Whether the job may be claimed now. If not, its queue message was a duplicate, too early or too late."""
        return self.event.is_readable(now) and lifecycle.is_claimable(self.job, now)

    def hold_after(self, verdict: Verdict, sender: Address) -> Reach | None:
        """The reach of the hold that the provider's verdict calls for, or None if it calls for no hold."""
        if not verdict.holds:
            return None
        wide = {Verdict.ACCOUNT_FAULT: ACCOUNT, Verdict.SENDER_FAULT: self.sender_reach(sender)}.get(verdict)
        # The mail had this answer before, and other mail has got through since. So the answer is about this mail.
        is_repeated = any(attempt.verdict is verdict for attempt in self.job.attempts[-1:])
        if wide and (not is_repeated or wide.key in self.holds.blocking(self.sender_reach(sender))):
            return wide
        return Reach(HoldKind.SINGLE, self.job.scope.tenant)

    def instead_of_sending(self, sender: Address, missing_files: tuple[int, ...], now: datetime) -> MailJob | None:
        job, composed, settings = self.job, self.event.composition, self.config.settings
        if composed and not composed.to:
            return mail_jobs.stop_copy(job, now)
        if composed and composed.sender and not settings.allows_sender(composed.sender.address):
            return mail_jobs.fail(job, FailureReason.SENDER_WITHDRAWN, now)
        if self.suppression and self.suppression.stops(job.payload.template):
            return mail_jobs.fail(job, FailureReason.SUPPRESSED, now)
        if now >= job.deadline:
            return mail_jobs.fail(job, FailureReason.DEADLINE_PASSED, now)
        if paused := self._paused(now):
            return paused
        for key, hold in self.blocking(sender).items():
            if hold.next_probe > now:
                return lifecycle.hold(job, key, hold.next_probe)
        if missing_files or not self.message or confidentiality.must_be_rendered_again(job.payload, settings):
            return mail_jobs.render_again(job, now, missing_files=job.payload.missing_files + missing_files)
        return None

    def _paused(self, now: datetime) -> MailJob | None:
        """The job after a pause is applied, or None if no pause applies.

        A confirmation is canceled, a reply fails, and an application's mail is held.
        """
        job, pause = self.job, reputation.pause_for(self.job)
        stream = pause.stream if pause and pause in self.holds.pauses else None
        if stream is Stream.CONFIRMATIONS:
            return lifecycle.cancel(job, FailureReason.CANCELED_BY_PAUSE, now)
        if stream is Stream.REPLIES:
            return mail_jobs.fail(job, FailureReason.SENDING_PAUSED, now)
        # An application's mail that a person sends again is held too.
        if job.payload.can_be_paused and Pause(job.scope, Stream.APPLICATION) in self.holds.pauses:
            return lifecycle.hold(job, Reach(HoldKind.SITE, job.scope).key, job.deadline)
        return None
