"""What the operator can be alerted to."""

from datetime import datetime
from enum import StrEnum

from postfach.domain.values import Record


class AlertKind(StrEnum):
    # A job failed, for the reason of the same name.
    REFUSED = "refused"
    RETRIES_USED_UP = "retries_used_up"
    DEADLINE_PASSED = "deadline_passed"
    SUPPRESSED = "suppressed"
    UNRENDERABLE = "unrenderable"
    CRASHED = "crashed"
    UNCONFIRMED = "unconfirmed"
    SENDER_WITHDRAWN = "sender_withdrawn"

    EVENT_FAILED = "event_failed"
    MISSED = "missed"
    BOUNCED = "bounced"
    HELD = "held"
    FELL_BACK = "fell_back"
    BROKEN = "broken"
    FLOOD = "flood"
    FORM_LIMIT = "form_limit"
    NETWORK_LIMIT = "network_limit"
    MAIL_LIMIT = "mail_limit"
    STRAY_MAIL = "stray_mail"
    PAUSED = "paused"
    CONFIRMATIONS_PAUSED = "confirmations_paused"
    REPLIES_PAUSED = "replies_paused"
    WEBHOOK_FAILING = "webhook_failing"
    WEBHOOK_GONE = "webhook_gone"


class AlertLog(Record):
    """When a kind of alert was last sent, and when it may be again."""

    VERSION = 5

    kind: AlertKind
    quiet_until: datetime
    sent_at: datetime | None = None
