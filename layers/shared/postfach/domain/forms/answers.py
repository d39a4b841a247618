"""A submission's fields as a person reads them: one answer for each name, with what the page said about it."""

import re
from collections.abc import Iterable

from postfach.domain.address import readable
from postfach.domain.forms import field_names
from postfach.domain.values import Value

# Without `enctype`, a browser sends a chosen file's name in place of the file.
_FILE_NAME = re.compile(r"(?i)[^\n/]{1,255}\.(pdf|docx?|od[ts]|xlsx?|pptx?|rtf|txt|jpe?g|png|gif|heic|webp|zip)")


_ADDRESS = re.compile(r"[^\s@]+@[\w.-]+")


class Label(Value):
    """What form.js saw of a field on the page. It is a visitor's text, like the field's value."""

    field: str
    text: str = ""
    # Set if the field is a single checkbox.
    is_ticked: bool | None = None
    placeholder: str = ""
    # The value and the words of each option that was chosen. Options without a value of their own all have `on`.
    options: tuple[tuple[str, str], ...] = ()
    is_date: bool = False


class Answer(Value):
    seen: Label
    # Each value as it was posted, with the words of its option if the page had any.
    values: tuple[tuple[str, str], ...]
    is_bare_file_name: bool = False

    @property
    def name(self) -> str:
        return self.seen.field

    @property
    def text(self) -> str:
        """The answer in the page's own words."""
        return joined([words or as_typed(value) for value, words in self.values])


def of(fields: Iterable[tuple[str, str]], labels: Iterable[Label]) -> list[Answer]:
    """The answers in the order of the fields. The values of a repeated name become one list."""
    by_name: dict[str, list[str]] = {}
    for name, value in fields:
        by_name.setdefault(name, []).extend([value] if value else [])
    seen = {label.field: label for label in labels}
    return [
        _as_seen(seen[name], values) if name in seen else _guessed(name, values) for name, values in by_name.items()
    ]


def joined(texts: list[str]) -> str:
    return ("\n" if any("," in one or "\n" in one for one in texts) else ", ").join(texts)


def as_typed(value: str) -> str:
    """A field's value as the visitor typed it. Chrome posts the domain in an address field as Punycode."""
    return readable(value) if "xn--" in value and _ADDRESS.fullmatch(value) else value


def _as_seen(seen: Label, values: list[str]) -> Answer:
    words: dict[str, list[str]] = {}
    for value, text in reversed(seen.options):
        words.setdefault(value, []).append(text)
    return Answer(seen, tuple((value, words[value].pop() if words.get(value) else "") for value in values))


def _guessed(name: str, values: list[str]) -> Answer:
    """Builds the answer for a field without a label from form.js, guessing whether it is a checkbox or file names."""
    # A checkbox without a value of its own is sent as `on`.
    is_ticked = values == ["on"] or (values in (["1"], ["true"]) and field_names.says_consent(name))
    are_file_names = all(
        _FILE_NAME.fullmatch(one) and (field_names.says_file(name) or " " not in one) for one in values
    )
    seen = Label(name, is_ticked=is_ticked or None)
    return Answer(seen, tuple((value, "") for value in values), bool(values) and are_file_names)
