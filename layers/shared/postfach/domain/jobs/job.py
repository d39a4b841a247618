"""A job is something to hand to a provider once. It knows nothing of its payload; `lifecycle` changes its status."""

from datetime import datetime
from enum import StrEnum
from typing import Generic, TypeVar

from msgspec import field

from postfach.domain import ids
from postfach.domain.alerts import AlertKind
from postfach.domain.jobs.outcome import Verdict
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Record, Value

P = TypeVar("P")


class Status(StrEnum):
    REQUESTED = "requested"
    PENDING = "pending"
    SENDING = "sending"
    SENT = "sent"
    FAILED = "failed"
    CANCELED = "canceled"


class FailureReason(StrEnum):
    REFUSED = "refused"
    RETRIES_USED_UP = "retries_used_up"
    DEADLINE_PASSED = "deadline_passed"
    SUPPRESSED = "suppressed"
    UNRENDERABLE = "unrenderable"
    CRASHED = "crashed"
    UNCONFIRMED = "unconfirmed"
    SENDER_WITHDRAWN = "sender_withdrawn"
    # A person caused the next four failures, or has been told of them, so they alert nobody.
    SENDING_PAUSED = "sending_paused"
    WEBHOOK_OFF = "webhook_off"
    RESTORED = "restored"
    RECIPIENT_ERASED = "recipient_erased"
    # Why a job was canceled.
    CANCELED_BY_APPLICATION = "canceled_by_application"
    CANCELED_BY_ADMIN = "canceled_by_admin"
    CANCELED_BY_PAUSE = "canceled_by_pause"
    ADDRESSEE_ERASED = "addressee_erased"

    @property
    def alert(self) -> AlertKind | None:
        return AlertKind.__members__.get(self.name)


class Priority(StrEnum):
    # For codes, which have a queue of their own.
    EXPRESS = "express"
    NORMAL = "normal"
    # For jobs that are part of a burst. They give way to all other work.
    BULK = "bulk"


class Wipe(StrEnum):
    """When a job's message is wiped, if that is before its event is erased."""

    NEVER = "never"
    # If the job fails instead, its message is stored unseen for some days, for a retry to the same destination.
    WHEN_SENT = "when_sent"
    WHEN_FINISHED = "when_finished"


class Attempt(Value):
    at: datetime
    provider: str
    verdict: Verdict = Verdict.UNKNOWN
    answer: str = ""
    # The address that this attempt went to. It is set only once the job has gone on to another address.
    destination: str | None = None
    # What the provider reported afterwards, and in which words. They are set once a new round has begun.
    delivery: str | None = None
    detail: str = ""
    # The job's `addressed_by` at the time.
    addressed_by: str = ""


class Job(Record, Generic[P]):
    VERSION = 6

    id: str
    scope: Scope
    payload: P
    deadline: datetime
    expires_at: datetime
    retry_seconds: tuple[int, ...]
    timezone: str = "UTC"
    priority: Priority = Priority.NORMAL
    wipe: Wipe = Wipe.NEVER
    wiped: bool = False

    # The time for which an application has booked the job.
    scheduled_at: datetime | None = None
    # Who has sent this round to someone other than the form's recipients, as with a reply or a redirect.
    addressed_by: str = ""

    status: Status = Status.REQUESTED
    # When the job may next be claimed, and when the schedule next looks at it.
    not_before: datetime | None = None
    due_at: datetime | None = None
    claim: str | None = None
    # The key of the hold that the job waits for. A parked job is not looked at until the hold is probed or lifted, or
    # the job's deadline comes.
    hold: str | None = None
    parked: bool = False
    # How many times the preparer has begun to render this job.
    tries: int = 0
    retry_count: int = 0
    # Attempts of this round that got no answer.
    unanswered: int = 0
    # How many delayed queue messages the job has had since the schedule last queued it.
    hops: int = 0
    # Rises each time the job starts anew, so that a late report on an earlier round is not taken for this one's.
    round: int = 0
    attempts: tuple[Attempt, ...] = ()

    sent_at: datetime | None = None
    provider_id: str | None = None
    failed_at: datetime | None = None
    canceled_at: datetime | None = None
    reason: FailureReason | None = None
    detail: str = ""
    # What the operator has yet to be told, and since when.
    alerts: dict[AlertKind, datetime] = field(default_factory=dict)

    @property
    def event(self) -> str:
        return event_of(self.id)

    @property
    def created_at(self) -> datetime:
        return ids.time_of(self.id)

    @property
    def is_scheduled(self) -> bool:
        """Whether the job still waits for the time that it was booked for."""
        return self.status is Status.REQUESTED and self.not_before is not None

    @property
    def shown_status(self) -> str:
        return "scheduled" if self.is_scheduled else self.status

    @property
    def shown_reason(self) -> str | None:
        return "held" if self.held else self.reason

    @property
    def held(self) -> bool:
        return self.hold is not None

    @property
    def express(self) -> bool:
        return self.priority is Priority.EXPRESS

    @property
    def finished(self) -> bool:
        return self.status in (Status.SENT, Status.FAILED, Status.CANCELED)

    @property
    def may_have_left(self) -> bool:
        """Whether the job's latest attempt got no answer, so that the provider may have taken it."""
        return any(attempt.verdict is Verdict.UNKNOWN for attempt in self.attempts[-1:])

    @property
    def finished_at(self) -> datetime | None:
        return self.failed_at or self.canceled_at or self.sent_at

    @property
    def missed_at(self) -> datetime | None:
        """The time since which a failed job is overdue. A restore may fail a scheduled job long before its time."""
        return self.failed_at and max(self.failed_at, self.scheduled_at or self.failed_at)


def event_of(job: str) -> str:
    return job.partition("-")[0]
