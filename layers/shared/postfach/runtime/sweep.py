"""Works through items, whether the stream or the schedule named them. What fails stays due for the schedule."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import islice, takewhile

from aws_lambda_powertools.utilities.typing import LambdaContext

from postfach import store
from postfach.domain.errors import Conflict
from postfach.foundation import clock, telemetry
from postfach.foundation.topology import STREAM_BATCH
from postfach.runtime.entry import Payload
from postfach.store import Write
from postfach.store.dynamo import due
from postfach.store.dynamo.due import DueQueue

_RESERVE_MILLISECONDS = 12_000
# How long a due item may wait behind work of a lower priority.
_PATIENCE = timedelta(seconds=1)
# The age at which a stream record counts as late. It allows for a record's time being rounded down to the second.
_LAGGING_SECONDS = 2

# A function that works on a batch of ids.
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
    """Logs and swallows an error within the block, so that one item's error stops no other item."""
    try:
        yield
    except Conflict:
        telemetry.logger.debug("taken by another worker", item=item)
    except Exception as error:
        telemetry.report(error, item)


def save_together(groups: Mapping[str, list[Write]]) -> list[str]:
    """Saves each item's writes, all in few transactions or else item by item, and returns the items that are saved."""
    saved: list[str] = []
    if len(groups) > 1:
        with isolated(None):
            for items, writes in store.transactions(groups):
                store.commit(*writes)
                saved += items
    for item, writes in groups.items():
        if item not in saved:
            with isolated(item):
                store.commit(*writes)
                saved.append(item)
    return saved


class Sweep:
    """Works through items in batches, while the invocation has time left.

    Between any two batches, the due items of the queues in `ahead` go first, in that order.
    """

    def __init__(self, work: Work, context: LambdaContext, ahead: Sequence[DueQueue] = (), batch: int = 1) -> None:
        self._work, self._context, self._batch = work, context, batch
        self._look_at = dict.fromkeys(ahead, clock.now())

    def stream(self, payload: Payload, first_try: Work) -> None:
        changes, now = [record["dynamodb"] for record in payload["Records"]], clock.now()
        # A stream that keeps up brings urgent items soon enough, so the look at the queues in `ahead` is put off.
        if all(now.timestamp() - change["ApproximateCreationDateTime"] < _LAGGING_SECONDS for change in changes):
            self._look_at = dict.fromkeys(self._look_at, now + _PATIENCE)
        self._through(map(due.id_in_change, changes), first_try, lambda: True, list(self._look_at), STREAM_BATCH)

    def queue(self, queue: DueQueue, wanted: Callable[[], bool] = lambda: True) -> bool:
        """Works through a queue's due items, and returns whether it got to the end."""
        ahead = list(takewhile(queue.__ne__, self._look_at))
        self._let_pass(ahead)
        ended = self._through(due.ids(queue, clock.now()), self._work, wanted, ahead, self._batch)
        if queue in self._look_at:
            self._look_at[queue] = clock.now() + _PATIENCE
        return ended

    def through(self, identifiers: Iterable[str], work: Work, wanted: Callable[[], bool] = lambda: True) -> bool:
        return self._through(identifiers, work, wanted, list(self._look_at), self._batch)

    def _through(
        self, identifiers: Iterable[str], work: Work, wanted: Callable[[], bool], ahead: list[DueQueue], size: int
    ) -> bool:
        remaining = iter(identifiers)
        while batch := list(islice(remaining, size)):
            self._let_pass(ahead)
            if not (self._context.get_remaining_time_in_millis() > _RESERVE_MILLISECONDS and wanted()):
                return False
            with isolated(None):
                work(batch)
        return True

    def _let_pass(self, ahead: list[DueQueue]) -> None:
        for queue in ahead:
            if clock.now() >= self._look_at[queue]:
                self.queue(queue)
