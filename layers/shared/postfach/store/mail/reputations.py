"""What SES has reported on each stream of a site's mail, today and yesterday."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta

from postfach.domain.jobs.holds import Pause, Stream
from postfach.domain.mail.reputation import BOUNCED, COMPLAINED, REPORTED
from postfach.store.dynamo import counters
from postfach.store.dynamo.counters import Counted

_DAY = timedelta(days=1)
_NOTHING = dict.fromkeys([REPORTED, BOUNCED, COMPLAINED], 0)


def add(judged: Pause, now: datetime, amounts: Mapping[str, int]) -> Counter[str]:
    """Adds to the day's counts towards a pause, and returns them. They are stored until the end of the next day."""
    # The streams share one item, in which the application's counters have no prefix.
    prefix = "" if judged.stream is Stream.APPLICATION else f"{judged.stream}_"
    named = {prefix + kind: amount for kind, amount in {**_NOTHING, **amounts}.items()}
    counts = counters.add((Counted.REPUTATION, judged.site), counters.end_of(_DAY, now) + _DAY, named)
    return Counter({kind: counts[prefix + kind] for kind in _NOTHING})


def yesterday(judged: Pause, now: datetime) -> Counter[str]:
    return add(judged, now - _DAY, {})


def forget(judged: Pause, now: datetime) -> None:
    for day in (now, now - _DAY):
        add(judged, day, {kind: -amount for kind, amount in add(judged, day, {}).items()})
