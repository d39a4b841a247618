"""Values as text, in a recipient's language and a site's time zone."""

import datetime as dt
from decimal import Decimal, InvalidOperation
from functools import cached_property
from zoneinfo import ZoneInfo

from babel import Locale, UnknownLocaleError, dates, numbers

from postfach.domain import language
from postfach.domain.address import Address, readable
from postfach.rendering.problems import Cause, TemplateProblem


class Formats:
    def __init__(self, tag: str, timezone: str) -> None:
        self._tag, self._zone = tag, ZoneInfo(timezone)

    def text(self, value: object) -> str:
        match value:
            case None:
                return ""
            case bool():
                return str(value).lower()
            case Address():
                return readable(value)
            case dt.datetime():
                return self.datetime(value)
            case list() | tuple():
                return ", ".join(map(self.text, value))
            case dict():
                return ", ".join(f"{key}: {self.text(item)}" for key, item in value.items())
        return str(value)

    def date(self, value: object) -> str:
        return dates.format_date(self._moment(value), "long", self._locale)

    def time(self, value: object) -> str:
        moment = self._moment(value)
        clock = dates.format_time(moment, "short", self._zone, self._locale)
        zone = dates.get_timezone_name(moment, "short", locale=self._locale)
        # Most languages have no short name for a foreign zone, and "CET" reads better than "+0100".
        return f"{clock} {zone if zone[0].isalpha() else moment.tzname()}"

    def datetime(self, value: object) -> str:
        return f"{self.date(value)}, {self.time(value)}"

    def number(self, value: object, digits: int | None = None) -> str:
        if digits is not None and digits not in range(10):
            raise TemplateProblem(Cause.FAILED, "number takes 0 to 9 digits")
        pattern = None if digits is None else f"#,##0.{'0' * digits}".rstrip(".")
        return numbers.format_decimal(_decimal(value), pattern, self._locale)

    def currency(self, value: object, code: str) -> str:
        return numbers.format_currency(_decimal(value), code[:3], locale=self._locale)

    def _moment(self, value: object) -> dt.datetime:
        try:
            moment = value if isinstance(value, dt.datetime) else dt.datetime.fromisoformat(str(value))
        except ValueError:
            raise TemplateProblem(Cause.FAILED, "a date is written as 2030-01-31 or 2030-01-31T12:00Z") from None
        return moment.astimezone(self._zone) if moment.tzinfo else moment.replace(tzinfo=self._zone)

    @cached_property
    def _locale(self) -> Locale:
        return locale_of(self._tag)


def locale_of(wanted: str) -> Locale:
    for tag in language.with_parents([wanted]):
        try:
            return Locale.parse(tag, sep="-")
        except UnknownLocaleError:
            continue
    return Locale(language.ENGLISH)


def _decimal(value: object) -> Decimal:
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        raise TemplateProblem(Cause.FAILED, "number and currency need a number such as 3.5") from None
    # Spelling out 1e999999999 would take its digits' worth of memory.
    if not number.is_finite() or abs(number.adjusted()) > 20:
        raise TemplateProblem(Cause.FAILED, "the number is out of range")
    return number
