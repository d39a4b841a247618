"""Makes a batch of one webhook's calls: load, claim, post, record. Only the posts overlap."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

import standardwebhooks

from functions.webhook import answers
from functions.webhook.bodies import Bodies, target
from postfach.domain.event import Event
from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.job import FailureReason
from postfach.domain.tenancy.scope import Scope
from postfach.domain.webhooks import call
from postfach.domain.webhooks.call import CallJob
from postfach.domain.webhooks.webhook import Format, Webhook
from postfach.foundation import clock
from postfach.runtime.sweep import isolated
from postfach.services.jobs import call_steps
from postfach.store import events, with_latest
from postfach.store.webhooks import calls, webhooks
from postfach.transport import webhook_client
from postfach.transport.webhook_client import Response

# The worker itself waits this long for a retry. The schedule is too coarse, and a FIFO queue cannot delay one message.
_SHORT_WAIT = timedelta(seconds=5)


class Result(NamedTuple):
    """The outcome of a batch of webhook calls."""

    # How long the receiver took to accept all of its calls. None if it accepted not all, or got none.
    accepted_within: timedelta | None
    # The calls whose retry is soon enough to wait for, and its time. There are none if the webhook was failing before.
    retries: dict[str, datetime]


class _Claimed(NamedTuple):
    job: CallJob
    body: bytes


class Caller:
    def __init__(self, bodies: Bodies, allow_loopback: bool, has_time: Callable[[], bool]) -> None:
        self._bodies, self._allow_loopback, self._has_time = bodies, allow_loopback, has_time

    def attempt(self, tenant: Scope, webhook_id: str, job_ids: list[str]) -> Result:
        """Makes one attempt at each of a webhook's calls."""
        webhook = webhooks.get(tenant, webhook_id)
        claims = self._claim_all(job_ids, webhook)
        if not (webhook and claims):
            return Result(None, {})
        began = clock.now()
        given = clock.at_once([partial(self._post, claimed, webhook) for claimed in claims])
        took = clock.now() - began
        answered = [(claimed.job, answer) for claimed, answer in zip(claims, given, strict=True) if answer]
        retries = _record_all(answered, webhook)
        is_accepted = all(answer and answers.is_accepted(answer) for answer in given)
        return Result(took if is_accepted else None, {} if webhook.failing_since else retries)

    def _claim_all(self, job_ids: list[str], webhook: Webhook | None) -> list[_Claimed]:
        """Claims the calls that are to be made. Those for which no time is left stay ready for the next worker."""
        loaded, claims = events.with_jobs(job_ids, calls.key), []
        for job_id in job_ids:
            if not self._has_time():
                break
            with isolated(job_id):
                if claimed := self._claim(*loaded(job_id), webhook):
                    claims.append(claimed)
        return claims

    def _claim(self, job: CallJob | None, event: Event | None, webhook: Webhook | None) -> _Claimed | None:
        now = clock.now()
        if not (job and lifecycle.is_claimable(job, now)):
            return None
        if not (event and event.is_readable(now)):
            calls.delete(job)
        elif now >= job.deadline:
            call_steps.save(lifecycle.fail(job, FailureReason.DEADLINE_PASSED, now))
        elif not webhook:
            call_steps.save(lifecycle.fail(job, FailureReason.WEBHOOK_OFF, now))
        elif instead := call.held_back(job, webhook, now):
            call_steps.save(instead)
        else:
            claimed = calls.save(lifecycle.claim(job, "webhook", now))
            return _Claimed(claimed, self._bodies.of(claimed, event, webhook.format))
        return None

    def _post(self, claimed: _Claimed, webhook: Webhook) -> Response | None:
        """Signs and posts one call. Returns None after an internal error.

        It runs in a thread, in parallel with the batch's other posts, so it must not use the store.
        """
        (job, body), now = claimed, clock.now()
        with isolated(job.id):
            signature = standardwebhooks.Webhook(webhook.secret).sign(job.id, now, body.decode())
            signed = {"id": job.id, "timestamp": str(int(now.timestamp())), "signature": signature}
            # The headers go out under both prefixes, as a verifier may know only `webhook-` or only `svix-`.
            headers = {f"{prefix}-{name}": value for prefix in ("webhook", "svix") for name, value in signed.items()}
            headers |= {"Content-Type": "application/json", "User-Agent": "Postfach"}
            is_slack = webhook.format is Format.SLACK
            return webhook_client.post(target(webhook), headers, body, self._allow_loopback, with_error_code=is_slack)
        return None


def _record_all(answered: list[tuple[CallJob, Response]], webhook: Webhook) -> dict[str, datetime]:
    """Saves a batch's answers to the calls and their webhook. Returns the retries that are due soon, by call id."""
    gone = [job for job, answer in answered if answers.is_gone(answer, webhook.format)]
    if gone and not webhook.disabled:
        # A test call raises no alert, so the alert names a real call if the batch has one.
        call_steps.announce_gone(next((job for job in gone if job.payload.topic), gone[0]))
    retries = {}
    for job, answer in answered:
        with isolated(job.id):
            if (next_at := _record(job, answer, webhook)) and next_at <= clock.now() + _SHORT_WAIT:
                retries[job.id] = next_at
    changed = partial(answers.webhook_after, [answer for _, answer in answered], now=clock.now())
    if changed(webhook) != webhook:
        webhooks.change(webhook, changed)
    return retries


def _record(claimed: CallJob, answer: Response, webhook: Webhook) -> datetime | None:
    """Saves an attempt's outcome, and returns the time of the next. The schedule may have changed the job meanwhile."""
    outcome, now = answers.outcome(answer, webhook.format), clock.now()
    is_gone = answers.is_gone(answer, webhook.format)

    def save(job: CallJob) -> datetime | None:
        recorded = call.record(job, claimed, outcome, now, is_gone)
        return call_steps.save(lifecycle.postpone(recorded, now + answer.retry_after)).not_before

    return with_latest(claimed, lambda: calls.get(claimed.id), save)
