"""What in a mail makes a mail program or a link scanner turn to a host outside the site's origins.

Mail programs disagree on what is a comment, a style or a title. So every `<` before a letter is taken to open a tag,
wherever it stands: whichever tags a program sees, they are among these.
"""

import html
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from postfach.domain.origin import is_within

_BLANK = r"\t\n\f\r "
_ATTRIBUTE = (
    rf"([^{_BLANK}/>][^{_BLANK}/>=]*+)"
    rf"""(?:[{_BLANK}]*+=[{_BLANK}]*+("[^"]*+"|'[^']*+'|(?!["'])[^{_BLANK}>]*+)|(?![{_BLANK}]*+=))"""
)
_NEXT_ATTRIBUTE = re.compile(rf"[{_BLANK}/]*+{_ATTRIBUTE}")
_TAG_START = re.compile(rf"</?([a-z][^{_BLANK}/>]*+)", re.IGNORECASE | re.ASCII)
_TAG_END = re.compile(rf"[{_BLANK}/]*+>")
_SHEET = re.compile(r"<style\b.*?(?:</style[\s/>]|\Z)", re.IGNORECASE | re.DOTALL)
_CSS_URL = re.compile(r"""url\(\s*["']?([^\s"'()\\]*+)["']?\s*\)""", re.IGNORECASE)
_LOADS = re.compile(r"(?:url|image|image-set|src|expression)\(|@import", re.IGNORECASE)
_CSS_ESCAPE = re.compile(r"\\(?:([0-9a-f]{1,6})\s?|([a-z]))", re.IGNORECASE)
# A style sheet or a font from elsewhere can ask for a file only if the mail holds a certain link or letter.
_REMOTE_STYLE = re.compile(
    r"<link\b[^<>]*+>|@import\b(?>(?:\([^()<>]*+\)|[^;<>(){}])*);|@font-face\s*+\{[^{}<>]*+\}", re.I
)
_READS_CONTENT = re.compile(
    r"""@import|@font-face|\[[^\][]{0,40}(href|src|alt|title|label)[^\][]{0,40}=(?!["']?(tel|sms|mailto):?["']?\])""",
    re.IGNORECASE,
)
# A path or a fragment leads to no host, and neither does a link into an app, such as `acme://login`.
_NO_HOST = re.compile(
    r"#|/[\w?]|cid:|data:image/|(?!https?:|s?ftps?:|wss?:|file:|smb:)[a-z][a-z0-9+.-]*+://[a-z-]++(?:[/?](?!.*(?:http|//))|$)",
    re.IGNORECASE,
)
_LINK = re.compile(
    r"(?<![a-z0-9+])(?P<url>[a-z][a-z0-9+]{0,30}+:/[/\\]|https?:)|(?<![\w.@-])(?P<host>[\w.@-]++)(?P<path>(?::\d+)?[/?#])?",
    re.IGNORECASE,
)
_DOMAIN = re.compile(r"[\w-]\.[^\W\d_]{2}|^\d+\.\d+\.\d+\.\d+$")
_PUNCTUATION = ".,;:!?)]}>\"'»«“”’…"

_ONE_URL = {"href", "src", "background", "poster", "xlink:href", "cite", "longdesc"}
_URLS = {"srcset", "imagesrcset", "ping", "lowsrc", "dynsrc", "data", "action", "formaction"}
_WORDS = {"alt", "title", "aria-label"}
# These can read a mail's text and send it on.
_ACTIVE = {"script", "form", "iframe", "frame", "object", "embed", "base", "link"}
_HIDING = {"style", "template", "textarea", "title", "noscript", "noembed", "noframes", "xmp", "plaintext", "select"}
_CHOOSING = {"picture", "source", "video", "audio"}
_BREAKING = {"p", "br", "div", "td", "th", "tr", "li", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "table", "body"}


class Tag(NamedTuple):
    name: str
    attributes: list[tuple[str, str]]
    source: str
    text: str


class References:
    def __init__(self, subject: str, markup: str, text: str, origins: Collection[str]) -> None:
        self._origins = origins
        # Links and pictures, in their order.
        self.outside: list[str] = []
        # Other places that a mail program may act on, and where no secret belongs.
        self.technical: list[str] = []
        # What could pass on a secret from anywhere in the mail.
        self.active: list[str] = []
        self._styles_load = False
        self._tags = self._read_tags(markup)
        for tag in self._tags:
            self._read_attributes(tag)
        sheets = [self._foreign_rules(_unescaped(html.unescape(sheet))) for sheet in _SHEET.findall(markup)]
        for sheet in sheets:
            self._read_style(sheet)
        reading = (_READS_CONTENT.search(sheet) for sheet in sheets if self._styles_load)
        self.active += [found[0] for found in reading if found]
        shown = "".join(" " * (tag.name in _BREAKING) + tag.text for tag in self._tags if not _SHEET.match(tag.source))
        for words in (subject, text, html.unescape(shown)):
            self._read_words(words)

    @property
    def structure(self) -> list[str]:
        """The markup that decides whether a picture is loaded. Any tag can, once loading hangs on the layout."""
        marks = []
        for tag in self._tags:
            if self._styles_load or tag.name in _HIDING or tag.name == "img":
                kept = [f"{name}={value}" for name, value in tag.attributes if name not in _ONE_URL | _WORDS]
                marks.append(" ".join([tag.source[: len(tag.name) + 2], *kept]))
            marks += re.findall("<!|<\\?|--!?>", tag.source + tag.text)
        return marks

    def _read_tags(self, markup: str) -> list[Tag]:
        before, *pieces = re.split(r"(?=</?[a-zA-Z])", markup)
        tags = [Tag("", [], "", before)]
        for number, piece in enumerate(pieces):
            if not (tag := _tag(piece)):
                # It does not end before the next begins, so anything after it may be part of a URL.
                self.outside.append("".join(pieces[number:]))
                break
            tags.append(tag)
        return tags

    def _read_attributes(self, tag: Tag) -> None:
        values = dict(reversed(tag.attributes))
        if tag.name in _ACTIVE and tag.attributes and not (tag.name == "link" and self._is_own(values.get("href", ""))):
            self.active.append(f"<{tag.name}>")
        self.active += ["<script>"] * (tag.name == "script") + [name for name in values if name.startswith("on")]
        self._styles_load |= tag.name in _CHOOSING or "loading" in values
        for name, value in tag.attributes:
            if name in _ONE_URL:
                self.outside += [] if self._is_own(value) else [value.strip()]
            elif name == "style":
                self._read_style(_unescaped(value))
            elif name in _WORDS:
                self._read_words(value)
            elif name in _URLS or "//" in value or (name == "content" and "http-equiv" in values):
                self.outside.append(value)
            else:
                self.technical += [name, value]

    def _foreign_rules(self, sheet: str) -> str:
        return _REMOTE_STYLE.sub(lambda rule: "" if _is_own_style(rule[0], self._origins) else rule[0], sheet)

    def _read_style(self, style: str) -> None:
        rest = _CSS_URL.sub(lambda url: "" if self._is_own(url[1]) else url[0], style)
        if _LOADS.search(rest):
            self._styles_load = True
            self.outside.append(rest)
        else:
            self.technical.append(rest)

    def _read_words(self, words: str) -> None:
        for word in (word for word in words.split() if "." in word or ":" in word):
            self.outside += [link.rstrip(_PUNCTUATION) for link in self._links(word)]

    def _links(self, word: str) -> Iterator[str]:
        in_own_link = False
        for found in _LINK.finditer(word):
            bare = found["host"] and not in_own_link and _DOMAIN.search(found["host"])
            if not (found["url"] or bare):
                continue
            link = word[found.start() :] if found["url"] or found["path"] else found["host"]
            if self._is_own(link.rstrip(_PUNCTUATION) if found["url"] else f"https://{link.rstrip(_PUNCTUATION)}"):
                in_own_link = bool(found["url"] or found["path"])
                continue
            yield link
            if link != found["host"]:
                return

    def _is_own(self, url: str) -> bool:
        return bool(_NO_HOST.match(url)) or is_within(url.strip(" "), self._origins)


def without_remote_styles(markup: str, origins: Collection[str]) -> str:
    return _REMOTE_STYLE.sub(lambda found: found[0] if _is_own_style(found[0], origins) else "", markup)


def _is_own_style(rule: str, origins: Collection[str]) -> bool:
    urls = re.findall(r"""(?:[a-z]{1,10}:(?=[/\\])|https?:|[/\\]{2})[^\s"'()<>]*""", rule, re.IGNORECASE)
    return "\\" not in rule and all(is_within(url, origins) for url in urls)


def _unescaped(css: str) -> str:
    return _CSS_ESCAPE.sub(lambda escape: escape[2] or chr(min(int(escape[1], 16), 0x10FFFF)), css)


def _tag(piece: str) -> Tag | None:
    start = _TAG_START.match(piece)
    assert start
    attributes, at = [], start.end()
    while not (end := _TAG_END.match(piece, at)):
        if not (attribute := _NEXT_ATTRIBUTE.match(piece, at)):
            return None
        value = attribute[2] or ""
        attributes.append((attribute[1].lower(), html.unescape(value[1:-1] if value[:1] in ("'", '"') else value)))
        at = attribute.end()
    return Tag(start[1].lower(), attributes, piece[: end.end()], piece[end.end() :])
