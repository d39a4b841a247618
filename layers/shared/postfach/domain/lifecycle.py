"""A mail's life, as pure functions. The store saves each result with one conditional write.

requested ─► pending ─► sending ─► sent
               ▲  ▲        │
               │  └ retry ─┘         every unfinished state ─► failed
               └──── an admin's retry ────── failed, sent
"""

from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from msgspec.structs import replace

from postfach.domain import mail_types
from postfach.domain.address import Address
from postfach.domain.delivery_report import DeliveryReport
from postfach.domain.event import Event
from postfach.domain.mail import Attempt, Delivery, Mail, Status, mail_id
from postfach.domain.outcome import Outcome, Verdict
from postfach.domain.trouble import Trouble

DEADLINE = timedelta(hours=72)
ACCOUNT_RETRIES = (60, 300, 1800)
CODE_RETRIES = (10, 30, 60)
# Shorter than the dispatcher's timeout, and a working sender is doubled; longer, and a crash delays its mail.
CLAIM = timedelta(minutes=2)
# Shorter than the queue is deep, and hints pile up; longer, and a lost hint delays its mail.
HINT_LIFE = timedelta(minutes=5)
EXPRESS_HINT_LIFE = timedelta(seconds=20)
# Below a minute, so that the next schedule run tries a crashed item again.
TRY_AGAIN = timedelta(seconds=45)
MAX_TRIES = 5
PROBE = timedelta(minutes=1)
THROTTLE_PAUSE = timedelta(seconds=5)
# Shorter, and a fault over the holidays loses mail; longer, and unsent login links lie around.
KEPT_UNSENT = timedelta(days=7)
_KEPT_ATTEMPTS = 25

_UNFINISHED = {Status.REQUESTED, Status.PENDING, Status.SENDING}
_FINISHED = {Status.SENT, Status.FAILED}
# For each status, those that a mail may reach it from.
TRANSITIONS = {
    Status.REQUESTED: _UNFINISHED | _FINISHED,
    Status.PENDING: _UNFINISHED | _FINISHED,
    Status.SENDING: {Status.PENDING},
    Status.SENT: _UNFINISHED | {Status.FAILED},
    Status.FAILED: _UNFINISHED,
}


def request(
    event: Event,
    template: str,
    to: Address,
    now: datetime,
    retry_seconds: tuple[int, ...],
    nonce: str = "",
    **more: Any,
) -> Mail:
    deadline = min(event.deadline or now + DEADLINE, event.expires_at)
    identifier = mail_id(event.id, template, to, nonce)
    mail = Mail(identifier, event.scope, template, to, deadline, event.expires_at, retry_seconds, **more)
    return replace(mail, timezone=event.timezone, due_at=now)


def count_try(mail: Mail, now: datetime) -> Mail:
    """Comes before rendering, so that a mail that kills its worker blocks nothing and ends."""
    if mail.tries >= MAX_TRIES:
        return fail(mail, Trouble.CRASHED, now)
    return replace(mail, tries=mail.tries + 1, due_at=now + TRY_AGAIN)


def render(mail: Mail, versions: dict[str, str], fallbacks: tuple[str, ...], has_files: bool, now: datetime) -> Mail:
    alerts = {Trouble.FELL_BACK: now} if fallbacks else {}
    rendered = replace(mail, versions=versions, fallbacks=fallbacks, has_files=has_files, secrets={}, alerts=alerts)
    return _move(rendered, Status.PENDING, tries=0, due_at=now)


def render_again(mail: Mail, now: datetime) -> Mail:
    """For a body that is gone, or that names a file as attached which will not be."""
    if mail.versions and (mail.sensitive or mail.confidential):
        return fail(mail, Trouble.UNRENDERABLE, now, "Its body is gone, and its data went into the body.")
    return _move(mail, Status.REQUESTED, versions={}, tries=0, not_before=None, due_at=now)


def queue(mail: Mail, now: datetime) -> Mail:
    """Comes before the hint is sent. Should the hint be lost, the schedule sends another."""
    return replace(mail, hops=0, due_at=now + (EXPRESS_HINT_LIFE if mail.express else HINT_LIFE))


def is_claimable(mail: Mail, now: datetime) -> bool:
    return mail.status is Status.PENDING and (mail.not_before or now) <= now


def claim(mail: Mail, now: datetime) -> Mail:
    earlier = mail.attempts
    # Waiting costs nothing and may go on for days: its latest attempt stands for all.
    if earlier and (earlier[-1].verdict.holds or earlier[-1].verdict is Verdict.THROTTLED):
        earlier = earlier[:-1] if earlier[-2:-1] and earlier[-2].verdict is earlier[-1].verdict else earlier
    attempts = (*earlier, Attempt(now))[-_KEPT_ATTEMPTS:]
    return _move(mail, Status.SENDING, claim=uuid4().hex[:12], due_at=now + CLAIM, attempts=attempts, reason=None)


def record(mail: Mail, claimed: Mail, outcome: Outcome, now: datetime) -> Mail:
    """Applies the outcome of the try that began as `claimed` to the mail as it is now."""
    if mail.round != claimed.round:
        return mail
    began = claimed.attempts[-1]
    ended = replace(began, verdict=outcome.verdict, answer=outcome.answer[:500])
    mail = replace(mail, attempts=tuple(ended if attempt == began else attempt for attempt in mail.attempts))
    if outcome.verdict is Verdict.ACCEPTED:
        return accept(mail, outcome.provider_id, now)
    if mail.claim != claimed.claim or outcome.verdict is Verdict.UNKNOWN:
        return mail
    if outcome.verdict is Verdict.TEMPORARY:
        return retry(mail, now)
    if outcome.verdict is Verdict.THROTTLED:
        return _wait(mail, now + THROTTLE_PAUSE)
    if outcome.verdict.holds:
        return hold(mail, now + PROBE)
    if mail.has_files and not mail.files_refused:
        # The files may be what was refused. They stay in the admin, and the message goes without them.
        return render_again(replace(mail, files_refused=True), now)
    return fail(mail, Trouble.REFUSED, now, ended.answer)


def retry(mail: Mail, now: datetime) -> Mail:
    if mail.retry_count >= len(mail.retry_seconds):
        return fail(mail, Trouble.RETRIES_USED_UP, now, mail.attempts[-1].answer)
    backoff = timedelta(seconds=mail.retry_seconds[mail.retry_count])
    return _wait(replace(mail, retry_count=mail.retry_count + 1), now + backoff)


def hold(mail: Mail, until: datetime) -> Mail:
    return replace(_wait(mail, until), reason=Trouble.HELD)


def accept(mail: Mail, provider_id: str | None, now: datetime) -> Mail:
    """The provider's word wins, whatever we had come to believe."""
    if mail.status is Status.SENT:
        return mail
    alerts = {trouble: since for trouble, since in mail.alerts.items() if trouble is not mail.reason}
    cleared = replace(mail, failed_at=None, reason=None, detail="", alerts=alerts)
    return finalize(_move(cleared, Status.SENT, sent_at=now, provider_id=provider_id), now)


def apply_report(mail: Mail, report: DeliveryReport, now: datetime) -> Mail:
    if mail.round != report.round:
        return mail
    mail = accept(mail, report.provider_id, now)
    ranks = [None, *Delivery]
    if ranks.index(report.delivery) <= ranks.index(mail.delivery):
        return mail
    mail = replace(mail, delivery=report.delivery, detail=report.detail[:500])
    if report.may_blame_files and mail.has_files and not mail.files_refused:
        return render_again(replace(_next_round(mail, mail.to, now), files_refused=True), now)
    # A visitor's mistyped address is nobody's emergency. An owner who hears nothing is.
    if mail.undelivered and mail_types.is_for_staff(mail.template):
        return finalize(replace(mail, alerts={**mail.alerts, Trouble.BOUNCED: now}), now)
    return mail


def fail(mail: Mail, reason: Trouble, now: datetime, detail: str = "") -> Mail:
    mistyped = mail.template == mail_types.CONFIRMATION.name and reason in (Trouble.REFUSED, Trouble.SUPPRESSED)
    alerts = mail.alerts if mistyped else {**mail.alerts, reason: now}
    return finalize(_move(mail, Status.FAILED, failed_at=now, reason=reason, detail=detail, alerts=alerts), now)


def finalize(mail: Mail, now: datetime) -> Mail:
    """A finished mail keeps a due time until its alerts are out and its secrets are wiped."""
    due_at = now + TRY_AGAIN if mail.alerts or is_wipe_due(mail, now) else wipe_time(mail)
    return replace(mail, due_at=due_at, not_before=None, hops=0, secrets={} if mail.sensitive else mail.secrets)


def wipe_time(mail: Mail) -> datetime | None:
    """When a finished mail's content is to go, if it has any that must."""
    if mail.wiped:
        return None
    if mail.sensitive or mail_types.is_digest(mail.template):
        return mail.failed_at or mail.sent_at
    return (mail.failed_at + KEPT_UNSENT if mail.failed_at else mail.sent_at) if mail.confidential else None


def is_wipe_due(mail: Mail, now: datetime) -> bool:
    return (at := wipe_time(mail)) is not None and at <= max(now, mail.failed_at or mail.sent_at or now)


def is_content_gone(mail: Mail, now: datetime) -> bool:
    """A digest's never is: it is rendered anew from the submissions."""
    return (mail.wiped or is_wipe_due(mail, now)) and not mail_types.is_digest(mail.template)


def revive(mail: Mail, to: Address, now: datetime) -> Mail:
    """An admin's retry: a new round, with all its retries and a new deadline."""

    fresh = replace(_next_round(mail, to, now), files_refused=False, missing_files=(), wiped=False)
    reusable = mail.versions and not (mail.wiped or mail.files_refused or mail.missing_files)
    return _move(fresh, Status.PENDING) if reusable else render_again(fresh, now)


def forget_recipient(mail: Mail, erased: Address, original: Address, now: datetime) -> Mail:
    """Takes out a person whom the mail was sent on to. It is then the earlier recipient's mail again."""
    theirs = mail.attempts_to(erased)
    mail = replace(mail, attempts=tuple(attempt for attempt in mail.attempts if attempt not in theirs))
    if mail.to.digest != erased.digest:
        return mail
    last = mail.attempts[-1] if mail.attempts else Attempt(now)
    mail = _reset(replace(mail, to=last.to or original, claim=None), now)
    if last.verdict is Verdict.ACCEPTED:
        return finalize(replace(mail, status=Status.SENT, sent_at=last.at), now)
    return finalize(replace(mail, status=Status.FAILED, failed_at=last.at, reason=Trouble.RECIPIENT_ERASED), now)


def _next_round(mail: Mail, to: Address, now: datetime) -> Mail:
    attempts = tuple(replace(old, to=old.to or mail.to) for old in mail.attempts) if to != mail.to else mail.attempts
    if mail.delivery and attempts:
        # The new round's delivery takes its place, so it goes into the history.
        ending = f"{attempts[-1].answer} Then {mail.delivery}. {mail.detail}".strip()
        attempts = (*attempts[:-1], replace(attempts[-1], answer=ending))
    return _reset(replace(mail, to=to, attempts=attempts, deadline=min(now + DEADLINE, mail.expires_at)), now)


def _reset(mail: Mail, now: datetime) -> Mail:
    """Late reports about the last round no longer change the mail."""
    fresh = replace(mail, round=mail.round + 1, retry_count=0, tries=0, alerts={}, due_at=now)
    return replace(fresh, sent_at=None, provider_id=None, delivery=None, failed_at=None, reason=None, detail="")


def _wait(mail: Mail, until: datetime) -> Mail:
    return _move(mail, Status.PENDING, not_before=until, due_at=min(until, mail.deadline), hops=mail.hops + 1)


def _move(mail: Mail, status: Status, claim: str | None = None, **changes: Any) -> Mail:
    if mail.status not in TRANSITIONS[status]:
        raise RuntimeError(f"A {mail.status} mail cannot become {status}.")
    return replace(mail, status=status, claim=claim, **changes)
