"""Woken by the stream for speed, and each minute for certainty."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.handler.handling import handle
from postfach import telemetry
from postfach.runtime.entry import Payload, entry
from postfach.runtime.sweep import Sweep, is_stream
from postfach.store.due import DueQueue
from postfach.topology import Metric
from postfach.wiring import Wiring


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> None:
    sweep = Sweep(handle, context, DueQueue.EXPRESS_EVENT)
    if is_stream(payload):
        sweep.stream(payload)
    else:
        sweep.queue(DueQueue.EVENT)
        telemetry.measure(Metric.HANDLER_RUNS)
