"""Finds template mistakes that render without an error but reach a recipient broken. Only saving checks for them."""

import re
from collections.abc import Iterator

from postfach.rendering import plain_text
from postfach.rendering.problems import Cause, TemplateProblem
from postfach.rendering.sandbox import sandbox
from postfach.rendering.sandbox.syntax import line_at

_JINJA = re.compile(r"\{%-?\s*raw\s*-?%\}.*?endraw\s*-?%\}|\{\{.*?\}\}|\{%[-+]?\s*(\w*).*?%\}|\{#.*?#\}", re.DOTALL)
# `{name}` and `⟦Name⟧`, which are placeholders only in a translation.
_PLACEHOLDER = re.compile(r"\{\s*[^\W\d][\w.]*\s*\}|⟦[^⟦⟧\n]*⟧?|\w*⟧")
# The end of a variable or a tag that has lost its beginning.
_UNOPENED = re.compile(r"(?:[\w.]{1,40} ?)?(?:\}\}|%\})")
_MAX_BRANCHES = 8


def check(source: str, html: bool) -> None:
    # Imported here, as sending a mail needs no HTML parser.
    from postfach.rendering.validation import markup

    for reading in _readings(sandbox.with_css_apart(source) if html else source):
        for line, text in markup.checked_texts(reading, source) if html else [(1, reading)]:
            if found := _PLACEHOLDER.search(text):
                raise TemplateProblem(Cause.SINGLE_BRACES, found[0][:80], line - 1 + line_at(text, found.start()))
            if found := _UNOPENED.search(text):
                raise TemplateProblem(Cause.UNOPENED, found[0], line - 1 + line_at(text, found.start()))


def shows_something(html: str) -> bool:
    """Whether a reader would see a text, a value or a picture in at least one branch."""
    readings = _readings(sandbox.with_css_apart(html))
    return any("<img" in one.lower() or plain_text.from_html(one).strip() for one in readings)


def _readings(source: str) -> Iterator[str]:
    """The source without its Jinja: with each condition's first branch, then with each one's second, and so on.

    Branches are judged apart, as each may open the same element. A condition that has no further branch keeps its last.
    """
    pieces: list[tuple[str, list[tuple[int, int]]]] = []
    # For each condition, the number of its last branch; and the condition and branch of each block that is open.
    last: list[int] = []
    blocks: list[tuple[int, int]] = []
    at = 0
    for tag in _JINJA.finditer(source):
        pieces.append((source[at : tag.start()] + _blank(tag[0], "#" if tag[0].startswith("{{") else " "), blocks))
        at = tag.end()
        if tag[1] in ("if", "for"):
            blocks = [*blocks, (len(last), 0)]
            last.append(0)
        elif tag[1] in ("elif", "else") and blocks:
            condition = blocks[-1][0]
            last[condition] += 1
            blocks = [*blocks[:-1], (condition, last[condition])]
        elif tag[1] in ("endif", "endfor"):
            blocks = blocks[:-1]
    pieces.append((source[at:], blocks))
    for turn in range(min(max(last, default=0) + 1, _MAX_BRANCHES)):
        yield "".join(
            text if all(branch == min(turn, last[condition]) for condition, branch in within) else _blank(text, " ")
            for text, within in pieces
        )


def _blank(text: str, filler: str) -> str:
    """Replaces all but the line breaks with `filler`, so that offsets and line numbers stay the same."""
    return re.sub(r"[^\n]", filler, text)
