"""What a warm function remembers of each form. It saves a post a round trip, and a flood all its writes."""

from collections import Counter
from datetime import datetime, timedelta
from functools import cached_property

from functions.contact_api.allowance import Allowance
from postfach.domain.event import IdempotencyRecord
from postfach.domain.jobs.burst import Burst
from postfach.domain.mail.templates import RenderContext
from postfach.domain.statistics import Measure
from postfach.domain.tenancy.scope import NAME, Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.foundation import clock
from postfach.runtime import web
from postfach.runtime.web import HttpError
from postfach.services import counting
from postfach.services.allowance import DAY, LimitAlerts, OverLimit
from postfach.store import idempotency
from postfach.store.dynamo import counters
from postfach.store.tenancy import render_contexts, scope_configs

# How many refusals of browsers an instance counts one by one in a minute, for each form and cause.
_VISITORS_REFUSALS = 30


class Today:
    """A form's in-memory state for one day. Only stored posts add to it, so the daily allowance bounds its size."""

    def __init__(self, form: Scope, now: datetime, cache_time: timedelta) -> None:
        self.form, self.ends_at = form, counters.end_of(DAY, now)
        self.allowance = Allowance(form, self.ends_at, cache_time)
        self.burst = Burst()
        self.fingerprints: set[str] = set()
        # The captchas' nonces and the grants' ids that are known to be used up.
        self.used: set[str] = set()
        self.alerts = LimitAlerts()
        self.uncounted_refusals: Counter[str] = Counter()
        self.refusal_writes: Counter[str] = Counter()
        self.minute_ends_at = now

    def use(self, name: str, claim: IdempotencyRecord) -> bool:
        """Marks a captcha's nonce or a grant's id as used, and says whether this is its first use."""
        if name in self.used:
            return False
        first = idempotency.claim(claim)
        self.used.add(name)
        return first


class Form:
    def __init__(self, config: ScopeConfig, today: Today, fresh_until: datetime) -> None:
        self.config, self.today, self.fresh_until = config, today, fresh_until

    @cached_property
    def render_context(self) -> RenderContext:
        return render_contexts.load(self.config.scope) or RenderContext(self.config)

    def note(self, error: HttpError, is_visitors: bool) -> None:
        """Counts a refused post for the statistics. Those of bots or a flood are summed and written once a minute."""
        today, code, now = self.today, error.problems[0].code, clock.now()
        # A post with a failed captcha is kept, and counted as spam.
        if code == "CAPTCHA":
            return
        if isinstance(error, OverLimit):
            today.alerts.tell(self.config.scope, error)
        if now >= today.minute_ends_at:
            today.minute_ends_at, today.refusal_writes = now + timedelta(minutes=1), Counter()
        today.uncounted_refusals[code] += 1
        if today.refusal_writes[code] < (_VISITORS_REFUSALS if is_visitors else 1):
            today.refusal_writes[code] += 1
            self._count_refusals(code)
            # The cached settings are dropped, as someone who fixes a setting tries again at once.
            self.fresh_until = now

    def count_earlier_refusals(self) -> None:
        """Writes the refusal counts that are still buffered, once their minute has ended."""
        if clock.now() >= self.today.minute_ends_at:
            self._count_refusals(*self.today.uncounted_refusals)

    def _count_refusals(self, *codes: str) -> None:
        for code in codes:
            amount = self.today.uncounted_refusals.pop(code)
            counting.count(self.config.scope, clock.now(), self.config.settings.timezone, Measure.REFUSED, code, amount)


class Forms:
    def __init__(self, cache_seconds: int) -> None:
        self._cache_time = timedelta(seconds=cache_seconds)
        self._known: dict[str, Form] = {}

    def find(self, identifier: str) -> Form:
        known, now = self._known.get(identifier), clock.now()
        if known and now < min(known.fresh_until, known.today.ends_at):
            return known
        config = scope_configs.form(identifier) if NAME.fullmatch(identifier) else None
        if not config:
            raise web.http_error(404, "FORM_NOT_FOUND", f"There is no form {identifier[:64]!r}.")
        if known and now < known.today.ends_at and known.today.form == config.scope:
            today = known.today
        else:
            today = Today(config.scope, now, self._cache_time)
        self._known[identifier] = Form(config, today, now + self._cache_time)
        return self._known[identifier]
