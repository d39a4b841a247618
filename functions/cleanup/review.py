"""The nightly review of a site's statistics: it drops rare tags, and records a symptom for a form gone silent."""

from collections import Counter
from datetime import date, timedelta

from postfach.domain.forms import silence
from postfach.domain.statistics import Measure, Tally, week_of
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.foundation import clock
from postfach.services import migration
from postfach.store import events, tallies
from postfach.store.forms import symptoms


def review(configs: list[ScopeConfig], site: str) -> None:
    counted = tallies.of_site(Scope(site))
    migration.forget_rare_tags(counted)
    for config in configs:
        if config.scope.form and config.scope.site == site and config.settings.is_open(clock.now()):
            _note_silence(config, counted)


def _note_silence(form: ScopeConfig, counted: list[Tally]) -> None:
    now, posts = clock.now(), Counter[date]()
    for tally in counted:
        if (tally.scope, tally.measure) == (form.scope, Measure.SUBMISSIONS) and tally.amount > 0:
            posts[tally.week] += tally.amount
    # A form with recent posts is spared the read below. A day is taken off, as its week may begin before UTC's.
    if not posts or now < silence.start_of(max(posts)) + silence.LEAST_SILENCE - timedelta(days=1):
        return
    last_post_at = events.last_post_at(form.scope)
    # Once the last post is deleted, only its week is known.
    if not last_post_at or week_of(last_post_at, form.settings.timezone) < max(posts):
        last_post_at = silence.start_of(max(posts)) + timedelta(weeks=1)
    if found := silence.symptom(posts, last_post_at, now):
        symptoms.change(form.scope, lambda known: known.adding(found))
