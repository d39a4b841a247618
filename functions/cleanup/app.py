"""Runs each night. It also finishes erasures that were cut off, and removes files whose post was never stored."""

from aws_lambda_powertools.utilities.typing import LambdaContext

from postfach import clock, erasure, wiring
from postfach.domain.event import EventState
from postfach.runtime.entry import Payload, entry
from postfach.runtime.sweep import Sweep
from postfach.store import events
from postfach.store.due import DueQueue


@entry
def lambda_handler(payload: Payload, context: LambdaContext) -> None:
    if not Sweep(_expire, context).queue(DueQueue.EXPIRE):
        # What is left is still due, so the next run goes on where this one stopped.
        wiring.current().client("lambda").invoke(FunctionName=context.function_name, InvocationType="Event")


def _expire(event_id: str) -> None:
    event = events.get(event_id)
    if not event or event.state is EventState.ERASING or event.expires_at <= clock.now():
        erasure.erase(event_id)
