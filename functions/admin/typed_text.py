"""Reads numbers and lists as people type them. What could mean two things is refused, here or by its setting."""

import re

from postfach.domain.errors import Invalid
from postfach.domain.forms import field_names
from postfach.domain.origin import origins_of_website

_GROUPED_NUMBER = re.compile(r"[1-9]\d{0,2}([.,'’\s])\d{3}(?:\1\d{3}){0,3}|\d{1,12}", re.ASCII)
_QUOTES = "\"'„“”«»‚‘’"
_ENTRY = re.compile(rf"[^\S\n]*+(?:[{_QUOTES}](?P<quoted>[^\n]{{1,200}}?)[{_QUOTES}]\s*?(?=[,;\n]|\Z)|[^,;\n]+)")
_SEPARATORS = re.compile(r"[\s,;]+")


def whole_number(text: str) -> int | str:
    """The number, with or without marks between its thousands. Any other text is given back."""
    plain = " ".join(text.split())
    return int(re.sub(r"\D", "", plain)) if _GROUPED_NUMBER.fullmatch(plain) else text


def whole_numbers(text: str) -> list[int | str]:
    """Parses a list of numbers. `60,300` and `1 800` could be one number or two, so they stay text."""
    pieces = filter(None, map(str.strip, re.split(r"[\n;]|,(?!\d{3}\b)|\s(?!\d{3}\b)", text.replace(", ", ";"))))
    return [piece if re.search(r"[,\s]", piece) else whole_number(piece) for piece in pieces]


def words(text: str) -> list[str]:
    """The entries of a list that cannot hold blanks, such as addresses."""
    return list(filter(None, _SEPARATORS.split(text)))


def websites(text: str) -> list[str]:
    """A list of origins. A website without its scheme stands for both with and without `www`."""
    each = ([one] if "://" in one else origins_of_website(one) for one in words(text))
    return list(dict.fromkeys(origin for origins in each for origin in origins))


def phrases(text: str) -> list[str]:
    """The entries of a list, between commas or on lines. One in quotes may hold commas."""
    return list(filter(None, ((found["quoted"] or found[0]).strip() for found in _ENTRY.finditer(text))))


def field_list(text: str) -> list[str]:
    """A list of a form's field names. A name may hold blanks, but `name email message` is most likely three."""
    for found in _ENTRY.finditer(text):
        if not found["quoted"] and _is_several_fields(found[0]):
            raise Invalid("typed.several_fields", typed=found[0].strip()[:100])
    return phrases(text)


def field_name(text: str) -> str:
    first, *others = field_list(text) or [""]
    if others:
        raise Invalid("typed.one_field")
    return first


def as_field(name: str) -> str:
    """A field's name as it must be typed."""
    return name if phrases(name) in ([name], []) and not _is_several_fields(name) else f'"{name}"'


def _is_several_fields(text: str) -> bool:
    return len(text.split()) > 1 and all(map(field_names.is_usual, text.split()))
