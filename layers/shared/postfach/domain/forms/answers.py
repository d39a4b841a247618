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
    # Set if the field is a single checkbox whose value says no more than whether it was ticked.
    is_ticked: bool | None = None


class Answer(Value):
    name: str
    # The page's own label, or "".
    label: str
    value: str
    is_ticked: bool | None
    is_bare_file_name: bool


def of(fields: Iterable[tuple[str, str]], labels: Iterable[Label]) -> list[Answer]:
    """The answers in the order of the fields. The values of a repeated name become one list."""
    by_name: dict[str, list[str]] = {}
    for name, value in fields:
        by_name.setdefault(name, []).extend([as_typed(value)] if value else [])
    seen = {label.field: label for label in labels}
    return [_answer(name, values, seen.get(name)) for name, values in by_name.items()]


def as_typed(value: str) -> str:
    """A field's value as the visitor typed it. Chrome posts the domain in an address field as Punycode."""
    return readable(value) if "xn--" in value and _ADDRESS.fullmatch(value) else value


def _answer(name: str, values: list[str], seen: Label | None) -> Answer:
    value = ("\n" if any("," in one or "\n" in one for one in values) else ", ").join(values)
    if seen:
        return Answer(name, seen.text, value, seen.is_ticked, False)
    # A checkbox without a value of its own is sent as `on`.
    is_ticked = value == "on" or (value in ("1", "true") and field_names.says_consent(name))
    are_file_names = all(
        _FILE_NAME.fullmatch(one) and (field_names.says_file(name) or " " not in one) for one in values
    )
    return Answer(name, "", value, is_ticked or None, bool(values) and are_file_names)
