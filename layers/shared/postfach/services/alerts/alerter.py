"""Publishes alerts. They contain ids and nothing personal."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from postfach.domain.alerts import AlertKind, AlertLog
from postfach.domain.errors import Conflict
from postfach.domain.jobs.lifecycle import TRY_AGAIN
from postfach.foundation import clock, topology
from postfach.foundation.topology import Environment
from postfach.services.alerts.advice import Alert, advice
from postfach.store import alert_log
from postfach.transport.alert_topic import AlertTopic

_HOURLY = timedelta(hours=1), "Others may be affected: this alert comes at most once an hour. "
_DAILY = timedelta(days=1), "This alert comes at most once a day, and names each finding once. "


class Alerter:
    def __init__(self, topic: AlertTopic, environment: Environment) -> None:
        self._topic, self._environment = topic, environment

    def announce(self, alert: Alert, since: datetime) -> datetime | None:
        """Sends an alert, unless one of its kind was sent lately.

        Returns `None` once an alert of that kind has been sent at or after `since`, or else the time at which to call
        again.
        """
        # The selftest prints its own failures, and its alert would keep a real one of that kind back for an hour.
        if alert.scope.is_selftest:
            return None
        now, (quiet, remark) = clock.now(), _DAILY if alert.kind is AlertKind.BROKEN else _HOURLY
        log = alert_log.get(alert.kind) or AlertLog(alert.kind, quiet_until=now)
        if log.sent_at and log.sent_at >= since:
            return None
        if log.quiet_until > now:
            return log.quiet_until
        try:
            # This write lets only one worker publish. If that worker dies first, its turn soon ends.
            turn = alert_log.save(replace(log, quiet_until=now + TRY_AGAIN))
            self.send(alert, remark)
            alert_log.save(replace(turn, sent_at=max(now, since), quiet_until=now + quiet))
        except Conflict:
            return now + TRY_AGAIN
        return None

    def send(self, alert: Alert, remark: str = "") -> None:
        headline, steps = advice(alert)
        paragraphs = [
            f"{headline}.\nScope: {alert.scope}" + (f"\nId: {alert.item}" if alert.item else ""),
            *alert.lines,
            *(f"{purpose}:\n    {self._environment.command(words)}" for purpose, words in steps),
            f"{remark}See '{alert.kind}' in docs/runbook.md.",
        ]
        self.publish(headline.partition(";")[0], "\n\n".join(paragraphs))

    def publish(self, subject: str, message: str) -> None:
        self._topic.publish(f"{topology.stack_name(self._environment.stage.lower())}: {subject}", message)
