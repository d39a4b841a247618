"""Why a mail failed or the operator is alerted."""

from datetime import datetime
from enum import StrEnum

from postfach.domain.values import Record


class Trouble(StrEnum):
    REFUSED = "refused"
    RETRIES_USED_UP = "retries_used_up"
    DEADLINE_PASSED = "deadline_passed"
    SUPPRESSED = "suppressed"
    UNRENDERABLE = "unrenderable"
    CRASHED = "crashed"
    RESTORED = "restored"
    RECIPIENT_ERASED = "recipient_erased"
    EVENT_FAILED = "event_failed"
    BOUNCED = "bounced"
    HELD = "held"
    FELL_BACK = "fell_back"
    FLOOD = "flood"
    FORM_LIMIT = "form_limit"
    NETWORK_LIMIT = "network_limit"


class AlertLog(Record):
    """When a trouble was last announced, and when it may be again."""

    trouble: Trouble
    quiet_until: datetime
    sent_at: datetime | None = None
