"""Writes a table as CSV, with nothing that a spreadsheet would evaluate."""

from collections.abc import Iterable, Iterator

from postfach.domain.errors import Invalid

BOM = "\ufeff"
FORMULA_STARTS = tuple("=+-@＝＋－＠")


def lines(table: Iterable[list[str]], delimiter: str, start: str = BOM) -> Iterator[str]:
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise Invalid("typed.delimiter")
    yield start
    yield from (delimiter.join(map(_quoted, cells)) + "\r\n" for cells in table)


def would_be_evaluated(cell: str) -> bool:
    return cell.startswith(("\t", "\r")) or cell.lstrip().startswith(FORMULA_STARTS)


def _quoted(cell: str) -> str:
    """Quotes a cell, and puts an apostrophe before one that a spreadsheet would evaluate.

    Every cell is quoted, so that a spreadsheet that expects another delimiter starts no cell inside a value.
    """
    guarded = f"'{cell}" if would_be_evaluated(cell) else cell
    return '"' + guarded.replace('"', '""') + '"'
