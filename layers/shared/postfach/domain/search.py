"""Finds words in what visitors have typed. It reads the submissions themselves, so there is no index to erase."""

import re
import unicodedata
from typing import NamedTuple

from postfach.domain.errors import Invalid
from postfach.domain.submission import Submission

MAX_LENGTH = 200
_CONTEXT = 40
_MARKS = re.compile("[\u0300-\u036f\u00ad\u200b]")
# Unicode does not take these apart into a letter and an accent.
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "’": "'"})
_NUMBER = re.compile(r"[\d+()./-]*\d[\d+()./-]*", re.ASCII)
_BETWEEN_DIGITS = r"(?: ?\(0\))?[\s()./\u2010-\u2015-]{0,3}"
_PHONE_DIGITS = 7


class Match(NamedTuple):
    before: str
    found: str
    after: str


class Search:
    def __init__(self, typed: str) -> None:
        if len(typed) > MAX_LENGTH:
            raise Invalid(f"A search has up to {MAX_LENGTH} characters.")
        words = (word.strip("\"',;„“”") for word in _fold(typed).split())
        self._patterns = [_pattern(word) for word in words if any(map(str.isalnum, word))]

    def matches(self, submission: Submission) -> bool:
        text = _fold("\n".join(submission.typed)) if self._patterns else ""
        return all(pattern.search(text) for pattern in self._patterns)

    def match(self, submission: Submission) -> Match | None:
        """The first word, as it was typed and with its surroundings."""
        for text in submission.typed if self._patterns else ():
            if found := self._patterns[0].search(_fold(text)):
                places = [at for at, letter in enumerate(text) for _ in _fold(letter)] + [len(text)]
                start, end = places[found.start()], max(places[found.end()], places[found.end() - 1] + 1)
                before = "…" * (start > _CONTEXT) + text[max(0, start - _CONTEXT) : start]
                return Match(before, text[start:end], text[end : end + 4 * _CONTEXT])
        return None


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_LETTERS)


def _pattern(word: str) -> re.Pattern[str]:
    if _NUMBER.fullmatch(word):
        digits = re.sub(r"\D", "", word)
        # A phone number's leading zero is missing where it has a country code.
        return re.compile(_BETWEEN_DIGITS.join(digits.lstrip("0") or digits if len(digits) > _PHONE_DIGITS else digits))
    # Müller is Muller by now, and may also be written Mueller.
    return re.compile(re.sub("([aou])e?", r"\1e?", re.escape(word)))
