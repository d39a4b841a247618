"""Reads a CSV or JSON file as rows of named cells."""

import codecs
import csv
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from postfach.domain.errors import PostfachError
from postfach.domain.forms.submission import MAX_FIELDS, MAX_TEXT, Fields

MAX_MEGABYTES = 50
# Twice what a submission may have, as a table has a column for every field that any row has.
_MAX_COLUMNS, _MAX_JSON_ROW_BYTES = 2 * MAX_FIELDS, 16 * MAX_TEXT
_DELIMITERS = ",;\t|"
# How far down a CSV's header is looked for, as a title may stand above it.
_MAX_TITLE_ROWS = 20
# The keys under which Netlify and Basin put a row's fields.
_FIELD_KEYS = ("data", "payload_params")
_DECODER = msgspec.json.Decoder(float_hook=str)


class Row(NamedTuple):
    # Gives the row's line. In JSON that takes a search, so it is done only for an error.
    line: Callable[[], int]
    cells: Fields
    # The visitor's fields, if the file keeps them apart from the service's own cells.
    fields: Fields | None = None


class _Wrapped(msgspec.Struct):
    submissions: list[msgspec.Raw]


def rows(file: Path, is_header: Callable[[list[str]], bool]) -> Iterator[Row]:
    if file.stat().st_size > MAX_MEGABYTES * 2**20:
        raise PostfachError(f"The file has more than {MAX_MEGABYTES} MB. Export shorter periods, and import each.")
    try:
        with file.open(encoding="utf-8-sig") as text:
            start = text.read(4096).strip()
        if not start:
            raise PostfachError("The file is empty.")
        is_json = re.match(r'\{\s*["}]|\[\s*[{\]]', start)
        yield from _of_json(file) if is_json else _of_csv(file, is_header)
    except UnicodeDecodeError:
        raise PostfachError("The file is not UTF-8 text. In Excel, save it as “CSV UTF-8”.") from None


def _of_csv(file: Path, is_header: Callable[[list[str]], bool]) -> Iterator[Row]:
    delimiter, header_line, header = _header(file, is_header)
    names = [name.strip() or f"column {number}" for number, name in enumerate(header, 1)]
    for line, cells in _records(file, delimiter):
        if line > header_line and cells[:_MAX_COLUMNS] != header:
            if any(map(str.strip, cells[len(names) :])):
                advice = f"Put a value that holds {delimiter!r} or a line break in quotes."
                raise PostfachError(f"Line {line} has {len(cells)} cells, and the header {len(names)}. {advice}")
            yield Row(partial(int, line), tuple(zip(names, [*cells, *[""] * len(names)], strict=False)))


def _header(file: Path, is_header: Callable[[list[str]], bool]) -> tuple[str, int, list[str]]:
    """The delimiter, line and cells of the header, which is the widest of the first rows that could be one."""
    found, is_too_wide = [], False
    for delimiter in _DELIMITERS:
        for line, cells in islice(_records(file, delimiter, strict=False), _MAX_TITLE_ROWS):
            # Excel may end each line with thousands of empty cells.
            if any(cells[_MAX_COLUMNS:]):
                is_too_wide = True
                break
            if is_header(cells[:_MAX_COLUMNS]):
                found.append((delimiter, line, cells[:_MAX_COLUMNS]))
    if is_too_wide and not found:
        raise PostfachError(f"A table may have {_MAX_COLUMNS:,} columns.")
    if not found:
        raise PostfachError("No heading names a column of dates. Name it with --date-column, as the file spells it.")
    return max(found, key=lambda one: sum(map(bool, one[2])))


def _records(file: Path, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the line on which it begins."""
    # With a wrong delimiter, a whole file may look like one cell.
    csv.field_size_limit(MAX_TEXT if strict else MAX_MEGABYTES * 2**20)
    with file.open(encoding="utf-8-sig", newline="") as text:
        reader, line = csv.reader(text, delimiter=delimiter, strict=strict, skipinitialspace=True), 1
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise PostfachError(
                f"Line {line} is broken: {error}. A quotation mark may be missing or stray there."
            ) from None


def _of_json(file: Path) -> Iterator[Row]:
    content = file.read_bytes().removeprefix(codecs.BOM_UTF8)

    def line_at(offset: int) -> int:
        return content.count(b"\n", 0, offset) + 1

    def line_of(raw: msgspec.Raw) -> int:
        return line_at(content.find(bytes(raw)))

    try:
        document = msgspec.json.decode(content, type=list[msgspec.Raw] | _Wrapped)
    except (msgspec.ValidationError, RecursionError):
        raise PostfachError("The JSON is neither a list of submissions, nor has one under `submissions`.") from None
    except msgspec.DecodeError as error:
        offset = re.search(r"byte (\d+)", str(error))
        raise PostfachError(f"Line {line_at(int(offset[1]) if offset else len(content))} is broken: {error}.") from None
    for raw in document.submissions if isinstance(document, _Wrapped) else document:
        if len(raw) > _MAX_JSON_ROW_BYTES:
            raise PostfachError(f"Line {line_of(raw)}: A submission may have {MAX_TEXT // 1024} KB of text.")
        if not isinstance(entry := _DECODER.decode(raw), dict):
            raise PostfachError(f"Line {line_of(raw)} holds no submission, which is an object in braces.")
        apart = next((entry.pop(key) for key in _FIELD_KEYS if isinstance(entry.get(key), dict)), None)
        yield Row(partial(line_of, raw), tuple(_flat(entry)), None if apart is None else tuple(_flat(apart)))


def _flat(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """A list becomes a repeated name, and an object's keys are added to its name in brackets."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(inner, f"{name}[{key}]" if name else key)
    elif isinstance(value, list):
        for inner in value:
            yield from _flat(inner, name)
    else:
        yield name, "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
