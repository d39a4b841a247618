"""Signs that a form or an application is broken: its requests are refused, or a form is silent or off its page."""

import difflib
import hashlib
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from msgspec.structs import replace

from postfach.domain.forms import page_watch
from postfach.domain.forms.page_watch import PageCheck, PageResult, PageWatch
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import SYSTEM_CONFIG, ScopeConfig
from postfach.domain.values import Record, Value

# A symptom's cause is the code of an error, or one of the last four constants here.
WRONG_ORIGIN = "BLOCKED"
UNKNOWN_FORM = "FORM_NOT_FOUND"
MISSING_FIELD = "REQUIRED_FIELD_MISSING"
NO_UPLOADS = "NO_FILE_UPLOADS"
WRONG_SENDER = "SENDER_NOT_ALLOWED"
WRONG_KEY = "KEY_NOT_ALLOWED"
SILENCE = "SILENCE"
OFF_PAGE = "OFF_PAGE"

# How long a symptom is kept after it was last seen.
KEPT = timedelta(days=14)
# A wrong origin is remembered for longer, as it leads to the posts that were kept from that website.
_ORIGIN_KEPT = timedelta(days=90)
# A closed form's page is not checked, and stays watched over a year's break.
_WATCH_KEPT = timedelta(days=400)
# These limits apply to each scope. A stranger chooses origins and ids, and can make up any number.
_MAX_SYMPTOMS, _MAX_DISPLACED = 5, 50
_MAX_DETAIL = 100
# No visitor or user can cause these by mistake, so one refusal is enough for an alert. They may also hit only some
# of the requests, as when `origins` has the bare domain and lacks `www`.
_SET_UP_FAULTS = (WRONG_ORIGIN, UNKNOWN_FORM, WRONG_SENDER, WRONG_KEY)
# These mostly mean a broken form, but a box that a visitor did not tick is a missing field too.
_LIKELY_FAULTS = (MISSING_FIELD, NO_UPLOADS, "UNREADABLE", "METHOD_NOT_ALLOWED")
_FAULTS_OF_PAGES = (WRONG_ORIGIN, UNKNOWN_FORM, *_LIKELY_FAULTS)
# How many refusals without a success between them are alerted: `REPEATED` for a likely fault or an application's
# request, and `_PERSISTENT` even for a visitor's usual mistake, like a typo.
REPEATED, _PERSISTENT = 3, 10
_STILL_RECURRING = timedelta(days=2)


class Symptom(Value):
    cause: str
    # The origin, field, form id, domain, key id or page that the symptom is about.
    detail: str
    first_at: datetime
    last_at: datetime
    # The refusals that were recorded, which may be fewer than there were. For silence, the posts that were expected.
    count: int = 1
    # For an unknown form id, the website that posted to it.
    origin: str = ""
    alerted: bool = False
    # A symptom is resolved once a success follows it. If it then comes again, it is recurring: it hits only some
    # requests, so a success no longer hides it until it has stayed away for `_STILL_RECURRING`.
    resolved: bool = False
    recurring: bool = False

    @property
    def name(self) -> str:
        return hashlib.sha256(f"{self.cause} {self.detail}".encode()).hexdigest()[:8]

    @property
    def kept_until(self) -> datetime:
        return self.last_at + (_ORIGIN_KEPT if self.cause == WRONG_ORIGIN else KEPT)


class Symptoms(Record):
    """The symptoms that are recorded for one scope.

    A form has those of its posts, and a site those of its applications. Posts to a form id that does not exist are
    recorded for a tenant or the system.
    """

    VERSION = 2

    scope: Scope
    seen: tuple[Symptom, ...] = ()
    # The names of alerted symptoms that had to make room, so that they are not alerted again when they come back.
    displaced: tuple[str, ...] = ()
    page: PageWatch | None = None

    @property
    def kept_until(self) -> datetime | None:
        """When the record expires, or None if it holds nothing."""
        of_page = [self.page.latest.at + _WATCH_KEPT] if self.page else []
        return max([*(one.kept_until for one in self.seen), *of_page], default=None)

    @property
    def unalerted(self) -> list[Symptom]:
        # A used-up allowance has an alert of its own.
        told = (one for one in self.seen if not (one.alerted or one.resolved or one.cause == "RATE_LIMITED"))
        return [one for one in told if one.count >= alert_threshold(self.scope, one.cause)]

    def adding(self, new: Symptom) -> "Symptoms":
        """A copy with one more occurrence of a symptom. If there are too many, the one with the least evidence goes."""
        others = {one.name: one for one in self.seen if new.last_at < one.kept_until}
        new = replace(new, alerted=new.name in self.displaced)
        if (old := others.pop(new.name, None)) and old.last_at + KEPT <= new.last_at:
            new = replace(new, first_at=old.first_at)
        elif old:
            count = new.count if new.cause == SILENCE else old.count + new.count
            new = replace(
                old, last_at=new.last_at, count=count, resolved=False, recurring=old.recurring or old.resolved
            )
        ranked = sorted(others.values(), key=lambda one: _evidence(one, new.last_at), reverse=True)
        displaced = (*self.displaced, *(one.name for one in ranked[_MAX_SYMPTOMS - 1 :] if one.alerted))
        return replace(self, seen=(*ranked[: _MAX_SYMPTOMS - 1], new), displaced=displaced[-_MAX_DISPLACED:])

    def after_success(self, at: datetime, user_agent: str) -> "Symptoms":
        """The symptoms that remain after a post or request was accepted at the time `at`.

        Those that it disproves are dropped or marked as resolved.
        """

        def remaining(one: Symptom) -> Symptom | None:
            # A bot sends no origin, so its post says nothing of the form's website.
            proves_nothing = at <= one.last_at or (one.cause == WRONG_ORIGIN and not names_a_browser(user_agent))
            # One good post may come from an old page in a cache, while the new one is refused again and again.
            is_established = one.count >= REPEATED and one.cause in _FAULTS_OF_PAGES and not self.scope.is_site
            is_recurring = (one.recurring or is_established) and at < one.last_at + _STILL_RECURRING
            # Only a check can show that a form is back on its page.
            if proves_nothing or is_recurring or one.cause == OFF_PAGE:
                return one
            # An application sends several kinds of mail, of which one may be broken.
            return replace(one, resolved=True) if one.cause in _SET_UP_FAULTS or self.scope.is_site else None

        return replace(self, seen=tuple(filter(None, map(remaining, self.seen))))

    def after_check(self, check: PageCheck, is_nightly: bool) -> "Symptoms":
        watched = replace(self, page=(watch := page_watch.after(self.page, check, is_nightly)))
        if not watch.is_lost:
            return replace(watched, seen=tuple(one for one in self.seen if one.cause != OFF_PAGE))
        is_proof = check.result is not PageResult.UNKNOWN
        return watched.adding(Symptom(OFF_PAGE, check.url, check.at, check.at)) if is_proof else watched

    def marking_alerted(self, names: set[str]) -> "Symptoms":
        return replace(self, seen=tuple(replace(one, alerted=one.alerted or one.name in names) for one in self.seen))


def _evidence(symptom: Symptom, now: datetime) -> tuple[bool, int, datetime]:
    return not symptom.resolved and now < symptom.last_at + KEPT, symptom.count, symptom.last_at


def names_a_browser(user_agent: str) -> bool:
    return user_agent.startswith("Mozilla/")


def owner_of_unknown_form(identifier: str, origin: str, configs: list[ScopeConfig]) -> Scope:
    """The scope on which a post to an unknown form id is recorded as a symptom.

    It is the form with the most similar id, or else the tenant whose website posted, or else the system.
    """
    forms = [config for config in configs if config.scope.form]
    of_origin = [form for form in forms if origin in form.settings.origins]
    candidates = {form.scope.form.lower(): form.scope for form in of_origin or forms}
    for closest in difflib.get_close_matches(
        identifier[:_MAX_DETAIL].lower(), candidates, 1, 0.6 if of_origin else 0.8
    ):
        return candidates[closest]
    tenants = {form.scope.tenant for form in of_origin}
    return tenants.pop() if len(tenants) == 1 else SYSTEM


def refusal(cause: str, detail: str, now: datetime, origin: str = "") -> Symptom:
    """Makes the symptom for a refusal.

    The detail may be a stranger's text and is cleaned, except a missing field's name, which the operator gave.
    """
    return Symptom(cause, detail if cause == MISSING_FIELD else _quoted(detail), now, now, origin=_quoted(origin))


def _quoted(text: str) -> str:
    """The text, cut short and with only the characters of a name or a web address."""
    return re.sub(r"[^\w.:/\[\]-]", "_", text[:_MAX_DETAIL])


def alert_threshold(scope: Scope, cause: str) -> int:
    if cause in (*_SET_UP_FAULTS, SILENCE, OFF_PAGE, "RATE_LIMITED"):
        return 1
    return REPEATED if cause in _LIKELY_FAULTS or scope.is_site else _PERSISTENT


def current(stored: Iterable[Symptoms], configs: list[ScopeConfig], now: datetime) -> Iterator[tuple[Scope, Symptom]]:
    """The symptoms that are worth showing, each with its scope.

    `configs` must contain their scopes, and every form that an unknown id could name.
    """
    by_scope = {config.scope: config for config in (SYSTEM_CONFIG, *configs)}
    forms = {scope.form for scope in by_scope if scope.form}
    for symptoms in stored:
        for one in symptoms.seen:
            is_occasional = one.count < alert_threshold(symptoms.scope, one.cause) == _PERSISTENT
            if one.resolved or is_occasional or now >= one.last_at + KEPT:
                continue
            if one.cause == UNKNOWN_FORM and one.detail in forms:
                continue
            if (config := by_scope.get(symptoms.scope)) and not _is_fixed_by(config, one, now):
                yield symptoms.scope, one


def _is_fixed_by(config: ScopeConfig, symptom: Symptom, now: datetime) -> bool:
    settings = config.settings
    if not config.scope.form:
        return symptom.cause == WRONG_SENDER and symptom.detail in settings.sender_domains
    fixed = {
        WRONG_ORIGIN: settings.allows_origin(symptom.detail),
        MISSING_FIELD: symptom.detail not in settings.required,
        NO_UPLOADS: settings.uploads,
        OFF_PAGE: symptom.detail != settings.page_url,
    }
    return fixed.get(symptom.cause, False) or not settings.is_open(now)
