"""The overview: what needs attention, and the last weeks' statistics."""

from collections import Counter
from datetime import date
from functools import partial
from typing import Any, NamedTuple

from functions.admin import settings_form
from functions.admin.admin_request import AdminRequest
from postfach.domain.forms import symptoms
from postfach.domain.forms.symptoms import Symptom
from postfach.domain.mail import conversation
from postfach.domain.mail.mail import MailFilter
from postfach.domain.tenancy import edits
from postfach.domain.tenancy.scope import Scope
from postfach.operations.guards import scopes
from postfach.operations.inbox import insight, refused_posts
from postfach.operations.inbox.insight import Week
from postfach.operations.mail import canceling, lost_notifications, pauses
from postfach.operations.monitoring import attention
from postfach.operations.webhooks import webhooks
from postfach.runtime.web import Response

_WEEKS = 12
# The most rows in each list on the page. Choosing a client or a site shows the others.
_MAX_LISTED = 25
# The setting that each kind of symptom is about.
_SETTINGS = {
    symptoms.WRONG_ORIGIN: "origins",
    symptoms.MISSING_FIELD: "required",
    symptoms.NO_UPLOADS: "uploads",
    symptoms.OFF_PAGE: "page_url",
    symptoms.WRONG_SENDER: "sender_domains",
    "REQUIRED_FIELD_EMPTY": "required",
    "TYPE_NUMERIC": "numeric",
    "TYPE_EMAIL": "email_field",
    "FILES_TOO_BIG": "upload_megabytes",
    "CAPTCHA": "captcha",
    "RATE_LIMITED": "mails_per_day",
}


class Bar(NamedTuple):
    week: date
    submissions: int
    spam: int


def overview(request: AdminRequest) -> Response:
    return request.show("overview", activity=_activity(request), recipient_setting=partial(_recipient_setting, request))


def _activity(request: AdminRequest) -> dict[str, Any]:
    counts, is_agency = attention.mails(request.actor, request.scope), request.actor.is_system_admin
    has_lost_mail = conversation.notifications(counts[MailFilter.FAILED].read + counts[MailFilter.BOUNCED].read)
    mondays = insight.mondays(request.actor, request.scope, _WEEKS)
    weeks = insight.weeks(request.actor, request.scope, mondays[0], only_sites=True)
    refused: Counter[tuple[str, str]] = Counter()
    for week in weeks:
        refused.update({(week.scope, why): n for why, n in week.refused.items() if week.week >= mondays[-2]})
    bars = [
        Bar(monday, *_sums([week for week in weeks if week.week == monday], "submissions", "spam"))
        for monday in mondays
    ]
    by_scope: dict[str, list[Week]] = {}
    for week in weeks:
        by_scope.setdefault(week.scope, []).append(week)
    ranked = sorted(by_scope, key=lambda scope: -sum(_sums(by_scope[scope], "submissions", "spam", "sent", "failed")))
    busiest = ranked if request.scope.is_site else ranked[:_MAX_LISTED]
    return {
        "attention": {show: count for show, count in counts.items() if count.troubled},
        "unreachable": attention.unreachable_staff(request.actor, request.scope),
        "failing": [one for one in webhooks.touching(request.actor, request.scope) if one.failing_since],
        "symptoms": [
            (*one, _remedy(request, *one)) for one in attention.symptoms(request.actor, request.scope)[:_MAX_LISTED]
        ],
        "paused": [
            (pause, sum(week.confirmations_left_out for week in weeks if week.scope.site == pause.site))
            for pause in pauses.paused(request.actor, request.scope)
        ],
        "unsent": canceling.unsent_of_revoked_keys(request.actor, request.scope) if is_agency else [],
        "deliverable": Counter(event.scope for event, _ in refused_posts.now_allowed(request.actor, request.scope)),
        "missed": lost_notifications.within(request.actor, request.scope) if has_lost_mail else [],
        "doubtful": [
            (scope, count, _setting_url(request, scope, "spam_filter"))
            for scope, count in attention.doubtful_filters(weeks).items()
        ],
        "refused": refused.most_common(_MAX_LISTED),
        "bars": bars,
        "tallest": max(bar.submissions + bar.spam for bar in bars),
        "totals": [_total(by_scope[scope]) for scope in sorted(busiest)],
        "unlisted": len(by_scope) - len(busiest),
    }


def _total(weeks: list[Week]) -> dict[str, Any]:
    categories = sum((Counter(week.categories | week.tags) for week in weeks), Counter())
    amounts = _sums(weeks, "submissions", "spam", "arrived", "lost")
    return {"scope": weeks[0].scope, "amounts": amounts, "categories": categories.most_common(8)}


def _sums(weeks: list[Week], *names: str) -> list[int]:
    return [sum(getattr(week, name) for week in weeks) for name in names]


def _remedy(request: AdminRequest, scope: Scope, symptom: Symptom) -> str | None:
    """The URL of the page on which this person can end a symptom, if there is one."""
    if symptom.cause == symptoms.WRONG_KEY and request.actor.is_system_admin:
        return request.url("api-keys", scope=scope.site)
    return _setting_url(request, scope, _SETTINGS[symptom.cause]) if symptom.cause in _SETTINGS else None


def _setting_url(request: AdminRequest, scope: Scope, key: str) -> str | None:
    """The URL of a setting, at the level that sets it, if this person may change it there or within their site."""
    scope = scope if request.scope.covers(scope) else request.scope
    may_change = edits.may_change(request.actor, scopes.declarations(scope), key)
    return settings_form.url(request, scope, key) if may_change else None


def _recipient_setting(request: AdminRequest, address: str, form: Scope) -> str:
    """The URL of the setting that names a form's recipient: its routes, or who is notified."""
    routes = next((one.settings.routes for one in request.forms if one.scope == form), ())
    return settings_form.url(request, form, "routes" if any(address in route.notify for route in routes) else "notify")
