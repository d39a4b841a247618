"""The frame around every `lambda_handler`."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from aws_lambda_powertools.utilities.typing import LambdaContext

from postfach.foundation import telemetry
from postfach.runtime import wiring
from postfach.runtime.wiring import Wiring

Payload = dict[str, Any]
T = TypeVar("T")


class Crashed(Exception):
    """Raised in place of the real error, to keep that error's text out of Lambda's log."""


def entry(function: Callable[[Wiring, Payload, LambdaContext], T]) -> Callable[[Payload, LambdaContext], T]:
    @functools.wraps(function)
    def framed(payload: Payload, context: LambdaContext) -> T:
        telemetry.logger.append_keys(request=context.aws_request_id)
        try:
            return function(wiring.current(), payload, context)
        except Exception as error:
            telemetry.report(error)
            raise Crashed(type(error).__name__) from None
        finally:
            if telemetry.metrics.metric_set:
                telemetry.metrics.flush_metrics()

    return framed
