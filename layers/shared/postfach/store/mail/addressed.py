"""What each tenant's people have addressed today. It lies among the counters, which no backup holds."""

from datetime import UTC, datetime, time, timedelta

from msgspec.structs import replace

from postfach.domain.mail.addressed import Addressed
from postfach.domain.tenancy.scope import Scope
from postfach.store.dynamo import counters, table
from postfach.store.dynamo.counters import Counted
from postfach.store.dynamo.table import Key, Put, Write


def today(scope: Scope, now: datetime) -> Addressed:
    new = Addressed(scope.tenant, now.astimezone(UTC).date())
    return table.get(_key(new)) or new


def put(addressed: Addressed) -> Write:
    return Put(_key(addressed), addressed, datetime.combine(addressed.day + timedelta(days=1), time(), UTC))


def forget(site: Scope, now: datetime) -> None:
    """Takes a deleted site out of today's count."""
    known = today(site, now)
    if site in known.mails:
        table.commit(put(replace(known, mails={one: sent for one, sent in known.mails.items() if one != site})))


def _key(addressed: Addressed) -> Key[Addressed]:
    return Key(counters.partition((Counted.ADDRESSED, addressed.tenant)), addressed.day.isoformat(), Addressed)
