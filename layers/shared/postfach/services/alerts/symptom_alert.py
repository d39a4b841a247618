"""Tells the operator of the symptoms that are new, all in one alert."""

from functools import partial

from postfach.domain.alerts import AlertKind
from postfach.domain.forms.digests import defused
from postfach.domain.forms.symptoms import Symptoms, current
from postfach.domain.tenancy.scope import SYSTEM
from postfach.foundation import clock
from postfach.services.alerts.advice import Alert
from postfach.services.alerts.alerter import Alerter
from postfach.services.alerts.symptom_advice import describe
from postfach.store import alert_log
from postfach.store.forms import symptoms
from postfach.store.tenancy import scope_configs

_MAX_LISTED = 30


def send_if_due(alerter: Alerter) -> None:
    now = clock.now()
    if not symptoms.any_unalerted() or ((log := alert_log.get(AlertKind.BROKEN)) and now < log.quiet_until):
        return
    unalerted = [Symptoms(one.scope, tuple(one.unalerted)) for one in symptoms.within(SYSTEM) if one.unalerted]
    lines = [defused(describe(*one).text) for one in current(unalerted, scope_configs.within(), now)]
    if len(lines) > _MAX_LISTED:
        lines[_MAX_LISTED:] = [f"And {len(lines) - _MAX_LISTED:,} more."]
    if lines and alerter.announce(Alert(AlertKind.BROKEN, SYSTEM, "", lines=tuple(lines)), now):
        return
    # Symptoms that a setting has fixed meanwhile are marked too, so that the schedule does not come back for them.
    for one in unalerted:
        symptoms.change(one.scope, partial(Symptoms.marking_alerted, names={symptom.name for symptom in one.seen}))
