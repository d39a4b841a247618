"""Weekly counts. They outlive retention, so they must contain nothing personal."""

import re
from datetime import date, datetime, timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo

from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Value

# A category that fewer submissions chose may be one person's words, so its name is removed when one of them is erased.
COMMON_CATEGORY = 3
# How many weeks before and after a submission's own are added up to decide whether its category is common.
NEAR_WEEKS = 26
CATEGORY_TAG = "category="
_ID = re.compile(r"^\d+$|\d.*\d.*\d")
_PERSONAL = re.compile(r"@|://|\d\D?\d\D?\d\D?\d\D?\d")


class Measure(StrEnum):
    SUBMISSIONS = "submissions"
    SPAM = "spam"
    REFUSED = "refused"
    SENT = "sent"
    FAILED = "failed"
    # Composed mails, by their tag `category`.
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


def tag_label(tags: dict[str, str]) -> str:
    """The label under which a composed mail is counted: its tag `category`, or else nothing.

    Any other tag may name a person, and so may a category that looks like an id.
    """
    value = category(tags.get("category", ""))
    return CATEGORY_TAG + value if value and not _ID.search(value) else ""


def category(typed: str) -> str:
    """The typed text if it looks like a choice from a list. Empty if it looks like an address, number or sentence."""
    return typed if len(typed) <= 40 and typed.isprintable() and not _PERSONAL.search(typed) else ""
