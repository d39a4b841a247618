"""Records an API's refusals as symptoms. An instance writes only a few each minute, so a flood costs little."""

from collections import Counter
from datetime import datetime, timedelta

from postfach import telemetry
from postfach.domain.scope import Scope
from postfach.domain.symptoms import Symptom, alert_threshold
from postfach.store import counters, symptoms

# For one scope in a minute.
_MAX_WRITES = 10


class RefusalLog:
    def __init__(self) -> None:
        self._minute_ends_at: datetime | None = None
        self._written: dict[Scope, Counter[tuple[str, str]]] = {}

    def record(self, scope: Scope, refusal: Symptom) -> None:
        """It never raises, as the caller's answer matters more."""
        if (ends_at := counters.end_of(timedelta(minutes=1), refusal.last_at)) != self._minute_ends_at:
            self._minute_ends_at, self._written = ends_at, {}
        written, kind = self._written.setdefault(scope, Counter()), (refusal.cause, refusal.detail)
        if written.total() >= _MAX_WRITES or written[kind] >= alert_threshold(scope, refusal.cause):
            return
        written[kind] += 1
        try:
            symptoms.change(scope, lambda known: known.adding(refusal))
        except Exception as error:
            telemetry.report(error)

    def note_success(self, scope: Scope) -> None:
        """A success resolves the scope's symptoms, so the next refusal must be written again."""
        self._written.pop(scope, None)
