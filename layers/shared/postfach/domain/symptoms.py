"""Signs that a form or an application is broken: what it keeps having refused, or that a form has gone silent."""

import difflib
import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from msgspec.structs import replace

from postfach.domain.scope import SYSTEM, Scope
from postfach.domain.settings import ScopeConfig
from postfach.domain.values import Record, Value

# A symptom's cause is the code of an error, or one of the last three.
WRONG_ORIGIN = "BLOCKED"
UNKNOWN_FORM = "FORM_NOT_FOUND"
MISSING_FIELD = "REQUIRED_FIELD_MISSING"
NO_UPLOADS = "NO_FILE_UPLOADS"
WRONG_SENDER = "SENDER_NOT_ALLOWED"
WRONG_KEY = "KEY_NOT_ALLOWED"
SILENCE = "SILENCE"

# How long a symptom is kept after it was last seen.
KEPT = timedelta(days=14)
# For each scope. A stranger chooses origins and ids, and can make up any number.
_MAX_SYMPTOMS = 5
_MAX_DETAIL = 100
# No visitor or user can bring these about by a slip, so one refusal is enough for an alert. They may also hit only some
# of the requests, as when `origins` has the bare domain and lacks `www`.
_SET_UP_FAULTS = (WRONG_ORIGIN, UNKNOWN_FORM, WRONG_SENDER, WRONG_KEY)
# These mostly mean a broken form, but a box that a visitor did not tick is a missing field too.
_LIKELY_FAULTS = (MISSING_FIELD, NO_UPLOADS, "UNREADABLE", "METHOD_NOT_ALLOWED")
# Refusals with no success between them that make it likely, and that make even a usual slip such as a typo a symptom.
_REPEATED, _PERSISTENT = 3, 10
_STILL_RECURRING = timedelta(days=2)


class Symptom(Value):
    cause: str
    # The origin, field, form id, domain or key id that it is about.
    detail: str
    first_at: datetime
    last_at: datetime
    # The refusals that were recorded, which may be fewer than there were. For silence, the posts that were expected.
    count: int = 1
    # For an unknown form, the website that posted to it.
    origin: str = ""
    alerted: bool = False
    # A set-up fault is remembered after a success. If it comes again, it hits only some requests, and so stays shown.
    resolved: bool = False
    recurring: bool = False

    def is_like(self, other: "Symptom") -> bool:
        return (self.cause, self.detail) == (other.cause, other.detail)

    def concerns(self, form: ScopeConfig) -> bool:
        """Whether the unknown id that this is about was probably meant to be this form's."""
        is_close = difflib.SequenceMatcher(None, self.detail.lower(), form.scope.form.lower()).ratio() >= 0.8
        return bool(form.scope.form) and (is_close or self.origin in form.settings.origins)


class Symptoms(Record):
    """Those of one form, of one site's applications or, for unknown form ids, of the system."""

    scope: Scope
    seen: tuple[Symptom, ...] = ()

    @property
    def unalerted(self) -> list[Symptom]:
        # A used-up allowance has an alert of its own.
        told = (one for one in self.seen if not (one.alerted or one.resolved or one.cause == "RATE_LIMITED"))
        return [one for one in told if one.count >= alert_threshold(self.scope, one.cause)]

    def adding(self, new: Symptom) -> "Symptoms":
        """When there are too many, the one with the least evidence goes."""
        recent = [one for one in self.seen if new.last_at < one.last_at + KEPT]
        others = [one for one in recent if not one.is_like(new)]
        for old in filter(new.is_like, recent):
            count = new.count if new.cause == SILENCE else old.count + new.count
            new = replace(
                old, last_at=new.last_at, count=count, resolved=False, recurring=old.recurring or old.resolved
            )
        others.sort(key=lambda one: (not one.resolved, one.count, one.last_at), reverse=True)
        return replace(self, seen=(*others[: _MAX_SYMPTOMS - 1], new))

    def after_success(self, config: ScopeConfig, at: datetime) -> "Symptoms":
        """For a post or a request that this form or site had accepted at that time."""

        def remaining(one: Symptom) -> Symptom | None:
            is_unrelated = at <= one.last_at or (self.scope == SYSTEM and not one.concerns(config))
            if is_unrelated or (one.recurring and at < one.last_at + _STILL_RECURRING):
                return one
            return replace(one, resolved=True) if one.cause in _SET_UP_FAULTS else None

        return replace(self, seen=tuple(filter(None, map(remaining, self.seen))))

    def marking_alerted(self, alerted: list[Symptom]) -> "Symptoms":
        marked = (replace(one, alerted=True) if any(map(one.is_like, alerted)) else one for one in self.seen)
        return replace(self, seen=tuple(marked))


def refusal(cause: str, detail: str, now: datetime, origin: str = "") -> Symptom:
    """A missing field has the name that the operator gave it. Any other detail may be a stranger's text."""
    return Symptom(cause, detail if cause == MISSING_FIELD else _quoted(detail), now, now, origin=_quoted(origin))


def _quoted(text: str) -> str:
    """The text, cut short and with only the characters of a name or a web address."""
    return re.sub(r"[^\w.:/\[\]-]", "_", text[:_MAX_DETAIL])


def alert_threshold(scope: Scope, cause: str) -> int:
    if cause in (*_SET_UP_FAULTS, SILENCE, "RATE_LIMITED"):
        return 1
    return _REPEATED if cause in _LIKELY_FAULTS or scope.is_site else _PERSISTENT


def current(stored: Iterable[Symptoms], configs: list[ScopeConfig], now: datetime) -> Iterator[tuple[Scope, Symptom]]:
    """Those that are worth showing. `configs` must hold their scopes, and every form that an unknown id could name."""
    by_scope = {config.scope: config for config in configs}
    forms = {scope.form for scope in by_scope if scope.form}
    for symptoms in stored:
        for one in symptoms.seen:
            is_slip = one.count < alert_threshold(symptoms.scope, one.cause) == _PERSISTENT
            if one.resolved or is_slip or now >= one.last_at + KEPT:
                continue
            if symptoms.scope == SYSTEM and one.detail not in forms:
                yield SYSTEM, one
            elif (config := by_scope.get(symptoms.scope)) and not _is_fixed_by(config, one, now):
                yield symptoms.scope, one


def _is_fixed_by(config: ScopeConfig, symptom: Symptom, now: datetime) -> bool:
    settings = config.settings
    if not config.scope.form:
        return symptom.cause == WRONG_SENDER and symptom.detail in settings.sender_domains
    fixed = {
        WRONG_ORIGIN: not settings.origins or symptom.detail in settings.origins,
        MISSING_FIELD: symptom.detail not in settings.required,
        NO_UPLOADS: settings.uploads,
    }
    return fixed.get(symptom.cause, False) or not settings.is_open(now)
