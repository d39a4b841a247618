"""Makes one webhook call: load, claim, post, record."""

from datetime import datetime, timedelta

import standardwebhooks

from functions.webhook import answers
from functions.webhook.bodies import Bodies, target
from postfach import clock
from postfach.domain.event import Event
from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.job import FailureReason
from postfach.domain.webhooks import call
from postfach.domain.webhooks.call import CallJob
from postfach.domain.webhooks.webhook import Format, Webhook
from postfach.services.jobs import call_steps
from postfach.store import events, with_latest
from postfach.store.webhooks import calls, webhooks
from postfach.transport import webhook_client

# The worker itself waits this long for a retry. The schedule is too coarse, and a FIFO queue cannot delay one message.
_SHORT_WAIT = timedelta(seconds=5)


class Caller:
    def __init__(self, bodies: Bodies, allow_loopback: bool) -> None:
        self._bodies, self._allow_loopback = bodies, allow_loopback

    def attempt(self, job_id: str) -> datetime | None:
        """Makes one attempt at a call.

        Returns the retry's time if it is soon and the webhook was not failing before.
        """
        job, now = calls.get(job_id), clock.now()
        if not (job and lifecycle.is_claimable(job, now)):
            return None
        event, webhook = events.get(job.event), webhooks.get(job.payload.tenant, job.payload.webhook)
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
            answer = self._post(claimed, event, webhook)
            changed = answers.webhook_after(answer, webhook, clock.now())
            if changed.disabled and not webhook.disabled:
                call_steps.announce_gone(claimed)
            next_at = _record(claimed, answer, webhook)
            if changed != webhook:
                webhooks.change(webhook, lambda latest: answers.webhook_after(answer, latest, clock.now()))
            if next_at and next_at <= clock.now() + _SHORT_WAIT and not webhook.failing_since:
                return next_at
        return None

    def _post(self, job: CallJob, event: Event, webhook: Webhook) -> webhook_client.Response:
        body, now = self._bodies.of(job, event, webhook.format), clock.now()
        signature = standardwebhooks.Webhook(webhook.secret).sign(job.id, now, body.decode())
        signed = {"id": job.id, "timestamp": str(int(now.timestamp())), "signature": signature}
        # The headers go out under both prefixes, as some verifiers know only `webhook-` and some only `svix-`.
        headers = {f"{prefix}-{name}": value for prefix in ("webhook", "svix") for name, value in signed.items()}
        headers |= {"Content-Type": "application/json", "User-Agent": "Postfach"}
        is_slack = webhook.format is Format.SLACK
        return webhook_client.post(target(webhook), headers, body, self._allow_loopback, with_error_code=is_slack)


def _record(claimed: CallJob, answer: webhook_client.Response, webhook: Webhook) -> datetime | None:
    """Saves an attempt's outcome, and returns the time of the next. The schedule may have changed the job meanwhile."""
    outcome, now = answers.outcome(answer, webhook.format), clock.now()
    is_gone = answers.is_gone(answer, webhook.format)

    def save(job: CallJob) -> datetime | None:
        recorded = call.record(job, claimed, outcome, now, is_gone)
        return call_steps.save(lifecycle.postpone(recorded, now + answer.retry_after)).not_before

    return with_latest(claimed, lambda: calls.get(claimed.id), save)
