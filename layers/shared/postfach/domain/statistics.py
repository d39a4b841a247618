"""Weekly counts. They outlive retention, so they must contain nothing personal."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Record, Value

# A category that fewer submissions chose may be one person's words, so its name is removed when one of them is erased.
COMMON_CATEGORY = 3
# How many weeks before and after a submission's own are added up to decide whether its category is common.
NEAR_WEEKS = 26
CATEGORY_TAG = "category="
# The label of the sent mails that have bounced.
BOUNCED = "bounced"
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
    # Confirmations that a pause has canceled.
    LEFT_OUT = "left_out"
    # Posts that the spam filter had suspected and a person has released or answered, by the day of that.
    MISJUDGED = "misjudged"


class Tally(Value):
    week: date
    scope: Scope
    measure: Measure
    # A submission's category, or why a post was refused.
    label: str = ""
    amount: int = 1
    # The usage in the UTC month in which the week begins, and in the next. It is saved in one write with the amount.
    usage: tuple[int, int] = (0, 0)
    # The day of the latest submission.
    last_day: date | None = None

    @property
    def months(self) -> tuple[str, str]:
        # East of Greenwich, a Monday begins on UTC's Sunday.
        first = (self.week - timedelta(days=1)).replace(day=1)
        return month_of(first), month_of(first + timedelta(days=31))

    def used_at(self, moment: datetime) -> "Tally":
        """A copy that books the amount as usage in the month of `moment`. The tally's week may span two months."""
        is_first = month_of(moment.astimezone(UTC)) == self.months[0]
        return replace(self, usage=(self.amount, 0) if is_first else (0, self.amount))

    def plus(self, other: "Tally") -> "Tally":
        usage = (self.usage[0] + other.usage[0], self.usage[1] + other.usage[1])
        return replace(self, amount=self.amount + other.amount, usage=usage, last_day=other.last_day or self.last_day)


def usage(tallies: Iterable[Tally]) -> Counter[tuple[str, Measure]]:
    """The usage in these tallies, by month and measure."""
    total = Counter[tuple[str, Measure]]()
    for tally in tallies:
        total.update({(month, tally.measure): amount for month, amount in zip(tally.months, tally.usage, strict=True)})
    return +total


def month_of(day: date) -> str:
    return f"{day:%Y-%m}"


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


class Usage(Record):
    """What a tenant had used in a scope that is deleted. It is kept for billing, also after the tenant."""

    VERSION = 2

    id: str
    tenant: Scope
    # By month, the amount of each measure.
    months: dict[str, dict[Measure, int]]
    # The tenant's name, and its `Declaration.created`, which tells it from a later tenant with the same id.
    name: str
    created: str
