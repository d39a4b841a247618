"""Weekly statistics on the forms and mails, and the analysis of who sends spam."""

from collections import Counter
from collections.abc import Callable
from datetime import date, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from msgspec import field

from postfach.domain.statistics import BOUNCED, Measure, week_of
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Value
from postfach.foundation import clock
from postfach.operations.guards import scopes
from postfach.operations.inbox import submissions
from postfach.store import tallies
from postfach.store.dynamo.listing import Window
from postfach.store.tenancy import scope_configs

_TOP = 10


class Week(Value):
    """A week's counts for a form, or for a site's application mail. `submissions` leaves out suspected spam."""

    week: date
    scope: Scope
    form: str
    submissions: int
    spam: int
    sent: int
    failed: int
    categories: dict[str, int] = field(default_factory=dict)
    refused: dict[str, int] = field(default_factory=dict)
    tags: dict[str, int] = field(default_factory=dict)
    confirmations_left_out: int = 0
    # Those of the sent mails that have bounced.
    bounced: int = 0
    # By day, how many of the spam filter's false positives people have taken out of the spam.
    misjudged: dict[str, int] = field(default_factory=dict)

    @property
    def arrived(self) -> int:
        return self.sent - self.bounced

    @property
    def lost(self) -> int:
        return self.failed + self.bounced


class Rank(Value):
    value: str
    posts: int
    spam: int


class Forensics(Value):
    posts: int
    spam: int
    # How many are in the spam for each `suspicion`, the commonest first.
    reasons: dict[str, int]
    ip_hashes: list[Rank]
    user_agents: list[Rank]
    hours: list[Rank]


def mondays(actor: Actor, scope: Scope, weeks: int) -> list[date]:
    """The Mondays of the last `weeks` weeks, oldest first, up to the present week's."""
    latest = week_of(clock.now(), scopes.enter(actor, Role.INBOX, scope).settings.timezone)
    return [latest - timedelta(weeks=n) for n in reversed(range(weeks))]


def weeks(actor: Actor, scope: Scope, since: date = date.min, only_sites: bool = False) -> list[Week]:
    """A scope's weekly statistics. `only_sites` skips tenants' and the system's own, which count only test mails."""
    scopes.enter(actor, Role.INBOX, scope)
    grouped: dict[tuple[date, Scope], dict[Measure, Counter[str]]] = {}
    owners = [owner for owner in scope_configs.owners(scope) if owner.is_site or not only_sites]
    for tally in tallies.of_sites(owners, since):
        if scope.covers(tally.scope) and tally.amount > 0:
            measures = grouped.setdefault((tally.week, tally.scope), {measure: Counter() for measure in Measure})
            measures[tally.measure][tally.label] += tally.amount
    return [_week(*key, grouped[key]) for key in sorted(grouped)]


def forensics(
    actor: Actor, scope: Scope, window: Window, max_posts: int | None = None, advance: Callable[[], None] = lambda: None
) -> Forensics:
    found, zone = submissions.newest(actor, scope, window), ZoneInfo(scopes.existing(scope).settings.timezone)
    sightings: list[list[tuple[str, bool]]] = [[], [], []]
    reasons = Counter[str]()
    for event, posted in islice(found, max_posts):
        hour = f"{event.created_at.astimezone(zone):%Y-%m-%d %H:00 %Z}"
        for seen, value in zip(sightings, (posted.ip_hash, posted.user_agent, hour), strict=True):
            seen.append((value, bool(posted.spam_reason)))
        if posted.suspicion:
            reasons[posted.suspicion] += 1
        advance()
    return Forensics(len(sightings[0]), reasons.total(), dict(reasons.most_common()), *map(_ranked, sightings))


def _week(week: date, scope: Scope, counts: dict[Measure, Counter[str]]) -> Week:
    totals = (counts[measure].total() for measure in (Measure.SUBMISSIONS, Measure.SPAM, Measure.SENT, Measure.FAILED))
    posts, spam, sent, failed = totals
    categories, tags = (
        {label: amount for label, amount in counts[measure].most_common() if label}
        for measure in (Measure.SUBMISSIONS, Measure.TAGGED)
    )
    refused, left_out = dict(counts[Measure.REFUSED]), counts[Measure.LEFT_OUT].total()
    bounced = counts[Measure.SENT][BOUNCED]
    more = (categories, refused, tags, left_out, bounced, dict(counts[Measure.MISJUDGED]))
    return Week(week, scope, scope.form, posts, spam, sent, failed, *more)


def _ranked(seen: list[tuple[str, bool]]) -> list[Rank]:
    spam = Counter(value for value, suspected in seen if suspected)
    return [
        Rank(value, posts, spam[value])
        for value, posts in Counter(value for value, _ in seen if value).most_common(_TOP)
    ]
