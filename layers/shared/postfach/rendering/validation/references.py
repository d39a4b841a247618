"""What in a mail makes a mail program or a link scanner turn to a host outside the site's origins.

Mail programs disagree on what is a comment, a style or a title. So every `<` before a letter is taken to open a tag,
wherever it stands: whichever tags a program sees, they are among these.
"""

import html
import re
from collections.abc import Collection, Iterator

from postfach.domain.origin import is_within

_BEFORE_TAG = re.compile(r"(?=</?[a-zA-Z])")
_COMMENT_EDGE = re.compile(r"<!|<\?|--!?>")
# Numeric escapes are checked too: decoding one swallows the digits after it, and a secret's placeholder is digits.
_NUMERIC_ESCAPE = re.compile(r"(?:&#x?|\\)[0-9a-f]++", re.IGNORECASE)
_SHEET = re.compile(r"<style\b.*?(?:</style[\s/>]|\Z)", re.IGNORECASE | re.DOTALL)
_CSS_URL = re.compile(r"""url\(\s*["']?([^\s"'()\\]*+)["']?\s*\)""", re.IGNORECASE)
_LOADS = re.compile(r"(?:url|image|image-set|src|expression)\(|@import", re.IGNORECASE)
_CSS_ESCAPE = re.compile(r"\\(?:([0-9a-f]{1,6})\s?|([a-z]))", re.IGNORECASE)
# Matches remote style sheets and fonts. They can reveal a link or a letter in the mail by loading a file only then.
_REMOTE_STYLE = re.compile(
    r"<link\b[^<>]*+>|@import\b(?>(?:\([^()<>]*+\)|[^;<>(){}])*);|@font-face\s*+\{[^{}<>]*+\}", re.I
)
_READS_CONTENT = re.compile(
    r"""@import|@font-face|@container|:empty|:dir\(|"""
    r"""\[[^\][]{0,40}(href|src|alt|title|label)[^\][]{0,40}=(?!["']?(tel|sms|mailto):?["']?\])""",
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
# Elements that can read a mail's text and send it on.
_ACTIVE = {"script", "form", "iframe", "frame", "object", "embed", "base", "link"}
_HIDING = {"style", "template", "textarea", "title", "noscript", "noembed", "noframes", "xmp", "plaintext", "select"}
_DECIDING = {*_HIDING, "img", "svg", "math", "!"}
_CHOOSING = {"picture", "source", "video", "audio"}
_BREAKING = {"p", "br", "div", "td", "th", "tr", "li", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "table", "body"}


class References:
    def __init__(self, markup: str, text: str, origins: Collection[str]) -> None:
        self._origins = origins
        # What leads to other hosts: `urls` in attributes and styles, and `links` that a mail program finds in the text.
        self.urls: list[str] = []
        self.links: list[str] = []
        # Other places that a mail program may act on, and where no secret belongs.
        self.technical: list[str] = _NUMERIC_ESCAPE.findall(markup)
        # The elements, event handlers and CSS rules that could pass on a secret from anywhere in the mail.
        self.active: list[str] = []
        # Whether loading something can depend on the layout, and so on any tag.
        self.styles_load = False
        self.has_comment = bool(_COMMENT_EDGE.search(markup))
        self._outline: list[tuple[str, str]] = []
        self._read_words(f"{text} {html.unescape(''.join(self._read_tags(markup)))}")
        sheets = [self._foreign_rules(_unescaped(html.unescape(sheet))) for sheet in _SHEET.findall(markup)]
        for sheet in sheets:
            self._read_style(sheet)
        self.active += [found[0] for found in map(_READS_CONTENT.search, sheets) if found and self.styles_load]

    def structure(self, of_all_tags: bool) -> list[str]:
        """The markup that decides whether a picture is loaded."""
        return [mark for name, mark in self._outline if of_all_tags or name in _DECIDING]

    def has(self, link: str) -> bool:
        """Whether the text has this link. A link with a path may have been cut short, so a longer one counts too."""
        link, is_cut = link.casefold(), "/" in link.replace("//", "")
        return any(one.startswith(link) if is_cut else one == link for one in map(str.casefold, self.links))

    def _read_tags(self, markup: str) -> Iterator[str]:
        """Records what each tag refers to, and yields the text between the tags."""
        # Imported here, as a mail without overrides needs no tokenizer, and its cold start should not pay for it.
        from turbohtml import tokenize

        text, *pieces = _BEFORE_TAG.split(markup)
        self._outline += [("!", edge) for edge in _COMMENT_EDGE.findall(text)]
        yield text
        for number, piece in enumerate(pieces):
            if not (tag := next(tokenize(piece, capture_source=True), None)):
                # This tag does not end before the next begins, so anything after it may be part of a URL.
                self.urls.append("".join(pieces[number:]).strip())
                return
            name, source = tag.tag or "", tag.source or ""
            self._read_attributes(name, dict(tag.attrs or ()))
            self._outline += [("!", edge) for edge in _COMMENT_EDGE.findall(piece)]
            yield "" if _SHEET.match(source) else " " * (name in _BREAKING) + piece[len(source) :]

    def _read_attributes(self, tag: str, values: dict[str, str]) -> None:
        if tag == "script" or (
            tag in _ACTIVE and values and not (tag == "link" and self._is_own(values.get("href", "")))
        ):
            self.active.append(f"<{tag}>")
        self.active += [name for name in values if name.startswith("on")]
        self.styles_load |= tag in _CHOOSING or "loading" in values
        kept = (name if name in _ONE_URL | _WORDS else f"{name}={value}" for name, value in values.items())
        self._outline.append((tag, f"<{' '.join([tag, *kept])}>"))
        self.technical += [tag, *values]
        for name, value in values.items():
            if name in _ONE_URL:
                self.urls += [] if self._is_own(value) else [value.strip()]
            elif name == "style":
                self._read_style(_unescaped(value))
            elif name in _WORDS:
                self._read_words(value)
            elif name in _URLS or "//" in value or (name == "content" and "http-equiv" in values):
                self.urls.append(value.strip())
            else:
                self.technical.append(value)

    def _foreign_rules(self, sheet: str) -> str:
        return _REMOTE_STYLE.sub(lambda rule: "" if _is_own_style(rule[0], self._origins) else rule[0], sheet)

    def _read_style(self, style: str) -> None:
        rest = _CSS_URL.sub(lambda url: "" if self._is_own(url[1]) else url[0], style)
        if _LOADS.search(rest):
            self.styles_load = True
            self.urls.append(rest.strip())
        else:
            self.technical.append(rest)

    def _read_words(self, words: str) -> None:
        for word in (word for word in words.split() if "." in word or ":" in word):
            self.links += [link.rstrip(_PUNCTUATION) for link in self._links(word)]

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
