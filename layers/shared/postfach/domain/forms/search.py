"""Finds words in what visitors have typed. It reads the submissions themselves, so there is no index to erase."""

import re
import unicodedata
from itertools import product
from typing import NamedTuple

from postfach.domain.address import readable
from postfach.domain.errors import Invalid
from postfach.domain.forms.submission import Submission

MAX_LENGTH = 200
_CONTEXT = 40
_MARKS = re.compile("[\u0300-\u036f\u00ad\u200b]")
# Plain spellings for the characters that Unicode does not take apart into a letter and an accent.
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "’": "'"})
_NUMBER = re.compile(r"[\d+()./-]*\d[\d+()./-]*", re.ASCII)
_SPACED_PHONE = re.compile(r"(?<!\S)\(?[+0][\d()./ -]+\d(?!\S)", re.ASCII)
_BETWEEN_DIGITS = r"(?: ?\(0\))?[\s()./\u2010-\u2015-]{0,3}"
_PHONE_DIGITS = 7


class Match(NamedTuple):
    before: str
    found: str
    after: str


class Search:
    def __init__(self, typed: str) -> None:
        if len(typed) > MAX_LENGTH:
            raise Invalid("typed.search", most=MAX_LENGTH)
        typed = readable(typed)
        # A phone number with blanks may be one word or several.
        joined = _SPACED_PHONE.sub(lambda number: number[0].replace(" ", ""), _fold(typed))
        self._readings = [_patterns(text) for text in dict.fromkeys([joined, _fold(typed)])]

    def matches(self, submission: Submission) -> bool:
        text = _fold("\n".join(submission.typed)) if self._readings[0] else ""
        return any(all(pattern.search(text) for pattern in patterns) for patterns in self._readings)

    def match(self, submission: Submission) -> Match | None:
        """Where the search's first word occurs: the text as the visitor typed it, with its surroundings."""
        for patterns, text in product(filter(None, self._readings), submission.typed):
            if found := patterns[0].search(_fold(text)):
                places = [at for at, letter in enumerate(text) for _ in _fold(letter)] + [len(text)]
                start, end = places[found.start()], max(places[found.end()], places[found.end() - 1] + 1)
                before = f"…{text[start - _CONTEXT : start]}" if start > _CONTEXT else text[:start]
                return Match(before, text[start:end], text[end : end + 4 * _CONTEXT])
        return None


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_LETTERS)


def _patterns(typed: str) -> list[re.Pattern[str]]:
    words = (word.strip("\"',;„“”") for word in typed.split())
    return [
        re.compile(_number(word) if _NUMBER.fullmatch(word) else _word(word))
        for word in words
        if any(map(str.isalnum, word))
    ]


def _number(word: str) -> str:
    digits = re.sub(r"\(0\)|\D", "", word) or "0"
    if len(digits) <= _PHONE_DIGITS:
        return _BETWEEN_DIGITS.join(digits)
    # A phone number has either a leading zero or a country code, of up to three digits.
    national = [f"0{digits[length:]}" for length in (1, 2, 3)] if word.startswith("+") else []
    return "|".join(map(_BETWEEN_DIGITS.join, [digits.lstrip("0") or digits, *national]))


def _word(word: str) -> str:
    """A pattern for a word without accents that takes ae, oe and ue for a, o and u, so that Müller finds Mueller.

    A final e may be missing only where the found word ends, so that Joe does not find "job".
    """
    stem, ending = (word[:-1], r"(?:e|\b)") if word.endswith(("ae", "oe", "ue")) else (word, "")
    return re.sub("([aou])e?", r"\1e?", re.escape(stem)) + ending
