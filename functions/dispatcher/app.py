"""The dispatcher's entry point, for the ordinary and the express queue.

A queue message that fails is delivered again, and in the end goes to the dead-letter queue.
"""

from datetime import timedelta
from functools import cache

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from functions.dispatcher.dispatching import Dispatcher
from postfach.foundation import clock, telemetry
from postfach.runtime.entry import Crashed, Payload, entry
from postfach.runtime.wiring import Wiring
from postfach.services import counting
from postfach.services.alerts.alerter import Alerter
from postfach.services.jobs.finalize import Finalizer
from postfach.store.mail import outgoing
from postfach.store.webhooks import webhooks

# The least time left in which a mail is begun. With less, a slow provider's answer could not be waited for.
_NEEDED = timedelta(seconds=60)
_FOR_RECORDING = timedelta(seconds=12)
_processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)


@entry
def lambda_handler(wiring: Wiring, payload: Payload, context: LambdaContext) -> PartialItemFailureResponse:
    batch = outgoing.Batch([record["body"] for record in payload["Records"]])
    near = cache(webhooks.near)

    def take(record: SQSRecord) -> None:
        left = timedelta(milliseconds=context.get_remaining_time_in_millis())
        if left < _NEEDED:
            raise TimeoutError
        try:
            wiring.once(_dispatcher).dispatch(record.body, batch, near, answer_by=clock.now() + left - _FOR_RECORDING)
        except Exception as error:
            telemetry.report(error, record.body[:40])
            raise Crashed(type(error).__name__) from None

    with counting.together():
        return process_partial_response(payload, take, _processor, context)


def _dispatcher(wiring: Wiring) -> Dispatcher:
    finalizer = Finalizer(Alerter(wiring.alert_topic, wiring.environment), wiring.bucket)
    return Dispatcher(wiring.environment, wiring.transport, wiring.bucket, wiring.queues, finalizer)
