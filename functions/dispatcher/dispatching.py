"""One hint. The table decides whether anything is sent: a duplicate, early or stale hint does nothing."""

import contextlib

from msgspec.structs import replace

from functions.dispatcher import sending_once
from functions.dispatcher.pacing import wait_for_turn
from postfach import clock, wiring
from postfach.alerts.advice import Alert
from postfach.alerts.alerter import Alerter
from postfach.domain import ids, lifecycle
from postfach.domain.address import Address
from postfach.domain.errors import Conflict
from postfach.domain.holds import Holds
from postfach.domain.mail import Mail, event_of
from postfach.domain.outcome import Verdict
from postfach.domain.trouble import Trouble
from postfach.jobs import finalize, transitions
from postfach.store import events, holds, mails, scope_configs, suppressions
from postfach.store.table import BatchGet


def dispatch(mail_id: str) -> None:
    if not ids.MAIL_ID.fullmatch(mail_id):
        raise ValueError("This is not a hint.")
    keys = mails.key(mail_id), mails.body_key(mail_id), events.key(event_of(mail_id))
    found = BatchGet(*keys, holds.KEY)
    mail, body, event = found[keys[0]], found[keys[1]], found[keys[2]]
    if not (mail and event and event.is_readable(clock.now()) and lifecycle.is_claimable(mail, clock.now())):
        return None
    suppression = suppressions.key(mail.scope, mail.to.digest)
    site = BatchGet(scope_configs.key(mail.scope), suppression)
    sender = sending_once.sender_for(scope_configs.among(site, mail.scope))
    held = found[holds.KEY] or Holds()
    if (entry := site[suppression]) and entry.stops(mail.template):
        return _stop(mail, lifecycle.fail(mail, Trouble.SUPPRESSED, clock.now()))
    if (probe := held.next_probe(sender.address)) and probe > clock.now() and clock.now() < mail.deadline:
        return _stop(mail, lifecycle.hold(mail, probe))
    attached = sending_once.attachments(mail, body) if body else {}
    missing = tuple(file.number for file, content in attached.items() if content is None)
    if not body or missing:
        lacking = replace(mail, missing_files=mail.missing_files + missing)
        return _stop(mail, lifecycle.render_again(lacking, clock.now()))

    if not mail.express:
        wait_for_turn()
    now = clock.now()
    if now >= mail.deadline:
        return _stop(mail, lifecycle.fail(mail, Trouble.DEADLINE_PASSED, now))
    try:
        held = holds.save(held.probing(sender.address, now)) if probe else held
    except Conflict:
        # Another worker has taken this minute's probe.
        return _stop(mail, lifecycle.hold(mail, now + lifecycle.PROBE))

    claimed = mails.save(lifecycle.claim(mail, now))
    outcome = sending_once.send(claimed, body, sender, attached)
    recorded = transitions.apply(claimed, lambda latest: lifecycle.record(latest, claimed, outcome, clock.now()))
    if recorded:
        finalize.follow_up(recorded)
    return _note(held, outcome.verdict, sender.address, mail)


def _stop(mail: Mail, decided: Mail) -> None:
    finalize.follow_up(transitions.save(mail, decided))


def _note(held: Holds, verdict: Verdict, sender: Address, mail: Mail) -> None:
    now = clock.now()
    if (changed := held.after(verdict, sender, now)) != held:
        with contextlib.suppress(Conflict):
            holds.save(changed)
    if verdict.holds:
        # Should this be lost, the next probe says it again.
        Alerter(wiring.current().alert_topic, wiring.current().environment).announce(
            Alert(Trouble.HELD, mail.scope, mail.id), now
        )
