"""How far a lowered retention has been applied to a scope's stored events, which takes the admin several requests."""

from datetime import datetime

from postfach.domain import ids
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Record


class RetentionRun(Record):
    scope: Scope
    # The fingerprint of the settings within the scope when the run began. After any change, a run starts anew.
    revisions: str
    # The run goes from the newest event to the oldest, and has yet to look at those with a lower id.
    before: str | None = None
    # The events that were past the retention, and those that were not yet but would have outlived it.
    deleted: int = 0
    shortened: int = 0
    # The enquiries that were past the retention, and stay as nobody was told of them.
    unannounced: int = 0
    is_finished: bool = False

    @property
    def reached(self) -> datetime | None:
        return ids.time_of(self.before) if self.before else None
