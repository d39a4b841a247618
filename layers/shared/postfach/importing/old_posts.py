"""Turns an export's rows into posts, or names the first broken row."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import msgspec

from postfach.domain import ids
from postfach.domain.errors import PostfachError
from postfach.domain.forms.submission import MAX_FIELDS, MAX_TEXT, Fields, SpamReason, first_value
from postfach.domain.tenancy.scope import Scope
from postfach.importing import ip_addresses, layouts, tables
from postfach.importing.dates import Dates
from postfach.importing.tables import Row


class Content(NamedTuple):
    """The data that identifies an imported post, in this file and in a later export. It holds no IP address."""

    # Without a zone if the time is the form's own.
    written_at: datetime
    fields: Fields
    # Counts the posts that have the same time and fields, from 1.
    number: int = 1

    def at(self, zone: str) -> datetime:
        return self.written_at.replace(tzinfo=self.written_at.tzinfo or ZoneInfo(zone)).astimezone(UTC)

    def hash(self, zone: str) -> bytes:
        return _hash([self.at(zone), sorted(self.fields)])

    def id(self, form: Scope, zone: str) -> str:
        """The id that the post gets in a form with this time zone."""
        return ids.derived(self.at(zone), form, f"{self.hash(zone).hex()} {self.number}")


class OldPost(NamedTuple):
    content: Content
    # The content as release 0.3.0 read it, by which the rows that it has imported are known.
    former_content: Content
    user_agent: str
    spam_reason: SpamReason | None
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
        self._dates = Dates(map(self._reading.date, self._rows()), date_format)
        # How many rows are in the service's trash, have no field, or repeat a row with its id.
        self.trashed, self.empty, self.repeated = 0, 0, 0
        self.ip_columns = set[str]()
        times = [post.content.at(self.timezone) for post in self]
        self.length, self.first_at, self.last_at = len(times), min(times, default=now), max(times, default=now)

    def __iter__(self) -> Iterator[OldPost]:
        self.trashed = self.empty = self.repeated = 0
        with_id, alike, formerly_alike = set[bytes](), Counter[bytes](), Counter[bytes]()
        for row in self._rows():
            if self._reading.is_trashed(row):
                self.trashed += 1
                continue
            try:
                content = Content(self._moment(row), self._fields(row))
            except PostfachError as error:
                raise PostfachError(f"Line {row.line()}: {error}") from None
            if not content.fields:
                self.empty += 1
                continue
            if self._reading.has_id(row):
                if (whole := _hash([row.cells, row.fields])) in with_id:
                    self.repeated += 1
                    continue
                with_id.add(whole)
            yield OldPost(
                self._numbered(content, alike),
                self._numbered(self._as_formerly_read(content), formerly_alike),
                first_value(row.cells + (row.fields or ()), "user_agent")[:300],
                self._reading.spam_reason(row),
                first_value(row.cells, "_id") if self._reading.layout is layouts.POSTFACH else "",
            )

    def _numbered(self, content: Content, alike: Counter[bytes]) -> Content:
        alike[hashed := content.hash(self.timezone)] += 1
        return content._replace(number=alike[hashed])

    def _as_formerly_read(self, content: Content) -> Content:
        fields = tuple(field for field in content.fields if not ip_addresses.may_be_in(field[1]))
        if self._reading.was_formspree:
            return Content(content.at("UTC"), tuple(field for field in fields if field[0] != "id"))
        return Content(content.written_at, fields)

    def _moment(self, row: Row) -> datetime:
        moment = self._dates.read(text := self._reading.date(row))
        in_some_zone = moment.replace(tzinfo=moment.tzinfo or UTC)
        # A day's leeway is for a file whose times are in another zone.
        if not datetime(1990, 1, 1, tzinfo=UTC) < in_some_zone < self._now + timedelta(days=1):
            raise PostfachError(f"{text[:60]!r} cannot be when it was posted. Check --date-column and --date-format.")
        return in_some_zone if self._reading.layout.is_utc else moment

    def _fields(self, row: Row) -> Fields:
        fields = self._reading.fields(row)
        if len(fields) > MAX_FIELDS or sum(len(text.encode()) for field in fields for text in field) > MAX_TEXT:
            raise PostfachError(f"A submission may have {MAX_FIELDS} fields, with {MAX_TEXT // 1024} KB of text.")
        addresses = [field for field in fields if ip_addresses.is_in(*field)]
        self.ip_columns.update(name for name, _ in addresses)
        return tuple(field for field in fields if field not in addresses)


def _hash(value: object) -> bytes:
    return hashlib.sha256(msgspec.json.encode(value)).digest()[:16]
