"""Decides which of a tenant's calls its worker makes next."""

import random
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from postfach import clock
from postfach.domain.webhooks import call
from postfach.domain.webhooks.call import CallJob
from postfach.runtime.sweep import isolated
from postfach.store.webhooks import calls, webhooks

# How often the worker looks for new calls. Shorter costs a query for each webhook; longer delays a chat.
_REFRESH = timedelta(seconds=1)
# How many of a webhook's calls are listed at once.
_PAGE = 25


class _Waiting(NamedTuple):
    call: str
    webhook: str
    not_before: datetime


class Backlog:
    """One tenant's ready calls. Chat webhooks go before JSON ones, and those of a kind share the worker's time."""

    def __init__(self, named: CallJob) -> None:
        """`named` is the call that the queue message names. The index may not list it yet."""
        self._named, self._refresh_at = named, clock.now()
        self._waiting: dict[str, _Waiting] = {}
        self._taken: set[str] = set()
        self._chats: set[str] = set()
        # Ties are broken at random, as a worker's time may be used up before each slow webhook has had a turn.
        self._time_used: dict[str, tuple[timedelta, float]] = defaultdict(lambda: (timedelta(), random.random()))
        if call.is_ready(named):
            self._add(named.id, named.payload.webhook, clock.now())

    def work(self, attempt: Callable[[str], datetime | None], has_time: Callable[[], bool]) -> None:
        """Makes calls until none is left or time is up. `attempt` makes one, and gives a retry's time to wait for."""
        while (chosen := self._next()) and has_time():
            began = clock.now()
            if began < chosen.not_before:
                clock.sleep((chosen.not_before - began).total_seconds())
                continue
            self._taken.add(self._waiting.pop(chosen.call).call)
            with isolated(chosen.call):
                if retry_at := attempt(chosen.call):
                    self._add(chosen.call, chosen.webhook, retry_at)
            used, lot = self._time_used[chosen.webhook]
            self._time_used[chosen.webhook] = used + (clock.now() - began), lot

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
