"""One call's way: load, claim, post, record."""

from datetime import timedelta

import standardwebhooks
from msgspec.structs import replace

from functions.webhook.bodies import Bodies, target
from postfach import clock
from postfach.domain import call, lifecycle
from postfach.domain.call import CallJob
from postfach.domain.event import Event
from postfach.domain.job import FailureReason, Status
from postfach.domain.outcome import Outcome, Verdict
from postfach.domain.webhook import Format, Webhook
from postfach.jobs import call_steps
from postfach.store import calls, events, webhooks
from postfach.transport import webhook_client

# The schedule is too coarse for such a wait, and this queue cannot delay a single message.
_SHORT_WAIT = timedelta(seconds=5)


class Caller:
    def __init__(self, bodies: Bodies, allow_loopback: bool) -> None:
        self._bodies, self._allow_loopback = bodies, allow_loopback

    def call(self, job_id: str) -> None:
        job = self._attempt(job_id)
        if job and job.status is Status.PENDING and job.not_before and job.not_before <= clock.now() + _SHORT_WAIT:
            clock.sleep(_SHORT_WAIT.total_seconds())
            self._attempt(job_id)

    def _attempt(self, job_id: str) -> CallJob | None:
        job, now = calls.get(job_id), clock.now()
        if not (job and lifecycle.is_claimable(job, now) and now < job.deadline):
            return None
        event, webhook = events.get(job.event), webhooks.get(job.payload.tenant, job.payload.webhook)
        if not (event and event.is_readable(now)):
            calls.delete(job)
            return None
        if not webhook or call.is_stopped(job, webhook):
            return call_steps.save(lifecycle.fail(job, FailureReason.WEBHOOK_OFF, now))
        claimed = calls.save(lifecycle.claim(job, "webhook", now))
        answer = self._post(claimed, event, webhook)
        verdict = _verdict(answer.status, webhook)
        recorded = call_steps.save(
            call.record(claimed, claimed, Outcome(verdict, answer.words), answer.retry_after, clock.now())
        )
        if _after(verdict, webhook) != webhook:
            webhooks.change(webhook, lambda latest: _after(verdict, latest))
        return recorded

    def _post(self, job: CallJob, event: Event, webhook: Webhook) -> webhook_client.Answer:
        body, now = self._bodies.of(job, event, webhook.format), clock.now()
        signature = standardwebhooks.Webhook(webhook.secret).sign(job.id, now, body.decode())
        signed = {"id": job.id, "timestamp": str(int(now.timestamp())), "signature": signature}
        # Some verifiers know only the one name, and some only the other.
        headers = {f"{prefix}-{name}": value for prefix in ("webhook", "svix") for name, value in signed.items()}
        headers |= {"Content-Type": "application/json", "User-Agent": "Postfach"}
        return webhook_client.post(target(webhook), headers, body, self._allow_loopback)


def _verdict(status: int | None, webhook: Webhook) -> Verdict:
    if status and 200 <= status < 300:
        return Verdict.ACCEPTED
    # Discord says so with a 404, and bans those who go on.
    is_gone = status == 410 or (status == 404 and webhook.format is Format.DISCORD)
    return Verdict.REFUSED if is_gone else Verdict.TEMPORARY


def _after(verdict: Verdict, webhook: Webhook) -> Webhook:
    if verdict is Verdict.ACCEPTED:
        return replace(webhook, failing_since=None, disabled=False)
    disabled = webhook.disabled or verdict is Verdict.REFUSED
    return replace(webhook, failing_since=webhook.failing_since or clock.now(), disabled=disabled)
