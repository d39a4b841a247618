"""Decides which of a tenant's calls its worker makes next, and how many of them at once."""

import random
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from functions.webhook.calling import Caller
from postfach.domain.webhooks import call
from postfach.domain.webhooks.call import CallJob
from postfach.foundation import clock
from postfach.runtime.sweep import isolated
from postfach.store.webhooks import calls, webhooks

# How often the worker looks for new calls. Shorter costs a query for each webhook; longer delays a chat.
_REFRESH = timedelta(seconds=1)
# The most calls that a JSON webhook gets at once. Fewer slow a backlog down; more overload the receiver.
MAX_BATCH = 20
# A batch grows only after one that was accepted this quickly. So a receiver that takes its calls in turn is never given
# more than it can answer within the time limit.
_QUICK = timedelta(seconds=2)
# How many of a webhook's calls are listed at once.
_PAGE = 2 * MAX_BATCH


class _Waiting(NamedTuple):
    call: str
    webhook: str
    not_before: datetime


class Backlog:
    """One tenant's ready calls. Chat webhooks go before JSON ones, and webhooks of one kind share the time evenly."""

    def __init__(self, named: CallJob) -> None:
        """Starts the backlog with `named`, the call in the queue message, which the index may not list yet."""
        self._named, self._refresh_at = named, clock.now()
        self._waiting: dict[str, _Waiting] = {}
        self._taken: set[str] = set()
        self._chats: set[str] = set()
        self._batch_size: dict[str, int] = defaultdict(lambda: 1)
        # Ties are broken at random, as a worker's time may be used up before each slow webhook has had a turn.
        self._time_used: dict[str, tuple[timedelta, float]] = defaultdict(lambda: (timedelta(), random.random()))
        if call.is_ready(named):
            self._add(named.id, named.payload.webhook, clock.now())

    def work(self, caller: Caller, has_time: Callable[[], bool]) -> None:
        """Makes calls until none is left or time is up."""
        while (chosen := self._next()) and has_time():
            began = clock.now()
            if began < chosen.not_before:
                clock.sleep((chosen.not_before - began).total_seconds())
                continue
            with isolated(chosen.call):
                self._call(caller, chosen.webhook, self._take(chosen))
            used, lot = self._time_used[chosen.webhook]
            self._time_used[chosen.webhook] = used + (clock.now() - began), lot

    def _take(self, first: _Waiting) -> list[str]:
        """Takes a batch off the list: the given call, and the oldest others of its webhook that need not wait."""
        del self._waiting[first.call]
        now = clock.now()
        others = (one.call for one in self._waiting.values() if one.webhook == first.webhook and one.not_before <= now)
        batch = [first.call, *sorted(others)[: self._batch_size[first.webhook] - 1]]
        for identifier in batch[1:]:
            del self._waiting[identifier]
        self._taken.update(batch)
        return batch

    def _call(self, caller: Caller, webhook: str, batch: list[str]) -> None:
        """Makes a batch of calls. A JSON webhook's batch size doubles after a quick success, and else resets to 1."""
        size = self._batch_size.pop(webhook)
        took, retries = caller.attempt(self._named.payload.tenant, webhook, batch)
        if took is not None and took <= _QUICK and webhook not in self._chats:
            self._batch_size[webhook] = min(max(size, 2 * len(batch)), MAX_BATCH)
        for identifier, retry_at in retries.items():
            self._add(identifier, webhook, retry_at)

    def _next(self) -> _Waiting | None:
        if not self._waiting or clock.now() >= self._refresh_at:
            self._refresh()
        now = clock.now()

        def rank(one: _Waiting) -> tuple[object, ...]:
            return max(one.not_before, now), one.webhook not in self._chats, self._time_used[one.webhook], one.call

        return min(self._waiting.values(), key=rank, default=None)

    def _refresh(self) -> None:
        present = webhooks.of_tenant(self._named.payload.tenant)
        self._chats = {one.id for one in present if one.is_chat}
        # The named call's webhook may have been removed, and its calls must still be ended.
        for webhook in dict.fromkeys([*(one.id for one in present), self._named.payload.webhook]):
            for identifier in islice((one for one in calls.ready_ids(webhook) if one not in self._taken), _PAGE):
                self._add(identifier, webhook, clock.now())
        self._refresh_at = clock.now() + _REFRESH

    def _add(self, identifier: str, webhook: str, not_before: datetime) -> None:
        self._waiting[identifier] = _Waiting(identifier, webhook, not_before)
