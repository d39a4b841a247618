"""Works through items, whether the stream or the schedule named them. What fails stays due for the schedule."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from itertools import islice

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

# Takes some ids.
Work = Callable[[list[str]], None]


def is_stream(payload: Payload) -> bool:
    return "Records" in payload


def one_by_one(work: Callable[[str], None]) -> Work:
    def each(identifiers: list[str]) -> None:
        for identifier in identifiers:
            with isolated(identifier):
                work(identifier)

    return each


@contextlib.contextmanager
def isolated(item: str | None) -> Iterator[None]:
    """One item's error stops no other."""
    try:
        yield
    except Conflict:
        telemetry.logger.debug("taken by another worker", item=item)
    except Exception as error:
        telemetry.report(error, item)


class Sweep:
    """Between any two batches, the due items of the express queue go first."""

    def __init__(self, work: Work, context: LambdaContext, express: DueQueue | None = None, batch: int = 1) -> None:
        self._work, self._context, self._express, self._batch = work, context, express, batch
        self._next_express = clock.now()

    def stream(self, payload: Payload, first_try: Work) -> None:
        changes, now = [record["dynamodb"] for record in payload["Records"]], clock.now()
        # A stream that keeps up brings its codes soon enough.
        if all(now.timestamp() - change["ApproximateCreationDateTime"] < _LAGGING_SECONDS for change in changes):
            self._next_express = now + _PATIENCE
        self.through((due.id_in(one["Keys"]["pk"]["S"], one["Keys"]["sk"]["S"]) for one in changes), first_try)

    def queue(self, queue: DueQueue, wanted: Callable[[], bool] = lambda: True) -> bool:
        """Says whether it got to the end."""
        self._let_codes_pass()
        return self.through(due.ids(queue, clock.now()), self._work, wanted)

    def through(self, identifiers: Iterable[str], work: Work, wanted: Callable[[], bool] = lambda: True) -> bool:
        remaining = iter(identifiers)
        while batch := list(islice(remaining, self._batch)):
            if not (self._has_time() and wanted()):
                return False
            self._let_codes_pass()
            with isolated(None):
                work(batch)
        return True

    def _let_codes_pass(self) -> None:
        if self._express and clock.now() >= self._next_express:
            for identifier in due.ids(self._express, clock.now()):
                if not self._has_time():
                    break
                with isolated(identifier):
                    self._work([identifier])
            self._next_express = clock.now() + _PATIENCE

    def _has_time(self) -> bool:
        return self._context.get_remaining_time_in_millis() > _RESERVE_MILLISECONDS
