"""The whole table, item by item, for backups. Nothing else scans."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pynamodb.models import BatchWrite

from postfach.domain.event import Event, EventState, IdempotencyRecord
from postfach.domain.forms.digests import DigestEntry
from postfach.domain.jobs.job import Job
from postfach.domain.mail.mail import Mail, MailJob
from postfach.domain.mail.message import Message
from postfach.domain.mail.received import ReceivedMail
from postfach.domain.mail.templates import Overrides
from postfach.domain.people import Account, AccountPrimary, AddressRecord, EventSubject
from postfach.domain.rules import Rules
from postfach.domain.tenancy.access import ApiKey, Session, User
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.domain.values import Record
from postfach.domain.webhooks.call import Call, CallJob
from postfach.foundation import topology
from postfach.store import addresses, events
from postfach.store.dynamo import table
from postfach.store.dynamo.item import Item
from postfach.store.dynamo.table import Key
from postfach.store.forms import digests, symptoms
from postfach.store.mail import mails, messages, received
from postfach.store.tenancy import directories, rules
from postfach.store.webhooks import calls

RawItem = dict[str, Any]
Place = tuple[str, str]

# The kind of record that an item has, by the beginnings of its two keys.
_KINDS: dict[Place, type[Record]] = {
    ("event#", topology.EVENT_KEY): Event,
    ("event#", topology.MAIL_KEY_PREFIX): MailJob,
    ("event#", topology.CALL_KEY_PREFIX): CallJob,
    ("event#", messages.KEY_PREFIX): Message,
    ("event#", messages.SHARED_KEY): Message,
    ("event#", "entry#"): DigestEntry,
    ("event#", received.KEY_PREFIX): ReceivedMail,
    ("address#", "address"): AddressRecord,
    ("address#", "relation#event_subject#"): EventSubject,
    ("address#", "relation#account_primary#"): AccountPrimary,
    ("accounts#", ""): Account,
    (rules.PARTITION, ""): Rules,
    (topology.CONFIG_PARTITION, ""): ScopeConfig,
    ("overrides#", "overrides"): Overrides,
    (directories.API_KEYS, ""): ApiKey,
    (directories.USERS, ""): User,
    ("session#", ""): Session,
    ("receipt#", ""): IdempotencyRecord,
}


class Row(NamedTuple):
    place: Place
    raw: RawItem
    # None for the kinds that a backup copies without looking at them.
    record: Record | None

    @property
    def event(self) -> str | None:
        """The id of the event in whose partition the row lies."""
        return self.place[0].removeprefix("event#") if self.place[0].startswith("event#") else None


def scan() -> Iterator[Row]:
    """Every item of the table, except directories, and the counters and symptoms that reflect only current use."""
    passing = Item.pk.startswith("counter#") | Item.pk.is_in(symptoms.PARTITION, directories.PARTITION)
    # Small pages, to stay within the short read timeout.
    return map(_row, Item.scan(~passing, consistent_read=True, page_size=500))


def of_event(event: str) -> Iterator[Row]:
    return map(_row, table.items(events.partition(event)))


def get(places: Iterable[Place]) -> Iterator[Row]:
    return map(_row, Item.batch_get(places, consistent_read=True))


def holds_people() -> bool:
    return any(
        Item.scan(Item.pk.startswith(events.partition("")) | Item.pk.startswith("accounts#"), consistent_read=True)
    )


def needed_by(record: Record | None) -> set[Place]:
    """The other items without which a record is incomplete."""
    keys: list[Key[Any]] = []
    match record:
        case Event():
            keys = [
                key for address_hash in record.address_hashes for key in addresses.keys_of_event(record, address_hash)
            ]
            if record.submission and (digest := record.submission.digest):
                keys += [events.key(digest), digests.key(digest, record.id)]
            keys += [received.key(record.id, one.id) for one in record.submission.received] if record.submission else []
            # Once a composed mail is handled, its jobs say whether its message is still stored.
            if record.composition and record.state is not EventState.HANDLED and not record.composition.holds_secret:
                keys.append(messages.shared_key(record.id))
        case Job(payload=Mail()):
            keys = [messages.key(record)]
        case Account():
            keys = addresses.keys_of_account(record)
    return {(key.pk, key.sk) for key in keys}


def is_orphan(row: Row, event_ids: set[str], needed: set[Place]) -> bool:
    """Whether a row belongs to an event or account that is not there."""
    if isinstance(row.record, AddressRecord | EventSubject | AccountPrimary):
        return row.place not in needed
    owner = row.record.event if isinstance(row.record, IdempotencyRecord) else row.event
    return owner is not None and owner not in event_ids


def holding(record: Event | Job[Any]) -> Row:
    if isinstance(record, Event):
        return _row(events.put(record).item)
    return _row(calls.put(record).item if isinstance(record.payload, Call) else mails.put(record).item)


def read(raw: RawItem) -> Row:
    return _row(_item(raw))


def write(raws: Iterable[RawItem]) -> None:
    table.in_batches(map(_item, raws), BatchWrite.save)


def _row(item: Item) -> Row:
    kinds = (kind for (pk, sk), kind in _KINDS.items() if item.pk.startswith(pk) and item.sk.startswith(sk))
    return Row((item.pk, item.sk), item.to_dynamodb_dict(), next(map(item.record, kinds), None))


def _item(raw: RawItem) -> Item:
    item = Item()
    # PynamoDB decodes binary values in place, so it gets a copy.
    item.from_dynamodb_dict({name: dict(value) for name, value in raw.items()})
    return item
