"""Records an API's refusals as symptoms. An instance writes only a few each minute, so a flood costs little."""

from collections import Counter
from datetime import timedelta

from postfach.domain.forms.symptoms import REPEATED, Symptom, alert_threshold, owner_of_unknown_form
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.foundation import clock
from postfach.runtime.sweep import isolated
from postfach.store.dynamo import counters
from postfach.store.forms import symptoms
from postfach.store.tenancy import scope_configs

# The limits per minute: the refusals that are written for one scope, and the unknown form ids whose owner is looked
# for.
_MAX_WRITES, _MAX_UNKNOWN_FORMS = 10, 100


class RefusalLog:
    """Records one instance's refusals as symptoms. It raises no error, as the API's answer matters more."""

    def __init__(self) -> None:
        self._minute_ends_at = clock.now()
        self._written: dict[Scope, Counter[str]] = {}
        self._configs: list[ScopeConfig] = []
        self._unknown_forms = 0

    def record(self, scope: Scope, refusal: Symptom) -> None:
        self._begin_minute_if_due()
        written = self._written.setdefault(scope, Counter())
        enough = max(REPEATED if scope.form else 1, alert_threshold(scope, refusal.cause))
        if written.total() < _MAX_WRITES and written[refusal.name] < enough:
            written[refusal.name] += 1
            with isolated(None):
                symptoms.change(scope, lambda known: known.adding(refusal))

    def record_unknown_form(self, refusal: Symptom) -> None:
        self._begin_minute_if_due()
        self._unknown_forms += 1
        with isolated(None):
            if self._unknown_forms <= _MAX_UNKNOWN_FORMS:
                self._configs = self._configs or scope_configs.within()
                self.record(owner_of_unknown_form(refusal.detail, refusal.origin, self._configs), refusal)

    def note_success(self, scope: Scope) -> None:
        """Forgets which refusals were written: a success resolves the scope's symptoms, so the next must be written."""
        self._written.pop(scope, None)

    def _begin_minute_if_due(self) -> None:
        if clock.now() >= self._minute_ends_at:
            self._minute_ends_at = counters.end_of(timedelta(minutes=1), clock.now())
            self._written, self._configs, self._unknown_forms = {}, [], 0
