"""The admin's start page: what needs attention, the last weeks' statistics, and the forms."""

from collections import Counter
from datetime import date
from typing import Any, NamedTuple

from functions.admin.admin_request import AdminRequest
from functions.admin.routes import Routes
from postfach import clock
from postfach.domain.forms import starter_form
from postfach.domain.forms.submission import MAX_ENCLOSED_MEGABYTES
from postfach.domain.mail.templates import RenderContext
from postfach.domain.tenancy.actor import Role
from postfach.domain.tenancy.settings import ScopeConfig, Settings
from postfach.domain.values import plain
from postfach.operations import attention, webhooks
from postfach.operations.inbox import insight
from postfach.operations.inbox.insight import Week
from postfach.rendering.translations.translator import Translator
from postfach.runtime.web import Response

routes = Routes()

_WEEKS = 12
# The most rows in each list on the page. Choosing a client or a site shows the others.
_MAX_LISTED = 25


class Bar(NamedTuple):
    week: date
    submissions: int
    spam: int


@routes.get("")
def overview(request: AdminRequest) -> Response:
    activity = _activity(request) if request.actor.has(Role.INBOX) else None
    listed = request.forms if request.scope.is_site else request.forms[:_MAX_LISTED]
    forms = [(config, _snippet(request, config), _beyond_defaults(config.settings)) for config in listed]
    return request.page("overview", activity=activity, forms=forms, now=clock.now())


def _beyond_defaults(settings: Settings) -> dict[str, Any]:
    defaults = plain(Settings())
    return {name: value for name, value in plain(settings).items() if value != defaults[name]}


def _activity(request: AdminRequest) -> dict[str, Any]:
    counts = attention.mails(request.actor, request.scope)
    mondays = insight.mondays(request.actor, request.scope, _WEEKS)
    weeks = insight.weeks(request.actor, request.scope, mondays[0])
    refused: Counter[tuple[str, str]] = Counter()
    for week in weeks:
        refused.update({(week.form, why): n for why, n in week.refused.items() if week.week >= mondays[-2]})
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
        "attention": {show: count for show, count in counts.items() if count.amount},
        "unreachable": attention.unreachable_staff(request.actor, request.scope),
        "failing": [one for one in webhooks.touching(request.actor, request.scope) if one.failing_since],
        "symptoms": attention.symptoms(request.actor, request.scope)[:_MAX_LISTED],
        "refused": refused.most_common(_MAX_LISTED),
        "bars": bars,
        "tallest": max(bar.submissions + bar.spam for bar in bars),
        "totals": [_total(by_scope[scope]) for scope in sorted(busiest)],
        "unlisted": len(by_scope) - len(busiest),
    }


def _total(weeks: list[Week]) -> dict[str, Any]:
    categories = sum((Counter(week.categories | week.tags) for week in weeks), Counter())
    amounts = _sums(weeks, "submissions", "spam", "sent", "failed")
    return {"scope": weeks[0].scope, "amounts": amounts, "categories": categories.most_common(8)}


def _sums(weeks: list[Week], *names: str) -> list[int]:
    return [sum(getattr(week, name) for week in weeks) for name in names]


def _snippet(request: AdminRequest, config: ScopeConfig) -> str:
    label = Translator(RenderContext(config), [request.language]).label
    shown = {"url": request.environment.url, "inputs": starter_form.inputs(config.settings), "label": label}
    return request.rendered("snippet", config=config, enclosed_megabytes=MAX_ENCLOSED_MEGABYTES, **shown).strip()
