"""What the columns mean in each service's export."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from postfach.domain.errors import PostfachError
from postfach.domain.forms.submission import Fields, SpamReason, first_value
from postfach.importing import dates
from postfach.importing.tables import Row

# The headings of a date column, in lower case and without separators. The first kind wins, as a form may itself ask
# for a date.
_TIME_OF_POSTING = re.compile(
    "(created|submitted|received|sent|submission|entry)(at|on|date|time|datetime)?(utc)?|date(created|submitted)"
    "|timestamp|zeitstempel|(erstellt|eingegangen|gesendet)(am)?|eingang(sdatum)?"
)
_DATE = re.compile("date(time)?(utc)?|datum(uhrzeit)?|fecha|data|dato|päivämäärä|дата|日付|日期")
_ID = re.compile(r"(?i)(entry|submission)?[ _-]?id")
_SAYS_SPAM = ("spam", "_spam", "is_spam", "_status[spam]")
_YES = ("true", "1", "yes", "y", "x", "ja", "wahr", "spam")


class Layout(NamedTuple):
    service: str
    # The names of the cells that are the service's own, and no fields. A name's brackets are left off.
    own: frozenset[str] = frozenset()
    is_utc: bool = False
    # What the service puts before a cell that a spreadsheet would evaluate. Flamingo's is a translated warning.
    guard: re.Pattern[str] = re.compile(r"\A[(（][^()\n]*[:：][^()\n]*[)）] (?=[=+@-])")


_TABLE = Layout("a table")
_FORMSPREE = Layout("Formspree", frozenset({"id", "_id", "_status"}), is_utc=True)
_NETLIFY = Layout("Netlify", frozenset({"ip", "user_agent", "referrer"}), is_utc=True)
_BASIN = Layout("Basin", _NETLIFY.own | {"id", "read", "trash", "form_id", "updated_at"}, is_utc=True)
_APOSTROPHE = re.compile(r"\A'(?=[\t\r]|\s*[=+@＝＋－＠-])")
POSTFACH = Layout("Postfach", frozenset({"_id", "_form", "_spam_reason", "_state"}), guard=_APOSTROPHE)


def is_header(cells: list[str], given: str | None) -> bool:
    """Whether a row is the header: it names a date column and, unlike data or a title, holds no date."""
    return bool(_date_columns(cells, given)) and not any(map(dates.looks_like_one, cells))


class Reading:
    """How a file's rows are read. The first row shows which service wrote the file, and which column has the date."""

    def __init__(self, first: Row, given: str | None) -> None:
        names = [name for name, _ in first.cells]
        self.layout, at = _recognised(first, names) or _likely(first, names, given)
        # Release 0.3.0 took any table that begins like this for Formspree's.
        self.was_formspree = names[:2] == ["id", "date"] and not _recognised(first, names)
        if given or at is None:
            if len(found := _date_columns(names, given)) != 1:
                raise _unclear([names[at] for at in found])
            at = found[0]
        # A form's own field may have the same heading.
        self.date_column, self._namesakes = names[at], names[:at].count(names[at])

    def date(self, row: Row) -> str:
        return "".join(row.cells[at][1].strip() for at in self._date_at(row))

    def fields(self, row: Row) -> Fields:
        """The visitor's filled fields. A table has a column for every field that any row has, so empty ones go."""
        date_at = self._date_at(row)
        cells = [cell for at, cell in enumerate(row.cells) if at not in date_at and cell[0].lower() not in _SAYS_SPAM]
        if row.fields is None:
            cells = [cell for cell in cells if cell[0].partition("[")[0] not in self.layout.own]
        else:
            # Basin stores the address and the files outside the fields, and Netlify the browser's data among them.
            beside = [cell for cell in cells if cell[0].startswith(("email", "attachments"))]
            known = {value for _, value in row.fields}
            cells = [cell for cell in row.fields if cell[0] not in _NETLIFY.own]
            cells += [cell for cell in beside if cell[1] not in known]
        suffix, guard = " (field)" if self.layout is POSTFACH else "", self.layout.guard
        return tuple(
            (guard.sub("", name).removesuffix(suffix), re.sub("\r\n?", "\n", guard.sub("", value)))
            for name, value in cells
            if value.strip()
        )

    def spam_reason(self, row: Row) -> SpamReason | None:
        if (own := first_value(row.cells, "_spam_reason")) in tuple(SpamReason):
            return SpamReason(own)
        is_spam = any(first_value(row.cells, name).lower() in _YES for name in _SAYS_SPAM)
        is_filed = any(first_value(row.cells, name).lower() == "spam" for name in ("_status", "status", "state"))
        return SpamReason.MARKED if is_spam or is_filed else None

    def has_id(self, row: Row) -> bool:
        return any(value.strip() for name, value in row.cells if _ID.fullmatch(name))

    def is_trashed(self, row: Row) -> bool:
        return self.layout is _BASIN and first_value(row.cells, "trash").lower() in _YES

    def _date_at(self, row: Row) -> list[int]:
        return [at for at, (name, _) in enumerate(row.cells) if name == self.date_column][self._namesakes :][:1]


def _recognised(first: Row, names: list[str]) -> tuple[Layout, int] | None:
    """The service identified by its unique column names, and the index of its date column. None if there is none."""

    def last(name: str) -> int:
        return len(names) - 1 - names[::-1].index(name)

    if {"_id", "_created_at", "_form"} <= {*names}:
        return POSTFACH, names.index("_created_at")
    if "_date" in names:
        return _FORMSPREE, names.index("_date")
    if {"created_at", "spam", "trash"} <= {*names}:
        return _BASIN, last("created_at")
    if "created_at" in names and (first.fields is not None or _NETLIFY.own <= {*names}):
        return _NETLIFY, last("created_at")
    return None


def _likely(first: Row, names: list[str], given: str | None) -> tuple[Layout, int | None]:
    """Guesses the service from the position and format of the date column. Another table may match by chance."""
    if names[:2] == ["id", "date"] and re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)?", first.cells[1][1].strip()):
        layout, at = _FORMSPREE, 1
    elif names and _DATE.fullmatch(_plain(names[-1])) and re.match(r"\s*\d{4}-\d\d-\d\dT", first.cells[-1][1]):
        layout, at = Layout("Flamingo"), len(names) - 1
    else:
        return _TABLE, None
    if given:
        return (layout, at) if _plain(given) == _plain(names[at]) else (_TABLE, None)
    if rivals := [name for name in names if _TIME_OF_POSTING.fullmatch(_plain(name))]:
        raise _unclear([names[at], *rivals])
    return layout, at


def _unclear(names: list[str]) -> PostfachError:
    named = " or ".join(map(repr, names)) or "No column"
    return PostfachError(f"{named} may hold the date. Name the column with --date-column.")


def _date_columns(names: Sequence[str], given: str | None) -> list[int]:
    """The positions of the columns whose heading says that they hold a row's date."""
    plain = [_plain(name) for name in names]
    patterns = [re.compile(re.escape(_plain(given)))] if given else [_TIME_OF_POSTING, _DATE]
    found = ([at for at, name in enumerate(plain) if pattern.fullmatch(name)] for pattern in patterns)
    return next(filter(None, found), [])


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
