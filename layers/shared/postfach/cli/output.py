"""Results on standard output, as tables or as one JSON value. Progress and questions go to standard error."""

import contextlib
import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import typer
from msgspec.structs import asdict
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from postfach.domain.errors import PostfachError
from postfach.domain.values import Value, plain

# These control characters are replaced, so that a visitor's text cannot steer the terminal.
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_as_json = False

Row = Mapping[str, Any] | Value


def choose(as_json: bool) -> None:
    global _as_json
    _as_json = as_json


def wants_json() -> bool:
    return _as_json


def result(value: object, sentence: str) -> None:
    print(json.dumps(plain(value), indent=2) if _as_json else harmless(sentence, lines=True))


def remark(sentence: str) -> None:
    """Prints a note after a result. With `--json` it goes to standard error."""
    print(harmless(sentence, lines=True), file=sys.stderr if _as_json else sys.stdout)


def rows(found: Iterable[Row], *columns: str, empty: str) -> None:
    listed = list(found)
    if _as_json or not listed:
        result(listed, empty)
    else:
        table(listed, *columns)


def table(listed: Iterable[Row], *names: str) -> None:
    """Prints a table without its empty columns.

    If it is too wide, each row becomes a paragraph, as a folded id could not be copied.
    """
    fields = [row if isinstance(row, Mapping) else asdict(row) for row in listed]
    columns = {name: cells for name in names if any(cells := [text(row.get(name)) for row in fields])}
    shown = Table(*(name.replace("_", " ") for name in columns), box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    lines = list(zip(*columns.values(), strict=True))
    for line in lines:
        shown.add_row(*map(Text, line))
    for column, cells in zip(shown.columns, columns.values(), strict=True):
        column.min_width = min(100, max((len(word) for cell in cells for word in cell.split()), default=0))
    console = Console(width=None if sys.stdout.isatty() else 240)
    if console.measure(shown, options=console.options.update_width(10_000)).minimum <= console.width:
        return console.print(shown)
    for line in lines:
        facts((name, cell) for name, cell in zip(columns, line, strict=True) if cell)
        print()
    return None


def facts(pairs: Iterable[tuple[str, object]]) -> None:
    shown = [(harmless(name), text(value)) for name, value in pairs]
    width = min(30, max((len(name) for name, _ in shown), default=0))
    for name, value in shown:
        print(f"{name:{width}}  " + value.replace("\n", "\n" + " " * (width + 2)))


def text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case datetime():
            return f"{value.astimezone():%Y-%m-%d %H:%M:%S}"
        case dict():
            return ", ".join(f"{text(key)}: {text(item)}" for key, item in value.items())
        case list() | tuple():
            return ", ".join(map(text, value))
    return harmless(str(value), lines=True)


def counted(amounts: dict[str, int]) -> str:
    names = {name.replace("api_", "API "): amount for name, amount in amounts.items() if amount}
    return ", ".join(f"{amount:,} {name[:-1] if amount == 1 else name}" for name, amount in names.items())


def harmless(typed: str, lines: bool = False) -> str:
    return _CONTROLS.sub(" ", typed if lines else typed.replace("\n", " "))


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise PostfachError(f"{question} Say so with --yes.")
    typer.confirm(question, abort=True, err=True)


@contextlib.contextmanager
def whole_file(file: Path) -> Iterator[BinaryIO]:
    """Opens a file for writing. It lies in a temporary folder until it is whole, and only then replaces another."""
    with tempfile.TemporaryDirectory(dir=file.parent) as beside:
        with (partial := Path(beside) / file.name).open("wb") as out:
            yield out
        partial.replace(file)


@contextlib.contextmanager
def progress(doing: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    how_far = BarColumn() if total else SpinnerColumn()
    columns = how_far, TextColumn("{task.description} {task.completed:,.0f}"), TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as shown:
        task = shown.add_task(doing, total=total)
        yield lambda: shown.advance(task)
