"""Finds a designer's plain slips, by which a value would reach someone else's host.

It reads the template and its words, and never a mail's values. A designer is trusted, so it does not look for intent.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from postfach.domain.origin import is_within
from postfach.rendering import plain_text
from postfach.rendering.problems import Cause, TemplateProblem
from postfach.rendering.sandbox.outline import OWN_ORIGIN, Kind, Outline, Slot
from postfach.rendering.translations.web_addresses import ADDRESS, RUN

# The attributes whose address a mail program loads unasked, and all that hold an address.
_LOADED = {"src", "srcset", "background", "poster"}
_ADDRESSES = {*_LOADED, "href", "action", "ping"}
_CSS_URL = re.compile(r"""url\(\s*["']?([^"')]*)""", re.IGNORECASE)
_HAS_HOST = re.compile(r"(?:(?:https?|ftp):/*|//|mailto:)[^/]", re.IGNORECASE)


@lru_cache(maxsize=256)
def check(
    source: str, html: bool, has_secrets: bool, texts: tuple[tuple[str, str], ...], origins: tuple[str, ...]
) -> None:
    """Raises `TemplateProblem` if a template part could leak a value to another host. `texts` are its translations."""
    outline = Outline(source, html, has_secrets, dict(texts))
    for reading in outline.readings():
        addresses = _in_markup(outline, reading) if html else iter(())
        for address in [*addresses, *_in_text(outline, plain_text.from_html(reading) if html else reading)]:
            _check_address(outline, address.strip(), (*origins, OWN_ORIGIN))


def _in_markup(outline: Outline, html: str) -> Iterator[str]:
    """Yields the URLs in attributes and styles. Raises if a translation would decide what the mail loads."""
    # Imported here, as a mail without overrides needs no tokenizer, and its cold start should not pay for it.
    from turbohtml import TokenType, tokenize

    in_style = False
    # Outlook reads the markup in conditional comments.
    for token in tokenize(re.sub(r"<!--\[if [^\]]*\]>", "", html)):
        styles = [token.data or ""] if in_style else []
        in_style = token.type is TokenType.START_TAG and token.tag == "style"
        for name, value in token.attrs or ():
            if name in _LOADED or (token.tag, name) == ("link", "href"):
                _refuse(outline.slots_in(value or ""), {Kind.WORDS}, Cause.WORDS_LOAD)
            if name in _ADDRESSES:
                yield from (value or "").split(",") if name == "srcset" else [value or ""]
            elif name == "style":
                styles.append(value or "")
        for style in styles:
            _refuse(outline.slots_in(style), {Kind.WORDS}, Cause.WORDS_LOAD)
            yield from _CSS_URL.findall(style)


def _in_text(outline: Outline, text: str) -> Iterator[str]:
    """Yields each string in the text that contains a variable and that a mail program would turn into a link."""
    for run in filter(outline.slots_in, RUN.findall(text)):
        slots = {character: slot for character in run for slot in outline.slots_in(character)}
        spelt = "".join(_spelling(slots[one]) if one in slots else one for one in run)
        if scheme := re.search(r"[a-z]+://", run, re.IGNORECASE):
            # The mark for words may stand before the scheme.
            yield run[scheme.start() :] + "".join(one for one in slots if slots[one].kind is Kind.WORDS)
        elif ADDRESS.search(spelt):
            bare = run.lstrip("([<\"'")
            yield bare if spelt.lstrip("([<\"'").startswith(OWN_ORIGIN) else f"https://{bare}"


def _spelling(slot: Slot) -> str:
    """Sample text for a slot, just realistic enough to decide whether the slot is part of a URL."""
    return {Kind.WORDS: "", Kind.LINK: OWN_ORIGIN, Kind.SETTING: OWN_ORIGIN}.get(slot.kind, "0")


def _check_address(outline: Outline, address: str, origins: tuple[str, ...]) -> None:
    slots = outline.slots_in(address)
    if any(slot.kind not in (Kind.WORDS, Kind.SETTING) for slot in slots):
        _refuse(slots, {Kind.WORDS, Kind.SETTING}, Cause.CLIENTS_ADDRESS)
    # From an ordinary value on, the application chooses the address, so only what stands before it names a host.
    end = next((at for at, one in enumerate(address) if _kinds(outline, one) == [Kind.OTHER]), None)
    written = "".join("0" if outline.slots_in(one) else one for one in address[:end])
    if _HAS_HOST.match(written) and not is_within(re.sub("^//", "https://", written.split()[0]), origins):
        _refuse(slots, {Kind.SECRET, Kind.LINK}, Cause.LEAKS)


def _kinds(outline: Outline, text: str) -> list[Kind]:
    return [slot.kind for slot in outline.slots_in(text)]


def _refuse(slots: list[Slot], kinds: set[Kind], cause: Cause) -> None:
    for slot in slots:
        if slot.kind in kinds:
            raise TemplateProblem(cause, slot.name, slot.line)
