"""A mail to one recipient: what is to go where, and what became of it. Its job holds its state."""

from datetime import datetime, timedelta
from enum import StrEnum
from itertools import pairwise
from typing import Any

from msgspec import field

from postfach.domain import ids
from postfach.domain.address import Address
from postfach.domain.forms.submission import File
from postfach.domain.jobs.job import Job
from postfach.domain.jobs.outcome import Verdict
from postfach.domain.mail import mail_types
from postfach.domain.mail.mail_types import MailType
from postfach.domain.values import Value


class Delivery(StrEnum):
    """What became of a sent mail. A later member outranks an earlier one, whichever is reported first."""

    DELAYED = "delayed"
    DELIVERED = "delivered"
    BOUNCED = "bounced"
    COMPLAINED = "complained"


class Mail(Value, tag="mail", tag_field="kind"):
    template: str
    to: Address
    languages: tuple[str, ...] = ()
    # What the template sees beside the event's data. The secrets move to the message when it is rendered.
    data: dict[str, Any] = field(default_factory=dict)
    secrets: dict[str, Any] = field(default_factory=dict)

    # The template versions that the mail was rendered from, and those that failed. Both are empty until it is rendered.
    versions: dict[str, str] = field(default_factory=dict)
    fallbacks: tuple[str, ...] = ()
    has_files: bool = False
    # Whether it was rendered while its form was confidential.
    is_confidential: bool = False
    # The mail goes without all its files if they were refused, and without the numbered ones that the bucket lacks.
    files_refused: bool = False
    missing_files: tuple[int, ...] = ()
    delivery: Delivery | None = None
    # Whether this is a test mail. The template's name does not tell, as a custom template may have the same name.
    is_trial: bool = False
    # The id of the API key with which an application asked for the mail.
    key: str | None = None
    # The subject of a custom mail whose site keeps subjects. It outlives the message.
    subject: str | None = None
    # The names of a raw mail's headers and fields from which something was left out, as it was no address.
    left_out: tuple[str, ...] = ()
    # When a reply was written. Any other mail is listed at its event's time.
    listed_at: datetime | None = None
    # The files that a person has attached to a reply.
    files: tuple[File, ...] = ()

    @property
    def type(self) -> MailType:
        return mail_types.of(self.template)

    @property
    def is_composed(self) -> bool:
        return self.type is mail_types.COMPOSED

    @property
    def tags(self) -> dict[str, str]:
        return self.data.get("tags", {}) if self.is_composed else {}

    @property
    def from_application(self) -> bool:
        return self.type.from_application and not self.is_trial

    @property
    def can_be_paused(self) -> bool:
        return self.from_application and not self.type.express

    @property
    def may_go_without_files(self) -> bool:
        """Whether the mail may be sent without its files. A notification is useful without them; an invoice is not."""
        return self.has_files and self.type.attaches_files

    @property
    def undelivered(self) -> bool:
        return self.delivery in (Delivery.BOUNCED, Delivery.COMPLAINED)

    def carries(self, file_number: int) -> bool:
        return not self.files_refused and file_number not in self.missing_files


MailJob = Job[Mail]


def position(job: MailJob) -> str:
    """A job's sort and paging key in the mail log: its id, prefixed with its `listed_at` time if it has one."""
    return f"{ids.first_at(job.payload.listed_at)}_{job.id}" if job.payload.listed_at else job.id


def id_at(position: str) -> str:
    return position.rpartition("_")[2]


class MailFilter(StrEnum):
    """What the mail log can be narrowed to: a status as it is shown, or a kind of trouble."""

    SCHEDULED = "scheduled"
    REQUESTED = "requested"
    PENDING = "pending"
    SENDING = "sending"
    SENT = "sent"
    FAILED = "failed"
    CANCELED = "canceled"
    BOUNCED = "bounced"
    # The provider has put the mail off more than once or for minutes, or reports that the recipient's server delays it.
    DEFERRED = "deferred"

    def matches(self, job: MailJob) -> bool:
        match self:
            case MailFilter.BOUNCED:
                return job.payload.undelivered
            case MailFilter.DEFERRED:
                is_put_off = (job.retry_count > 1 or _is_throttled_for_long(job)) and not (job.finished or job.held)
                return is_put_off or job.payload.delivery is Delivery.DELAYED
        return job.shown_status == self


def _is_throttled_for_long(job: MailJob) -> bool:
    """Whether a job has been throttled for over five minutes. A job stores only the first and last of such attempts."""
    return any(
        first.verdict is Verdict.THROTTLED and latest.at - first.at > timedelta(minutes=5)
        for first, latest in pairwise(job.attempts[-2:])
    )
