"""Counters for limits. They stay outside transactions, where they would make posts conflict."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from pynamodb.expressions.operand import Path

from postfach.domain.tenancy.scope import Scope
from postfach.store.dynamo import table
from postfach.store.dynamo.item import FORMAT, Item


class Counted(StrEnum):
    POSTS = "posts"
    NOTIFICATIONS = "notifications"
    CONFIRMATIONS = "confirmations"
    MAILS = "mails"
    REPUTATION = "reputation"
    INVITATIONS = "invitations"
    ADDRESSED = "addressed"
    RECEIVED = "received"
    RETENTION = "retention"
    # The received mails that were not kept, over all tenants.
    STRAYS = "strays"


# A counter item's name: what is counted, and then for whom.
Name = tuple[Counted, *tuple[str, ...]]


def end_of(window: timedelta, now: datetime) -> datetime:
    seconds = int(window.total_seconds())
    return datetime.fromtimestamp((int(now.timestamp()) // seconds + 1) * seconds, UTC)


def bump(name: Name, window: timedelta, now: datetime) -> int:
    return add(name, end_of(window, now), {"tally": 1})["tally"]


def add(name: Name, until: datetime, amounts: Mapping[str, int]) -> Counter[str]:
    """Adds to several counters of one item in one round trip, and returns their new values.

    No counter stays below zero.
    """
    end = int(until.timestamp())
    actions = [*(Path(key).add(amount) for key, amount in amounts.items()), Item.format.set(FORMAT), Item.ttl.set(end)]
    answer = table.connection().update_item(
        Item.Meta.table_name, partition(name), str(end), actions, return_values="ALL_NEW"
    )
    counts = {key: int(answer["Attributes"][key]["N"]) for key in amounts}
    lacking = {key: -count for key, count in counts.items() if count < 0}
    return Counter(counts | (add(name, until, lacking) if lacking else {}))


def delete_of(scope: Scope) -> None:
    """Deletes a scope's own counters, so that a later scope with its id starts from nothing."""
    for counted in Counted:
        # Posts are counted by the form's id alone.
        table.clear(partition((counted, scope.form if counted is Counted.POSTS else scope)))


def partition(name: Name) -> str:
    return "#".join(["counter", *name])
