"""Parts what the sender of a mail wrote from the history that their mail program has quoted."""

import re

from mailparser_reply import EmailMessage

_LANGUAGES = ["en", "de", "cs", "da", "es", "fr", "it", "ja", "ko", "nl", "pl", "sv", "zh"]
# The lines that introduce a quote, such as "On Monday, Ada wrote:". The library's own way of splitting a mail loses
# indentation and whatever follows a quote, so only its pattern is used.
_INTRODUCTION = EmailMessage("", _LANGUAGES).HEADER_REGEX
# The pattern's time grows with the cube of a line's length.
_MAX_LINE = 300
_HEADER, _RULE = re.compile(r"(?:From|Von|De|Da|Van) ?: .*@"), re.compile(r"[-_*]{5}")


def split(text: str) -> tuple[str, str]:
    """Splits a reply into the sender's own text and the quoted history. Inline answers appear in both."""
    lines = text.split("\n")
    start, end = _introduction(lines)
    if start == len(lines):
        return text.strip(), ""
    below = lines[end:]
    is_marked = next((line for line in below if line.strip()), "").startswith(">")
    start -= _lead_in(lines[:start])
    own = "\n".join([*lines[:start], *(_answers_within(below) if is_marked else [])]).strip()
    # A forward may be all history, and is then shown whole.
    return (own, "\n".join(lines[start:]).strip()) if own else (text.strip(), "")


def _answers_within(history: list[str]) -> list[str]:
    """The sender's inline answers within the quoted history. Several answers keep the quoted lines above them."""
    own = [number for number, line in enumerate(history) if line.strip() and not line.startswith(">")]
    if own and any(line.startswith(">") for line in history[own[0] : own[-1]]):
        return history[: own[-1] + 1]
    return [line for line in history if not line.startswith(">")]


def _introduction(lines: list[str]) -> tuple[int, int]:
    """The line numbers at which the quoted history starts, and at which its "On … wrote:" introduction has ended."""
    marked = next((number for number, line in enumerate(lines) if line.startswith(">")), len(lines))
    above = "\n".join(line[:_MAX_LINE].strip() for line in lines[:marked])
    if found := _INTRODUCTION.search(above):
        return above.count("\n", 0, found.start() + 1), above.count("\n", 0, found.end()) + 1
    return marked, marked


def _lead_in(above: list[str]) -> int:
    """How many lines just above the quoted history belong to it, although the library's pattern did not match them.

    They are a rule, further headers, or an introduction in other words, which has an address and ends in a colon.
    """
    filled = [(len(above) - number, line.strip()) for number, line in enumerate(above) if line.strip()][-3:]
    if not filled:
        return 0
    count, last = filled[-1]
    if _RULE.match(last):
        return count
    for count, line in reversed(filled):
        if _HEADER.match(line) or (last.endswith(":") and re.search("<.*@|<$", line)):
            return count
    return 0
