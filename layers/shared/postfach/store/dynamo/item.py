"""The one shape that every item has: keys, index keys, a revision, and a record as JSON."""

import zlib
from typing import Any

from msgspec.structs import replace
from pynamodb.attributes import BinaryAttribute, NumberAttribute, UnicodeAttribute
from pynamodb.indexes import GlobalSecondaryIndex, IncludeProjection, KeysOnlyProjection
from pynamodb.models import Model

from postfach.domain.errors import Invalid, PostfachError
from postfach.domain.values import Record
from postfach.foundation import topology
from postfach.store.dynamo import codec
from postfach.store.dynamo.codec import R

# The table's format. A release refuses an item of a newer format, so raise it only for a change that an older release
# would misread.
FORMAT = 2
# Records up to this size are not compressed. DynamoDB bills a write by the kilobyte, so compressing them would save
# nothing and make the item unreadable to a person.
_PLAIN_BYTES = 700
_MAX_BYTES = 380_000


class DueIndex(GlobalSecondaryIndex["Item"]):
    class Meta:
        index_name = topology.DUE.name
        projection = KeysOnlyProjection()

    due_queue = UnicodeAttribute(hash_key=True, attr_name="stage")
    due_at = NumberAttribute(range_key=True)


class OwnerIndex(GlobalSecondaryIndex["Item"]):
    class Meta:
        index_name = topology.BY_OWNER.name
        projection = IncludeProjection(list(topology.BY_OWNER.projected))

    owner = UnicodeAttribute(hash_key=True)
    id = UnicodeAttribute(range_key=True)


class StatusIndex(GlobalSecondaryIndex["Item"]):
    class Meta:
        index_name = topology.BY_STATUS.name
        projection = IncludeProjection(list(topology.BY_STATUS.projected))

    status_key = UnicodeAttribute(hash_key=True, attr_name="standing")
    id = UnicodeAttribute(range_key=True)


class Item(Model):
    """Any item of the table. This is the only model, because PynamoDB builds a client for each."""

    class Meta:
        table_name = ""
        # Three tries of this length still answer before API Gateway gives up.
        connect_timeout_seconds = 1
        read_timeout_seconds = 3
        max_retry_attempts = 2

    pk = UnicodeAttribute(hash_key=True)
    sk = UnicodeAttribute(range_key=True)
    format = NumberAttribute(default=FORMAT)
    # The version of the item's record. Format 1 stored none, and each of its records is of version 1.
    version = NumberAttribute(null=True)
    revision = UnicodeAttribute(null=True)
    data = UnicodeAttribute(null=True)
    packed = BinaryAttribute(null=True, legacy_encoding=False)
    tally = NumberAttribute(null=True)
    usage_1 = NumberAttribute(null=True)
    usage_2 = NumberAttribute(null=True)
    last_day = UnicodeAttribute(null=True)
    ttl = NumberAttribute(null=True)

    due_queue = UnicodeAttribute(null=True, attr_name="stage")
    due_at = NumberAttribute(null=True)
    owner = UnicodeAttribute(null=True)
    status_key = UnicodeAttribute(null=True, attr_name="standing")
    id = UnicodeAttribute(null=True)
    scope = UnicodeAttribute(null=True)
    ip_hash = UnicodeAttribute(null=True)

    due = DueIndex()
    by_owner = OwnerIndex()
    by_status = StatusIndex()

    @classmethod
    def holding(cls, pk: str, sk: str, record: Record, **attributes: Any) -> "Item":
        encoded, attributes = (
            codec.encode(record),
            {"revision": record.revision, "version": record.VERSION, **attributes},
        )
        if len(encoded) <= _PLAIN_BYTES:
            return cls(pk, sk, data=encoded.decode(), **attributes)
        packed = zlib.compress(encoded)
        if len(packed) > _MAX_BYTES:
            raise Invalid("too_large_to_store", size=len(packed), most=_MAX_BYTES)
        return cls(pk, sk, packed=packed, **attributes)

    def record(self, kind: type[R]) -> R:
        if self.format > FORMAT:
            raise PostfachError(f"The table holds format {self.format}, from a newer Postfach. Upgrade this one.")
        stored = self.data.encode() if self.data else zlib.decompress(self.packed)
        return replace(codec.decode(stored, kind, int(self.version or 1)), revision=self.revision)
