"""Derives a mail's text part from its HTML.

html2text, markdownify and inscriptis write Markdown's escapes or pad the layout's table, which suits no mail.
"""

import re
from html.parser import HTMLParser
from itertools import islice

from postfach.rendering.document import VOID
from postfach.rendering.problems import Cause, TemplateProblem
from postfach.rendering.translations.prose import Span

_UNSEEN = {"style", "script", "title", "xml"}
_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "table", "ul", "ol", "dl", "blockquote", "pre", "hr"}
_LINES = {"div", "tr", "li", "dt", "dd", "main", "section", "header", "footer"}
_BLOCKS = _PARAGRAPHS | _LINES

_HIDING = re.compile(
    r"(?<![\w-])(display\s*:\s*none|visibility\s*:\s*hidden|(opacity|max-height)\s*:\s*0(px)?\s*(!|;|$))", re.IGNORECASE
)
# Invisible characters, which senders use as padding to push a mail's text out of a mailbox's preview.
_INVISIBLE = r"\u200b-\u200f\u034f\ufeff\u00ad"
_PADDING = re.compile(rf"(?:\s*+[{_INVISIBLE}]){{2}}[\s{_INVISIBLE}]*+")
# A marker on both sides of a link's URL, until it is known what follows on its line.
_MARK = "\0"
_MARKED_ADDRESS = re.compile(r" *\0([^\0]*)\0(?P<last>(?= *(?:\||$)))?(?P<apart>(?=[.,;:!?…]*(?:\s|$)))?", re.MULTILINE)
_SHEET = re.compile(r"<style\b[^<>]*>([^<]*)", re.IGNORECASE)
# At each of these, Python's parser may begin a tag, an attribute or an entity. That costs it up to 2 µs and 500 bytes,
# so that millions of them would exhaust a function's time or memory.
_DELIMITER = re.compile(r"""[<&"'/\s]""")
_MAX_DELIMITERS = 300_000


def from_html(html: str) -> str:
    if next(islice(_DELIMITER.finditer(html), _MAX_DELIMITERS, None), None):
        raise TemplateProblem(Cause.TOO_COSTLY)
    reader = _Reader(hiding_classes(html))
    try:
        # The last tag flushes the text. `close` would too, but takes quadratic time over tags that never end.
        reader.feed(html.replace(_MARK, "") + "<p>")
    except AssertionError:
        raise TemplateProblem(Cause.SYNTAX, "<![…]>") from None
    except ValueError:
        # Python converts no number of more than 4,300 digits.
        raise TemplateProblem(Cause.SYNTAX, "&#…;") from None
    text = _MARKED_ADDRESS.sub(_address, "".join(reader.pieces))
    return "\n".join(line.strip(" ") for line in text.split("\n")).strip("\n")


def _address(marked: re.Match[str]) -> str:
    """Formats a link's URL to follow its text. Only punctuation may touch it, or mail programs extend the link."""
    if marked["last"] is not None:
        return f": {marked[1]}"
    return f" ({marked[1]})" if marked["apart"] is not None else f" ({marked[1]}) "


def hides(tag: str, attributes: dict[str, str | None], classes: set[str]) -> bool:
    """Whether an element's content is not shown. `classes` are the `hiding_classes` of its document."""
    own, style = (attributes.get("class") or "").split(), attributes.get("style") or ""
    return tag in _UNSEEN or "hidden" in attributes or bool(_HIDING.search(style) or classes.intersection(own))


def hiding_classes(html: str) -> set[str]:
    """The CSS classes that hide an element, except those that a `min-width` query shows again on a wide screen."""
    found, depth, selectors, is_wide = set[str](), 0, "", False
    for text, brace in re.findall(r"([^{}]*+)([{}]|$)", " ".join(_SHEET.findall(html))):
        classes = set(re.findall(r"(?:^|,)\s*+\w*+\.([\w-]++)\s*+(?=,|$)", selectors))
        if brace == "{" and depth == 0:
            is_wide = "min-width" in text
        elif brace == "}" and depth == 1 and _HIDING.search(text):
            found |= classes
        elif brace == "}" and is_wide and "display" in text and not _HIDING.search(text):
            found -= classes
        depth, selectors = max(0, depth + (1 if brace == "{" else -1)), text
    return found


class _Reader(HTMLParser):
    def __init__(self, hiding_classes: set[str]) -> None:
        super().__init__()
        self._hiding_classes = hiding_classes
        # The name of the element that hides its content, and how many elements of that name are open, itself included.
        self._hidden_tag, self._hidden_depth = "", 0
        self.pieces: list[str] = []
        self._owed = 0
        self._preformatted = False
        self._link: tuple[str, int] | None = None
        # For each open list, the number of its next item, or None if it has bullets.
        self._lists: list[int | None] = []
        self._after_cell = self._after_bullet = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # A hidden paragraph also ends at the next block, as `<p>` needs no end tag.
        if self._hidden_tag == "p" and tag in _BLOCKS:
            self._hidden_depth = 0
        if self._hidden_depth:
            self._hidden_depth += 1 if tag == self._hidden_tag else 0
            return
        if hides(tag, dict(attrs), self._hiding_classes):
            self._hidden_tag, self._hidden_depth = tag, int(tag not in VOID)
            return
        self._border(tag, inside=True)
        if tag == "br":
            self.pieces.append("\n")
        elif tag in ("ul", "ol"):
            start = dict(attrs).get("start") or ""
            self._lists.append(None if tag == "ul" else int(start) if re.fullmatch("[0-9]{1,6}", start) else 1)
        elif tag == "li":
            self._begin_item()
        elif tag == "img":
            self._write(dict(attrs).get("alt") or "")
        elif tag == "a":
            self._link = dict(attrs).get("href") or "", len(self.pieces)

    def handle_endtag(self, tag: str) -> None:
        if self._hidden_depth:
            self._hidden_depth -= 1 if tag == self._hidden_tag else 0
            return
        self._border(tag, inside=False)
        if tag in ("td", "th"):
            self._after_cell = True
        elif tag in ("ul", "ol"):
            del self._lists[-1:]
        elif tag == "a" and self._link:
            (target, start), self._link = self._link, None
            label = "".join(self.pieces[start:]).strip().removeprefix("| ")
            if address := Span(label, target.strip()).untold:
                self._end_link(label, address)

    def _end_link(self, label: str, address: str) -> None:
        if label:
            self.pieces.append(f"{_MARK}{address}{_MARK}")
        else:
            self._write(f"{address} ")

    def _begin_item(self) -> None:
        number = self._lists[-1] if self._lists else None
        self._after_bullet = False
        self._write("- " if number is None else f"{number}. ")
        self._after_bullet = True
        if number is not None:
            self._lists[-1] = number + 1

    def handle_data(self, data: str) -> None:
        if not (self._hidden_depth or _PADDING.fullmatch(data)):
            self._write(data if self._preformatted else re.sub(r"[ \t\r\n]+", " ", data))

    def _border(self, tag: str, inside: bool) -> None:
        self._preformatted = inside if tag == "pre" else self._preformatted
        self._owed = max(self._owed, 2 if tag in _PARAGRAPHS else 1 if tag in _LINES else 0)

    def _write(self, text: str) -> None:
        if text.strip(" \xa0" if self._after_cell else " "):
            self.pieces.append(self._separator())
            text = text.lstrip(" ") if self._after_cell else text
            self._owed, self._after_cell, self._after_bullet = 0, False, False
        elif self._owed or self._after_cell or (self.pieces and self.pieces[-1].endswith(" ")):
            return
        self.pieces.append(text)

    def _separator(self) -> str:
        """The separator before the next piece of text: line breaks, or the divider between two table cells."""
        if self._owed:
            return "" if self._after_bullet else "\n" * self._owed
        if not (self._after_cell and self.pieces) or self.pieces[-1].endswith("\n"):
            return ""
        before = self.pieces[-1] = self.pieces[-1].rstrip(" ")
        # A label, or a bullet in a cell of its own, belongs to the next cell.
        return " " if before.endswith(":") or (len(before) == 1 and not before.isalnum()) else " | "
