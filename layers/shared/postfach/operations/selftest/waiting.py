"""Waits for an event's mail to get somewhere, and says where it is stuck if it does not."""

from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from postfach.domain.errors import PostfachError
from postfach.domain.jobs.job import Status
from postfach.domain.jobs.outcome import Verdict
from postfach.domain.mail.mail import Delivery, MailJob
from postfach.foundation import clock
from postfach.store.mail import mails

# Long enough for the handler's and then the preparer's schedule to find what the stream has missed.
_PATIENCE = timedelta(seconds=150)
_PAUSE_SECONDS = 0.25
T = TypeVar("T")
_STUCK_BEFORE = {None: "handler", Status.REQUESTED: "preparer"}


class Interrupted(Exception):
    """The operator has stopped the run while a step was waiting."""


class Waiter:
    def __init__(self, is_interrupted: Callable[[], bool]) -> None:
        self._is_interrupted = is_interrupted

    def until_sent(self, event: str) -> None:
        job = self._until(event, lambda job: job.finished or bool(_refusal(job)))
        if job and job.status is Status.SENT:
            return
        if job and job.held:
            said = _refusal(job) or "An earlier mail has caused the hold."
            raise PostfachError(f"The mail is held for a set-up fault, such as an unverified sender. {said}")
        if job and (job.finished or _refusal(job)):
            raise PostfachError(f"The mail was not sent ({job.reason or job.status}). {_refusal(job)}".strip())
        function = _STUCK_BEFORE.get(job.status if job else None, "dispatcher")
        raise PostfachError(f"The mail still waits for the {function}. Look for errors in its log, or for a backlog.")

    def until_reported(self, event: str, expected: Delivery) -> None:
        self.until_sent(event)
        job = self._until(event, lambda job: job.payload.delivery not in (None, Delivery.DELAYED))
        if not (job and job.payload.delivery):
            raise PostfachError(
                "SES has reported nothing. Check the configuration set's event destination, and the log of feedback."
            )
        if job.payload.delivery is not expected:
            raise PostfachError(f"SES reports the mail as {job.payload.delivery}, and not as {expected}. {job.detail}")

    def until(self, probe: Callable[[], T], is_reached: Callable[[T], bool] = bool) -> T:
        """Polls `probe` until `is_reached` accepts its result or the wait times out, and returns the last result."""
        deadline = clock.now() + _PATIENCE
        while not is_reached(found := probe()) and clock.now() < deadline:
            if self._is_interrupted():
                raise Interrupted
            clock.sleep(_PAUSE_SECONDS)
        return found

    def _until(self, event: str, is_reached: Callable[[MailJob], bool]) -> MailJob | None:
        """Waits until the event's only mail satisfies `is_reached` or the wait times out, and returns the mail."""
        return self.until(lambda: next(iter(mails.of_event(event)), None), lambda job: bool(job and is_reached(job)))


def _refusal(job: MailJob) -> str:
    """The provider's latest answer, unless that is only a throttle, which passes within seconds."""
    latest = (one for one in job.attempts[-1:] if one.answer and one.verdict is not Verdict.THROTTLED)
    return "".join(f"The provider said: {attempt.answer}" for attempt in latest)
