"""One event's way from received to handled."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from functions.handler import account_mail, form_mail
from postfach import clock, counting, erasure, wiring
from postfach.alerts.advice import Alert
from postfach.alerts.alerter import Alerter
from postfach.domain import mail_types
from postfach.domain.event import Event, EventState
from postfach.domain.lifecycle import KEPT_UNSENT, MAX_TRIES, TRY_AGAIN
from postfach.domain.settings import SYSTEM_CONFIG
from postfach.domain.trouble import Trouble
from postfach.store import addresses, events, mails, scope_configs

# A first try does not wait for our clock to catch up with the intake's.
_CLOCK_SKEW = timedelta(seconds=5)


def handle(event_id: str) -> None:
    event, now = events.get(event_id), clock.now()
    if not event or not event.due_at or event.state is EventState.ERASING:
        return
    if event.due_at > (now if event.tries else now + _CLOCK_SKEW):
        return
    if event.tries >= MAX_TRIES or event.state is EventState.FAILED:
        _give_up(event, now)
    else:
        _request_mails(events.save(replace(event, tries=event.tries + 1, due_at=now + TRY_AGAIN)), now)


def _request_mails(event: Event, now: datetime) -> None:
    config = scope_configs.get(event.scope)
    if not config or not event.is_readable(now):
        erasure.mark(event)
        return
    if event.former_address:
        addresses.release(event.scope, event.former_address)
    handled = replace(event, state=EventState.HANDLED, due_at=None, tries=0, secrets={})
    if event.submission:
        plan = form_mail.plan(event, event.submission, config, now)
        saved = events.save(replace(handled, submission=plan.submission), *map(mails.put, plan.mails), *plan.writes)
        counting.count_submission(event, saved)
    elif event.type == mail_types.DIGEST:
        events.save(handled, *map(mails.put, form_mail.plan_digest(event, config.settings, now)))
    elif event.type == mail_types.FORM_ALERT:
        Alerter(wiring.current().alert_topic, wiring.current().environment).send(
            Alert(Trouble(event.data["trouble"]), event.scope, event.id)
        )
        events.save(handled)
    else:
        planned = account_mail.plan(event, config.settings, now)
        events.save(
            replace(handled, data={} if event.is_confidential(config.settings) else event.data),
            *map(mails.put, planned),
        )


def _give_up(event: Event, now: datetime) -> None:
    if event.state is not EventState.FAILED:
        # The names stay, to show that it cannot be tried again.
        wiped = dict.fromkeys(event.secrets)
        event = events.save(replace(event, state=EventState.FAILED, failed_at=now, secrets=wiped))
    # One that a backup stopped has not failed, and alerts nobody.
    come_back = event.failed_at and Alerter(wiring.current().alert_topic, wiring.current().environment).announce(
        Alert(Trouble.EVENT_FAILED, event.scope, event.id), event.failed_at
    )
    wipe_at = None
    if event.data and event.is_confidential((scope_configs.get(event.scope) or SYSTEM_CONFIG).settings):
        wipe_at = event.created_at + KEPT_UNSENT
        if event.secrets or wipe_at <= now:
            event, wipe_at = replace(event, data={}, secrets=dict.fromkeys(event.data | event.secrets)), None
    events.save(replace(event, due_at=min(filter(None, [come_back, wipe_at]), default=None)))
