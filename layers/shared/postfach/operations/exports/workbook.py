"""Writes the table of submissions as an Excel workbook. Every value is a text cell, and the time a date."""

from collections.abc import Iterator
from datetime import datetime
from typing import IO

from postfach.domain.errors import Invalid
from postfach.operations.exports.spreadsheet import OWN_COLUMNS

# Excel's limits.
_MAX_CELL_LENGTH, _MAX_ROWS = 32_767, 1_048_575
_TIME_COLUMN = OWN_COLUMNS.index("_created_at")


def write(table: Iterator[list[str]], out: IO[bytes]) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(out, {"constant_memory": True, "remove_timezone": True, "use_zip64": True}) as book:
        sheet, header = book.add_worksheet(), next(table)
        # The format keeps a cell a text when someone edits it.
        text, time = (book.add_format({"num_format": shape}) for shape in ("@", "yyyy-mm-dd hh:mm"))
        sheet.set_column(0, len(header) - 1, 22)
        sheet.freeze_panes(1, 0)
        bold, number = book.add_format({"bold": True}), 0
        for column, name in enumerate(header):
            sheet.write_string(0, column, name, bold)
        for number, cells in enumerate(table, 1):
            if number > _MAX_ROWS:
                raise Invalid("export.rows", most=_MAX_ROWS)
            for column, cell in enumerate(_fitted(cells, header)):
                if column == _TIME_COLUMN:
                    sheet.write_datetime(number, column, datetime.fromisoformat(cell), time)
                elif cell:
                    sheet.write_string(number, column, cell, text)
        sheet.autofilter(0, 0, number, len(header) - 1)


def _fitted(cells: list[str], header: list[str]) -> list[str]:
    """Cuts a row's cells to Excel's limit. The overflow goes into extra cells at the end, each naming its column."""
    # Excel counts an emoji as two characters.
    size = _MAX_CELL_LENGTH // 2 - 300
    rest = (
        f"{name} …{cell[start : start + size]}"
        for name, cell in zip(header, cells, strict=True)
        for start in range(size, len(cell), size)
    )
    return [*(cell[:size] for cell in cells), *rest]
