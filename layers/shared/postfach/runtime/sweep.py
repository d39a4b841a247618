"""Works through items, whether the stream or the schedule named them. What fails stays due for the schedule."""

from collections.abc import Callable, Iterable
from datetime import timedelta

from aws_lambda_powertools.utilities.typing import LambdaContext

from postfach import clock, telemetry
from postfach.domain.errors import Conflict
from postfach.runtime.entry import Payload
from postfach.store import due
from postfach.store.due import DueQueue

_RESERVE_MILLISECONDS = 12_000
# How long a code may stand behind other work.
_PATIENCE = timedelta(seconds=1)
# A record's time is rounded down to the second.
_LAGGING_SECONDS = 2


def is_stream(payload: Payload) -> bool:
    return "Records" in payload


class Sweep:
    def __init__(self, work: Callable[[str], None], context: LambdaContext, express: DueQueue | None = None) -> None:
        self._work, self._context, self._express = work, context, express
        self._next_express = clock.now()

    def stream(self, payload: Payload) -> None:
        changes = [record["dynamodb"] for record in payload["Records"]]
        now = clock.now()
        # A stream that keeps up brings its codes soon enough.
        if all(now.timestamp() - change["ApproximateCreationDateTime"] < _LAGGING_SECONDS for change in changes):
            self._next_express = now + _PATIENCE
        self._through(due.id_in(change["Keys"]["pk"]["S"], change["Keys"]["sk"]["S"]) for change in changes)

    def queue(self, queue: DueQueue, wanted: Callable[[], bool] = lambda: True) -> bool:
        """Says whether it got to the end."""
        self._let_codes_pass()
        return self._through(due.ids(queue, clock.now()), wanted)

    def _through(self, identifiers: Iterable[str], wanted: Callable[[], bool] = lambda: True) -> bool:
        for identifier in identifiers:
            if not (self._has_time() and wanted()):
                return False
            self._let_codes_pass()
            self._try(identifier)
        return True

    def _let_codes_pass(self) -> None:
        if self._express and clock.now() >= self._next_express:
            for identifier in due.ids(self._express, clock.now()):
                if not self._has_time():
                    break
                self._try(identifier)
            self._next_express = clock.now() + _PATIENCE

    def _has_time(self) -> bool:
        return self._context.get_remaining_time_in_millis() > _RESERVE_MILLISECONDS

    def _try(self, identifier: str) -> None:
        try:
            self._work(identifier)
        except Conflict:
            telemetry.logger.debug("taken by another worker", item=identifier)
        except Exception as error:
            telemetry.report(error, identifier)
