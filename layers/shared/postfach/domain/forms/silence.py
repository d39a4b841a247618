"""Tells a form that has stopped working from one that is seldom used."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta

from postfach.domain.forms.symptoms import SILENCE, Symptom

LEAST_SILENCE = timedelta(weeks=2)
# How many expected posts must be missing. By chance alone, a form gets none of so many once in 3,000 times.
_LEAST_MISSING = 8
# The time before its last post that shows what is usual for a form.
_USUAL = timedelta(weeks=12)


def start_of(week: date) -> datetime:
    return datetime.combine(week, time(), UTC)


def symptom(posts_by_week: Mapping[date, int], last_post_at: datetime, now: datetime) -> Symptom | None:
    """The symptom of silence, if a form has missed too many of its usual posts.

    Posts within a single week, such as a launch's tests, do not show what is usual.
    """
    usual = {week: posts for week, posts in posts_by_week.items() if week > max(posts_by_week) - _USUAL}
    if len(usual) < 2 or now - last_post_at < LEAST_SILENCE:
        return None
    observed = max(LEAST_SILENCE, last_post_at - start_of(min(usual)))
    missing = int(sum(usual.values()) * ((now - last_post_at) / observed))
    return Symptom(SILENCE, "", last_post_at, now, missing) if missing >= _LEAST_MISSING else None
