"""Weekly counts. They outlive retention, so they must hold nothing personal."""

import re
from datetime import date, datetime, timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo

from postfach.domain.scope import Scope
from postfach.domain.values import Value

# A category that fewer submissions chose may be one person's words, and goes when one of them does.
COMMON_CATEGORY = 3
_MAX_TAGS = 3
_ID = re.compile(r"^\d+$|\d.*\d.*\d")
_PERSONAL = re.compile(r"@|://|\d\D?\d\D?\d\D?\d\D?\d")


class Measure(StrEnum):
    SUBMISSIONS = "submissions"
    SPAM = "spam"
    REFUSED = "refused"
    SENT = "sent"
    FAILED = "failed"
    # Composed mails, by each of their tags.
    TAGGED = "tagged"


class Tally(Value):
    week: date
    scope: Scope
    measure: Measure
    # A submission's category, or why a post was refused.
    label: str = ""
    amount: int = 1


def week_of(moment: datetime, timezone: str) -> date:
    day = moment.astimezone(ZoneInfo(timezone)).date()
    return day - timedelta(days=day.weekday())


def tag_labels(tags: dict[str, str]) -> list[str]:
    """An id makes no group, and may be personal."""
    return [f"{name}={value}" for name, value in tags.items() if category(value) and not _ID.search(value)][:_MAX_TAGS]


def category(typed: str) -> str:
    """What looks like a choice from a list, and nothing that looks like an address, a number or a sentence."""
    return typed if len(typed) <= 40 and typed.isprintable() and not _PERSONAL.search(typed) else ""
