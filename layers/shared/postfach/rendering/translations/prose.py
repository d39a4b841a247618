"""Reads the paragraphs and links in a translation.

The text is read before its placeholders are filled, so a visitor's or an application's value is only ever text.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from html import escape

from postfach.domain.values import Value

PLACEHOLDER = re.compile(r"\{([A-Za-z]\w*)\}")
_BLANK_LINE = re.compile(r"[ \t\r]*\n(?:[ \t\r]*\n)+[ \t]*")
_IN_ADDRESS = r"""(?:[^\s<>"„“”«»()\[\]]|\([^\s<>"()]*+\))"""
_LINK = re.compile(
    rf"\[(?P<text>[^\[\]\n]++)\]\((?P<named>(?:https?://|www\.|mailto:){_IN_ADDRESS}++|tel:[+\d][\d /.-]*+)\)"
    # A sentence's punctuation is no part of the address before it.
    rf"|(?<![\w@./-])(?P<bare>(?:https?://|www\.){_IN_ADDRESS}+(?<![.,;:!?'’…]))",
    re.IGNORECASE,
)


_BROKEN_LINK = re.compile(
    r"(?:\[[^\[\]\n]*+)?\]\(\S*|\[[^\[\]\n]*\] ?\((?:https?:|www\.)\S*|\[[^\[\]()\n]*+\((?:https?:|www\.)[^\]\n]*+$"
    r"|\([^()\n]*+\)\[(?:https?:|www\.)\S*",
    re.IGNORECASE | re.MULTILINE,
)
_SCHEME = re.compile(r"^(?:https?://)?(?:www\.)?", re.IGNORECASE)
_PHONE_DIGITS = 5


class Span(Value):
    """A piece of a paragraph. It is a link if it has an address."""

    text: str
    href: str = ""

    @property
    def plain(self) -> str:
        return f"{self.text} ({self.untold})" if self.untold else self.text

    @property
    def untold(self) -> str:
        """The link's target to print in plain text, or "" if the link's text shows it already."""
        if self.href.startswith("tel:"):
            return "" if len(re.sub(r"\D", "", self.text)) >= _PHONE_DIGITS else self.href.removeprefix("tel:")
        address = self.href[len("mailto:") :].partition("?")[0] if self.href.startswith("mailto:") else self.href
        said, meant = (_SCHEME.sub("", one).rstrip("/") for one in (self.text.replace(" ", ""), address))
        return "" if said == meant or address.startswith("#") else address

    def html(self, links: bool) -> str:
        text = escape(self.text).replace("\n", "<br>")
        return f'<a href="{escape(self.href)}">{text}</a>' if links and self.href else text


class Prose(Value):
    # A text that is left out has no paragraph.
    paragraphs: tuple[tuple[Span, ...], ...]

    @property
    def is_simple(self) -> bool:
        """Whether it is one paragraph without a link, and so reads the same as plain text and as HTML."""
        return len(self.paragraphs) == 1 and not any(span.href for span in self.paragraphs[0])

    @property
    def plain(self) -> str:
        return "\n\n".join("".join(span.plain for span in spans) for spans in self.paragraphs)

    def html(self, between: str = "<br><br>", links: bool = True) -> str:
        """The paragraphs as HTML, with the markup `between` them and none around them."""
        return between.join("".join(span.html(links) for span in spans) for spans in self.paragraphs)


def broken_link(text: str) -> str | None:
    """A link that was meant as `[text](address)`, and would reach the reader with its brackets."""
    rest = _LINK.sub(lambda link: link[0] if link["bare"] else " ", text)
    return found[0] if (found := _BROKEN_LINK.search(rest)) else None


def read(text: str, value_of: Callable[[str], str]) -> Prose:
    def filled(span: Span) -> Span:
        return Span(PLACEHOLDER.sub(lambda found: value_of(found[1]), span.text), span.href)

    return Prose(tuple(tuple(map(filled, spans)) for spans in _paragraphs(text)))


@lru_cache(maxsize=1024)
def _paragraphs(text: str) -> list[list[Span]]:
    return [_spans(paragraph) for paragraph in _BLANK_LINE.split(text) if paragraph]


def _spans(paragraph: str) -> list[Span]:
    spans, at = [], 0
    for link in _LINK.finditer(paragraph):
        address = (link["named"] or link["bare"]).replace(" ", "")
        # An address with a placeholder stays text, as its value would decide where the link leads.
        if "{" not in address:
            href = f"https://{address}" if address.lower().startswith("www.") else address
            spans += [Span(paragraph[at : link.start()]), Span(link["text"] or address, href)]
            at = link.end()
    return [span for span in (*spans, Span(paragraph[at:])) if span.text]
