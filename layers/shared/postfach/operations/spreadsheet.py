"""Submissions as CSV: a column for every field name, and nothing that a spreadsheet would evaluate."""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator
from zoneinfo import ZoneInfo

from postfach.domain.actor import Actor
from postfach.domain.errors import Invalid
from postfach.operations.submissions import Entry

BOM = "\ufeff"
OWN_COLUMNS = ("_id", "_created_at", "_form", "_spam_reason", "_files")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


class Sheet:
    """Gains a column whenever a row brings a new name, so an earlier row may be shorter than the header."""

    def __init__(self, actor: Actor, delimiter: str = ",") -> None:
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise Invalid("The delimiter must be one character, such as ; or a tab.")
        self._delimiter = delimiter
        self._names: dict[str, None] = {}

    def header(self) -> list[str]:
        return [*OWN_COLUMNS, *(f"{name} (field)" if name in OWN_COLUMNS else name for name in self._names)]

    def cells(self, entry: Entry) -> list[str]:
        event, submission = entry
        values: dict[str, list[str]] = {}
        for name, value in submission.fields:
            values.setdefault(name, []).append(value)
            self._names[name] = None
        created_at = event.created_at.astimezone(ZoneInfo(event.timezone))
        files = ", ".join(file.name for file in submission.files)
        own = [
            event.id,
            created_at.isoformat(timespec="seconds"),
            event.scope.form,
            submission.spam_reason or "",
            files,
        ]
        return [*own, *(", ".join(values.get(name, [])) for name in self._names)]

    def line(self, cells: list[str]) -> str:
        padding = [""] * (len(OWN_COLUMNS) + len(self._names) - len(cells))
        return self._delimiter.join(map(quoted, [*cells, *padding])) + "\r\n"


def lines(sheet: Sheet, entries: Iterable[Entry], advance: Callable[[], None] = lambda: None) -> Iterator[str]:
    """The rows wait in a nameless file until the last one has completed the header."""
    with tempfile.TemporaryFile("w+", encoding="ascii") as waiting:
        for entry in entries:
            print(json.dumps(sheet.cells(entry)), file=waiting)
            advance()
        waiting.seek(0)
        yield BOM + sheet.line(sheet.header())
        yield from (sheet.line(json.loads(row)) for row in waiting)


def quoted(cell: str) -> str:
    """Every cell is, so that a spreadsheet that expects another delimiter starts no cell inside a value."""
    evaluated = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(_FORMULA_STARTS)
    return '"' + "'" * evaluated + cell.replace('"', '""') + '"'
