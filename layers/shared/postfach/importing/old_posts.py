"""Turns an export's rows into posts, or names the first broken row."""

import hashlib
import ipaddress
import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import msgspec

from postfach.domain.errors import PostfachError
from postfach.domain.forms.submission import MAX_FIELDS, MAX_TEXT, Fields, SpamReason, first_value
from postfach.importing import layouts, tables
from postfach.importing.dates import Dates
from postfach.importing.tables import Row


class OldPost(NamedTuple):
    at: datetime
    fields: Fields
    user_agent: str
    spam_reason: SpamReason | None
    # Tells the post from any other of the same moment, in this file and in a later export. It holds no IP address.
    identity: str
    # The post's id, if Postfach itself has exported it.
    own_id: str


class Export:
    """A file of old posts. It is read anew each time, so that its rows need not be held in memory."""

    def __init__(
        self, file: Path, timezone: str, date_column: str | None, date_format: str | None, now: datetime
    ) -> None:
        """Reads the whole file, and raises `PostfachError` if any row is broken."""
        self._rows, self._now = partial(tables.rows, file, partial(layouts.is_header, given=date_column)), now
        if not (first := next(self._rows(), None)):
            raise PostfachError("The file has no rows.")
        self._reading = layouts.Reading(first, date_column)
        self.service, self.date_column = self._reading.layout.service, self._reading.date_column
        self.timezone = "UTC" if self._reading.layout.is_utc else timezone
        self._dates = Dates(map(self._reading.date, self._rows()), ZoneInfo(self.timezone), date_format)
        # How many rows are in the service's trash or have no field, and the columns that held IP addresses.
        self.trashed, self.empty, self.ip_columns = 0, 0, set[str]()
        self.length = sum(1 for _ in self)

    def __iter__(self) -> Iterator[OldPost]:
        self.trashed = self.empty = 0
        # Rows may differ only in what is not kept. So they are numbered, and only an exact repetition shares a number.
        numbers: dict[bytes, int] = {}
        alike = Counter[bytes]()
        for row in self._rows():
            if self._reading.is_trashed(row):
                self.trashed += 1
                continue
            try:
                at, fields = self._moment(row), self._fields(row)
            except PostfachError as error:
                raise PostfachError(f"Line {row.line()}: {error}") from None
            if not fields:
                self.empty += 1
                continue
            said, whole = _hash([at, sorted(fields)]), _hash([row.cells, row.fields])
            if whole not in numbers:
                numbers[whole] = alike[said] = alike[said] + 1
            yield OldPost(
                at,
                fields,
                first_value(row.cells + (row.fields or ()), "user_agent")[:300],
                self._reading.spam_reason(row),
                f"{said.hex()} {numbers[whole]}",
                first_value(row.cells, "_id") if self._reading.layout is layouts.POSTFACH else "",
            )

    def _moment(self, row: Row) -> datetime:
        moment = self._dates.read(text := self._reading.date(row))
        # A day's leeway is for a file whose times are in another zone.
        if not datetime(1990, 1, 1, tzinfo=UTC) < moment < self._now + timedelta(days=1):
            raise PostfachError(f"{text[:60]!r} cannot be when it was posted. Check --date-column and --date-format.")
        return moment.astimezone(UTC)

    def _fields(self, row: Row) -> Fields:
        fields = self._reading.fields(row)
        if len(fields) > MAX_FIELDS or sum(len(text.encode()) for field in fields for text in field) > MAX_TEXT:
            raise PostfachError(f"A submission may have {MAX_FIELDS} fields, with {MAX_TEXT // 1024} KB of text.")
        addresses = [field for field in fields if _holds_only_ip_addresses(field[1])]
        self.ip_columns.update(name for name, _ in addresses)
        return tuple(field for field in fields if field not in addresses)


def _holds_only_ip_addresses(value: str) -> bool:
    """Whether a value is an IP address, perhaps with a port, or a proxy's list of them."""
    if len(value) > 200 or re.search(r"[^\da-fA-F.:,\[\] ]", value):
        return False
    hosts = (re.sub(r"^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$", r"\1\2", one.strip()) for one in value.split(","))
    try:
        return all(map(ipaddress.ip_address, hosts))
    except ValueError:
        return False


def _hash(value: object) -> bytes:
    return hashlib.sha256(msgspec.json.encode(value)).digest()[:16]
