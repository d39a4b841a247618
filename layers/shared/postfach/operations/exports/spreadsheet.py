"""Submissions as the rows of a table, with a column for each usual field name."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import msgspec
from msgspec.structs import replace

from postfach.domain.forms import answers
from postfach.domain.forms.answers import Answer
from postfach.domain.forms.submission import Fields, Submission
from postfach.operations.inbox import submissions
from postfach.operations.inbox.submissions import Entry
from postfach.rendering.translations import answer_words
from postfach.rendering.translations.translator import Translator

OWN_COLUMNS = ("_id", "_created_at", "_form", "_spam_reason", "_files", "_state")
OTHER_COLUMN = "_other"
MAX_COLUMNS = 100
_MAX_NAME_LENGTH = 200
_MAX_NAMES = 10 * MAX_COLUMNS


class Row(NamedTuple):
    own: list[str]
    fields: Fields


class Names(msgspec.Struct):
    """For each field name, how many submissions have it, spam aside. All are counted before a row is written."""

    counts: dict[str, int] = {}
    # Whether a name was too long or too rare to be remembered.
    dropped: bool = False

    def count(self, submission: Submission) -> None:
        for name in dict.fromkeys(name for name, _ in submission.fields):
            if len(name) > _MAX_NAME_LENGTH:
                self.dropped = True
            else:
                self.counts[name] = self.counts.get(name, 0) + (0 if submission.spam_reason else 1)
        if len(self.counts) > 2 * _MAX_NAMES:
            self.counts, self.dropped = self.commonest(_MAX_NAMES), True

    def commonest(self, amount: int) -> dict[str, int]:
        """The `amount` most common field names with their counts, in the order in which they first appeared."""
        kept = {name for name, count in Counter(self.counts).most_common(amount) if count}
        return {name: count for name, count in self.counts.items() if name in kept}


class Columns:
    def __init__(self, names: Names) -> None:
        self._names = names.commonest(MAX_COLUMNS)
        self._has_other = names.dropped or len(self._names) < len(names.counts)

    def header(self) -> list[str]:
        named = (f"{name} (field)" if name in (*OWN_COLUMNS, OTHER_COLUMN) else name for name in self._names)
        return [*OWN_COLUMNS, *named, OTHER_COLUMN] if self._has_other else [*OWN_COLUMNS, *named]

    def cells(self, row: Row) -> list[str]:
        values: dict[str, list[str]] = {}
        for name, value in row.fields:
            values.setdefault(name, []).append(value)
        named = [", ".join(values.pop(name, [])) for name in self._names]
        other = "\n".join(f"{name}: {', '.join(rest)}" for name, rest in values.items())
        return [*row.own, *named, other] if self._has_other else [*row.own, *named]


def row(entry: Entry) -> Row:
    event, submission = entry
    created_at = event.created_at.astimezone(ZoneInfo(event.timezone)).isoformat(timespec="seconds")
    files = ", ".join(file.name for file in submission.files)
    own = [event.id, created_at, event.scope.form, submission.spam_reason or "", files, submission.inbox_state]
    return Row(own, submission.fields)


def _row_in_words(entry: Entry, translator: Translator) -> Row:
    """A row for people, with each choice's words and each file's field. Dates stay as they are, so that they sort."""
    submission, (own, _) = entry.submission, row(entry)
    files = answer_words.files(translator, submission).items()
    own[OWN_COLUMNS.index("_files")] = ", ".join(f"{label}: {file.name}" for label, some in files for file in some)
    given = answers.of(submission.fields, (replace(label, is_date=False) for label in submission.labels))
    return Row(own, tuple((one.name, answer_words.value(translator, Answer(one.seen, one.values))) for one in given))


def table(
    entries: Iterable[Entry], advance: Callable[[], None] = lambda: None, in_words: bool = False
) -> Iterator[list[str]]:
    """Yields the header and each row's cells. The rows wait in a temporary file until all field names are counted."""
    names, translator_of = Names(), cache(submissions.translator_of)
    with tempfile.TemporaryFile("w+", encoding="ascii") as waiting:
        for entry in entries:
            names.count(entry.submission)
            cells = _row_in_words(entry, translator_of(entry.event.scope)) if in_words else row(entry)
            print(json.dumps(cells), file=waiting)
            advance()
        waiting.seek(0)
        columns = Columns(names)
        yield columns.header()
        yield from (columns.cells(Row(*json.loads(line))) for line in waiting)
