"""Logs and metrics. They contain ids, never addresses or what a mail or a post says."""

import traceback
from pathlib import Path

from aws_lambda_powertools import Logger, Metrics
from aws_lambda_powertools.metrics import MetricUnit

from postfach.foundation.topology import METRIC_NAMESPACE, Metric

logger = Logger()
metrics = Metrics(namespace=METRIC_NAMESPACE)


def measure(metric: Metric, value: float = 1) -> None:
    unit = MetricUnit.Seconds if metric is Metric.OLDEST_DUE_SECONDS else MetricUnit.Count
    metrics.add_metric(metric.value, unit, value)


def report(error: BaseException, item: str | None = None) -> None:
    """Logs what kind of error it was and where. Its text is left out, as it may quote what a person wrote."""
    cause = getattr(error, "cause", None) or error
    answer = getattr(cause, "response", None) or {}
    frames = traceback.extract_tb(error.__traceback__)
    logger.error(
        "error",
        kind=type(cause).__name__,
        aws_code=answer.get("Error", {}).get("Code"),
        aws_operation=getattr(cause, "operation_name", None),
        item=item,
        frames=[f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}" for frame in frames],
    )
    measure(Metric.ERRORS)
