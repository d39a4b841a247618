"""The handler's entry point. The stream wakes it for new events, and a schedule each minute for any still due."""

from datetime import timedelta
from functools import cache

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.handler.handling import Handler
from postfach.foundation import telemetry
from postfach.foundation.topology import Metric
from postfach.runtime.entry import Payload, entry
from postfach.runtime.interval import Interval
from postfach.runtime.sweep import Sweep, is_stream, isolated, one_by_one
from postfach.runtime.wiring import Wiring
from postfach.services import migration
from postfach.services.alerts import symptom_alert
from postfach.services.alerts.alerter import Alerter
from postfach.store.dynamo.due import DueQueue


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> None:
    alerter = Alerter(wiring.alert_topic, wiring.environment)
    handler = Handler(alerter)
    sweep = Sweep(one_by_one(handler.handle_due), context, [DueQueue.EXPRESS_EVENT, DueQueue.EVENT])
    if is_stream(payload):
        sweep.stream(payload, handler.handle_new)
        return
    has_spare_time = sweep.queue(DueQueue.BULK_EVENT)
    telemetry.measure(Metric.HANDLER_RUNS)
    with isolated(None):
        symptom_alert.send_if_due(alerter)
    if has_spare_time:
        with isolated(None):
            _migrate(wiring, sweep)


def _migrate(wiring: Wiring, sweep: Sweep) -> None:
    """Migrates older events, but not while a rollback could bring back a release that cannot read the result.

    CloudFormation is asked at most once a run, and only if there is something to migrate.
    """
    interval, is_settled = wiring.once(_migration_interval), cache(wiring.stack.is_settled)
    if interval.is_over() and sweep.through(migration.waiting(), one_by_one(migration.migrate), wanted=is_settled):
        interval.begin()


def _migration_interval(_: Wiring) -> Interval:
    """The wait between checks for events to migrate, once a migration has finished. Only a restore can bring more."""
    return Interval(timedelta(hours=1))
