"""CloudWatch alarms for what our own code cannot report. There are ten, as many as CloudWatch gives for free."""

from aws_cdk import Duration, Stack
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk.aws_cloudwatch_actions import SnsAction
from constructs import Construct

from infra.api import Api
from infra.functions import Functions
from infra.messaging import Messaging
from postfach.foundation.topology import DISPATCHER, METRIC_NAMESPACE, Environment, Metric

_FIVE_MINUTES, _HOUR = Duration.minutes(5), Duration.hours(1)
_Missing = cloudwatch.TreatMissingData


class Alarms(Construct):
    def __init__(
        self,
        scope: Construct,
        name: str,
        functions: Functions,
        messaging: Messaging,
        api: Api,
        environment: Environment,
    ) -> None:
        super().__init__(scope, name)
        self._action, self._stack = SnsAction(messaging.alerts), Stack.of(self).stack_name
        self._doctor = environment.command("doctor")

        # The rate must be high in two periods of four. A single failure on a quiet day has its own alert.
        failing = self._own(Metric.MAILS_FAILED, Duration.minutes(15), "Average")
        self._alarm("failure-rate", failing, 0.1, "More than a tenth of the mails keep failing.", (2, 4))

        dead = messaging.dead_letters.metric_approximate_number_of_messages_visible()
        self._alarm("dead-letters", dead, 0, "The dispatcher or the feedback function keeps failing on a message.")
        waiting = self._own(Metric.OLDEST_DUE_SECONDS, statistic="Minimum")
        self._alarm("oldest-due", waiting, 900, "Some work has been overdue for more than a quarter of an hour.")
        self._alarm("function-errors", self._own(Metric.ERRORS), 0, "A function has logged an error.")
        self._alarm(
            "api-errors", api.http.metric_server_error(), 0, "A form, an application or the admin got a 5xx answer."
        )
        # A dispatcher that cannot even start logs no error of ours, and leaves nothing overdue.
        self._alarm("dispatcher-crashes", functions[DISPATCHER].metric_errors(), 0, "The dispatcher died or timed out.")
        self._silent("handler-stopped", Metric.HANDLER_RUNS)
        self._silent("preparer-stopped", Metric.PREPARER_RUNS)

        # AWS reviews an account at 5 % bounces or 0.1 % complaints.
        for kind, limit in (("Bounce", 0.04), ("Complaint", 0.0008)) if environment.uses_ses else ():
            rate = cloudwatch.Metric(namespace="AWS/SES", metric_name=f"Reputation.{kind}Rate", period=_HOUR)
            meaning = f"The {kind.lower()} rate is near the one at which AWS steps in."
            # Hours without a figure are ignored. If they counted as good, the alarm would ring anew after each gap.
            self._alarm(f"{kind.lower()}-rate", rate, limit, meaning, missing=_Missing.IGNORE)

    def _own(self, metric: Metric, period: Duration = _FIVE_MINUTES, statistic: str = "Sum") -> cloudwatch.Metric:
        return cloudwatch.Metric(
            namespace=METRIC_NAMESPACE,
            metric_name=metric.value,
            dimensions_map={"service": self._stack},
            period=period,
            statistic=statistic,
        )

    def _silent(self, name: str, metric: Metric) -> None:
        meaning = "Its schedule has not finished a run for ten minutes."
        self._alarm(name, self._own(metric), 1, meaning, (2, 2), below=True, missing=_Missing.BREACHING)

    def _alarm(
        self,
        name: str,
        metric: cloudwatch.IMetric,
        threshold: float,
        meaning: str,
        periods: tuple[int, int] = (1, 1),
        below: bool = False,
        missing: cloudwatch.TreatMissingData = _Missing.NOT_BREACHING,
    ) -> None:
        comparisons = cloudwatch.ComparisonOperator
        cloudwatch.Alarm(
            self,
            name,
            alarm_name=f"{self._stack}-{name}",
            alarm_description=f"{meaning} Run `{self._doctor}`, and see '{name}' in docs/runbook.md.",
            metric=metric,
            threshold=threshold,
            datapoints_to_alarm=periods[0],
            evaluation_periods=periods[1],
            comparison_operator=comparisons.LESS_THAN_THRESHOLD if below else comparisons.GREATER_THAN_THRESHOLD,
            treat_missing_data=missing,
        ).add_alarm_action(self._action)
