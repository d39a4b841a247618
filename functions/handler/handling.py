"""Takes an event from `received` to `handled`, and writes its jobs in the same transaction."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from functions.handler import form_mail
from functions.handler.plan import Plan
from postfach.domain import event_lifecycle
from postfach.domain.alerts import AlertKind
from postfach.domain.event import AccountEvent, Digest, Event, EventState, FormAlert
from postfach.domain.forms.blocks import Block, first_match
from postfach.domain.forms.submission import SpamReason, Submission
from postfach.domain.forms.symptoms import Symptoms
from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.job import Priority
from postfach.domain.mail import application_mail, mail_jobs, secrecy
from postfach.domain.mail.mail import MailJob
from postfach.domain.people import Confirmations
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.foundation import clock
from postfach.runtime.sweep import isolated, save_together
from postfach.services import counting
from postfach.services.alerts.advice import Alert
from postfach.services.alerts.alerter import Alerter
from postfach.services.jobs import application_jobs, submission_calls
from postfach.store import Write, addresses, events, handling
from postfach.store.forms import blocks, symptoms
from postfach.store.handling import Surroundings
from postfach.store.mail import mails
from postfach.store.tenancy import scope_configs

# A new event counts as due this much early, as this clock may be behind that of the API that stored it.
_CLOCK_SKEW = timedelta(seconds=5)


class Handled(NamedTuple):
    """The result of handling an event: its state before and after, the writes to make, and the follow-up work."""

    before: Event
    after: Event
    jobs: Sequence[MailJob] = ()
    writes: Sequence[Write] = ()
    block: Block | None = None
    # The scope's symptoms, if the event shows that its intake works.
    symptoms: Symptoms | None = None


class Handler:
    def __init__(self, alerter: Alerter) -> None:
        self._alerter = alerter

    def handle_new(self, event_ids: list[str]) -> None:
        """Handles new events from the table's stream. Their first try was already counted when they were created.

        Applications' events share a read of their site and a transaction. A code goes by itself, so that it waits for
        none of them. So does a post, as it is judged by counters and by what the post before it has written.
        """
        found, of_site, together = events.get_together(event_ids), dict[Scope, Surroundings](), list[Handled]()
        for event_id in dict.fromkeys(event_ids):
            with isolated(event_id):
                event, now = found(event_id), clock.now()
                if not (
                    event
                    and event.state is EventState.RECEIVED
                    and event.tries == 1
                    and _is_due(event, now + _CLOCK_SKEW)
                ):
                    continue
                if (event.composition or event.account_event) and event.priority is not Priority.EXPRESS:
                    of_site[event.scope] = of_site.get(event.scope) or handling.load(event)
                    together.append(_queued(self._decide(event, of_site[event.scope], now), now))
                else:
                    _save([self._decide(event, handling.load(event), now)])
        _save(together)

    def handle_due(self, event_id: str) -> None:
        event, now = events.get(event_id), clock.now()
        if not (event and _is_due(event, now)):
            return
        if event.state is EventState.RECEIVED:
            event = events.save(event_lifecycle.count_try(event, now))
        if event.state is EventState.RECEIVED:
            _save([self._decide(event, handling.load(event), now)])
        elif event.is_stopped and event.composition:
            application_jobs.stop(event.id)
        elif event.state is EventState.FAILED:
            self._finalize(event, now)

    def _decide(self, event: Event, around: Surroundings, now: datetime) -> Handled:
        config, noted, confirmations, blocked, webhooks, known = around
        if not config or not event.is_readable(now):
            return Handled(event, event_lifecycle.erase(event, now))
        submission, block = event.submission, first_match(blocked, event)
        judged = event
        if submission and block:
            judged = replace(event, payload=replace(submission, spam_reason=SpamReason.BLOCKED))
        elif submission and any(one.holds(now) for one in known) and not submission.is_judged_by_a_person:
            judged = replace(event, payload=replace(submission, spam_reason=SpamReason.KNOWN))
        plan = self._plan(judged, config, confirmations, now)
        handled = event_lifecycle.handle(event, plan.payload)
        writes = [*plan.writes, *submission_calls.plan(handled, webhooks, now)]
        return Handled(event, handled, plan.jobs, writes, block, noted if _shows_that_intake_works(judged) else None)

    def _plan(self, event: Event, config: ScopeConfig, confirmations: Confirmations, now: datetime) -> Plan:
        match event.payload:
            case Submission() as submission:
                return form_mail.plan(event, submission, config, confirmations, now)
            case Digest() as digest:
                return form_mail.plan_digest(event, digest, config.settings, now)
            case AccountEvent(former_address=str() as former):
                addresses.release((event.scope, former))
            case FormAlert(alert=kind, about=about):
                self._alerter.send(Alert(kind, event.scope, about))
        return Plan(*application_mail.plan(event, config.settings, now), [])

    def _finalize(self, event: Event, now: datetime) -> None:
        alert = Alert(AlertKind.EVENT_FAILED, event.scope, event.id)
        again_at = self._alerter.announce(alert, event.failed_at) if event.failed_at else None
        rule = secrecy.of(event, scope_configs.settings(event.scope))
        events.save(event_lifecycle.finalize(event, again_at, rule, now))


def _queued(handled: Handled, now: datetime) -> Handled:
    """Makes a composed mail's new jobs ready for the queue, as it needs no rendering.

    The stream that has brought the event will bring them to the preparer, which then has nothing to write.
    """
    if not (composed := handled.before.composition) or composed.scheduled_at:
        return handled
    jobs = (mail_jobs.adopt_message(job, composed, now) for job in handled.jobs)
    return handled._replace(jobs=[lifecycle.enqueue(job, now, job.priority is not Priority.BULK) for job in jobs])


def _save(decided: list[Handled]) -> None:
    saved = save_together(
        {one.after.id: [events.put(one.after), *map(mails.put, one.jobs), *one.writes] for one in decided}
    )
    done = [one for one in decided if one.after.id in saved and one.after.state is EventState.HANDLED]
    counting.count_events([(one.before, one.after) for one in done])
    for block in filter(None, (one.block for one in done)):
        blocks.count_hit(block)
    # Only a scope's latest event is used, as it resolves every symptom that the earlier ones would.
    for noted, accepted in {one.after.scope: (one.symptoms, one.before) for one in done if one.symptoms}.values():
        _resolve(noted, accepted)


def _shows_that_intake_works(event: Event) -> bool:
    if event.submission:
        return not (event.submission.spam_reason or event.submission.released)
    return bool(event.account_event or event.composition)


def _resolve(noted: Symptoms, accepted: Event) -> None:
    def resolving(known: Symptoms) -> Symptoms:
        return known.after_success(accepted.created_at, accepted.submission.user_agent if accepted.submission else "")

    if resolving(noted) != noted:
        symptoms.change(noted.scope, resolving)


def _is_due(event: Event, now: datetime) -> bool:
    return event.due_at is not None and event.due_at <= now
