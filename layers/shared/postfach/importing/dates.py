"""Reads the dates of a file's rows, in whichever way the file spells them."""

import contextlib
import re
from collections.abc import Iterable
from datetime import datetime

from dateutil import parser

from postfach.domain.errors import PostfachError

_DAY_OR_MONTH_FIRST = re.compile(r"(?:\D*\s)?(\d{1,2})([./-]) ?(\d{1,2})\2 ?\d{2}")
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 3600, "MEZ": 3600, "CEST": 7200, "MESZ": 7200}
# The German words in a date, in English.
_GERMAN = {
    "januar": "Jan",
    "jänner": "Jan",
    "februar": "Feb",
    "märz": "Mar",
    "mär": "Mar",
    "mrz": "Mar",
    "mai": "May",
    "juni": "Jun",
    "juli": "Jul",
    "oktober": "Oct",
    "okt": "Oct",
    "dezember": "Dec",
    "dez": "Dec",
    **dict.fromkeys(["um", "uhr", "montag", "dienstag", "mittwoch", "donnerstag", "freitag", "samstag", "sonntag"], ""),
}
_ADVICE = 'Say how it is written with --date-format, such as "%d/%m/%Y %H:%M", or format the column as dates.'


def looks_like_one(text: str) -> bool:
    return bool(re.match(r"\s*\d{1,4}([./-])\d{1,2}\1\d{2}", text))


class Dates:
    def __init__(self, texts: Iterable[str], pattern: str | None) -> None:
        """Infers from a file's dates whether the day or the month comes first: a number above 12 must be the day."""
        self._pattern = pattern
        found = filter(None, map(_DAY_OR_MONTH_FIRST.match, texts))
        self._orders = {int(one[1]) > 12 for one in found if max(int(one[1]), int(one[3])) > 12 and one[2] != "."}

    def read(self, text: str) -> datetime:
        """The date and time as written. It has a zone only if the text names one."""
        try:
            return datetime.strptime(text, self._pattern) if self._pattern else self._guess(text)  # noqa: DTZ007
        except (ValueError, OverflowError, re.error):
            advice = f"It does not fit --date-format {self._pattern!r}." if self._pattern else _ADVICE
            raise PostfachError(f"{text[:60]!r} is no date. {advice}" if text else "Its date is missing.") from None

    def _guess(self, text: str) -> datetime:
        with contextlib.suppress(ValueError):
            return datetime.fromisoformat(text)
        english = re.sub(r"[^\W\d]+", lambda word: _GERMAN.get(word[0].lower(), word[0]), text)
        # The parser would read GMT+1 as POSIX does, an hour west.
        english, day_first = re.sub(r"(?:GMT|UTC)(?=[+-])", "", english), self._is_day_first(text)
        # The parser fills missing parts from its default, so parsing with two defaults shows whether the date is whole.
        first, second = (
            parser.parse(english, default=datetime(2000 + n, n, n), dayfirst=day_first, tzinfos=_offset)  # noqa: DTZ001
            for n in (1, 3)
        )
        if first != second:
            raise ValueError
        return first

    def _is_day_first(self, text: str) -> bool:
        if not (found := _DAY_OR_MONTH_FIRST.match(text)):
            return False
        if found[2] == "." and int(found[3]) > 12:
            raise ValueError
        if found[2] == "." or int(found[1]) == int(found[3]):
            return True
        if len(self._orders) != 1:
            raise PostfachError(f"In {text[:60]!r}, the day or the month may come first. {_ADVICE}")
        return True in self._orders


def _offset(name: str | None, seconds: int | None) -> int | None:
    """A zone's offset. An unknown abbreviation is refused, as the parser would ignore it."""
    if name and seconds is None and name not in _ZONES:
        raise ValueError
    return _ZONES.get(name or "") if seconds is None else seconds
