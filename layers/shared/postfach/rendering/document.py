"""Finishes a mail's HTML: inlined CSS, as many mail programs drop `<style>`, and a language."""

import contextlib
import re
from collections.abc import Collection

import css_inline

from postfach.domain.origin import is_within
from postfach.rendering.sandbox.run import MAX_OUTPUT

# A `link` may name any URL or local file, so its stylesheet is never loaded.
_INLINER = css_inline.CSSInliner(link_tags="remove", keep_uninlined_css="all")
_STYLE = re.compile(r"(<style\b[^<>]*>)([^<]*)", re.IGNORECASE)
_NOT_FOR_OUTLOOK = re.compile(r"<!--\[if [^\]]*\]><!-*\s*-*>.*?<!\[endif\]", re.IGNORECASE | re.DOTALL)
_FOR_ANY_SCREEN = re.compile(r"""<style\b(?![^<>]*\smedia\s*=(?!\s*["']?(?:all|screen)["'\s>]))""", re.IGNORECASE)
# The inliner leaves a style alone only if it is for other media. One that it is told to ignore, it removes.
_KEPT_STYLE = '<style media="not-inlined"'
_COMMENT = re.compile(r"""(url\([^)]*+\)?|"[^"]*+"?|'[^']*+'?)|/\*.*?(?:\*/|\Z)""", re.DOTALL)
_BLOCK = re.compile(r"(?<=\{)[^{}]*(?=\})")
_DECLARATION = re.compile(r"""(?:[^;("']|\([^)]*\)|"[^"]*"|'[^']*'|.(?<!;))+""", re.DOTALL)
# Stand-ins for a semicolon and a colon, so that the inliner takes a property's several values for one.
_SEMICOLON, _COLON = "\ue001", "\ue002"
_TAG = re.compile(r"<(/?)([a-z][a-z0-9]*)")
# Remote style sheets and fonts, which can tell their host what a mail says by loading a file only for some content.
_REMOTE_STYLE = re.compile(
    r"<link\b[^<>]*+>|@import\b(?>(?:\([^()<>]*+\)|[^;<>(){}])*);?|@font-face\s*+\{[^{}<>]*+\}?", re.IGNORECASE
)
_URL = re.compile(r"""(?:[a-z]{1,10}:(?=[/\\])|https?:|[/\\]{2})[^\s"'()<>]*""", re.IGNORECASE)
_HTML_TAG = re.compile(r"<html\b[^<>]*>", re.IGNORECASE)
_DOCUMENT_START = re.compile(r"(?>(?>\s|<!--.*?-->|<\?xml[^>]*>)*)<(!doctype|html)\b", re.IGNORECASE | re.DOTALL)
VOID = {"br", "hr", "img", "meta", "link", "input", "col", "wbr"}
# Past these sizes no CSS is inlined, as parsing and inlining can copy any part of the text into any element.
_MAX_COPIED = 20_000_000
_MAX_DEPTH = 100
# Selectors that can take exponential time, and the escapes that could disguise them.
_COSTLY_STYLE = re.compile(r"(?<![\w-])(is|not|where|has|host|slotted)\(|(?<![a-z-])of(?!-type)\b|[~\\]")


def is_whole(html: str) -> bool:
    return bool(_DOCUMENT_START.match(html))


def with_end(html: str, addition: str) -> str:
    end = max((found.start() for found in re.finditer("</body", html, re.IGNORECASE)), default=len(html))
    return html[:end] + addition + html[end:]


def without_remote_styles(html: str, origins: Collection[str]) -> str:
    """The HTML without the fonts and style sheets from outside `origins`."""

    def kept(rule: re.Match[str]) -> str:
        is_own = "\\" not in rule[0] and all(is_within(url, origins) for url in _URL.findall(rule[0]))
        # The blank keeps what stands before and after a rule from joining into another.
        return rule[0] if is_own else " "

    return _REMOTE_STYLE.sub(kept, html)


def finish(html: str, language: str) -> str:
    bare = _STYLE.sub(lambda style: style[1] + _COMMENT.sub(lambda found: found[1] or "", style[2]), html)
    if _is_cheap_to_inline(bare.lower()):
        # The inliner refuses some CSS that a mail program would just skip. The HTML then stays as it is.
        with contextlib.suppress(css_inline.InlineError):
            inlined = _inline(bare)
            html = inlined if len(inlined) <= MAX_OUTPUT else html
    root = _HTML_TAG.search(html)
    if not root:
        return f'<html lang="{language}">{html}</html>'
    if re.search(r"\slang\s*=", root[0], re.IGNORECASE):
        return html
    return f'{html[: root.start()]}<html lang="{language}"{html[root.start() + len("<html") :]}'


def _inline(html: str) -> str:
    html = _NOT_FOR_OUTLOOK.sub(lambda hidden: _FOR_ANY_SCREEN.sub(_KEPT_STYLE, hidden[0]), html)
    if _SEMICOLON in html or _COLON in html:
        inlined = _INLINER.inline(html)
    else:
        html = _STYLE.sub(lambda style: style[1] + _BLOCK.sub(_join_fallbacks, style[2]), html)
        inlined = _INLINER.inline(html).replace(_SEMICOLON, ";").replace(_COLON, ":")
    return inlined.replace(_KEPT_STYLE, "<style")


def _join_fallbacks(block: re.Match[str]) -> str:
    """Joins the values of a repeated CSS property into one, so that the inliner keeps them all.

    In `color: red; color: oklch(…)`, the first value is for mail programs that do not know the second.
    """
    joined: dict[str, list[str]] = {}
    for name, _, value in (one.partition(":") for one in _DECLARATION.findall(block[0]) if ":" in one):
        key = name.strip().lower()
        joined[key] = [*joined.pop(key, []), value]
    if all(len(values) == 1 for values in joined.values()):
        return block[0]
    return ";".join(f"{name}:{f'{_SEMICOLON}{name}{_COLON}'.join(values)}" for name, values in joined.items())


def _is_cheap_to_inline(html: str) -> bool:
    # SVG and MathML rule inlining out, as a style's text inside them is parsed by other rules.
    if html.count("<") * len(html) > _MAX_COPIED or "<svg" in html or "<math" in html:
        return False
    styles = (block.partition("</style>")[0] for block in html.split("<style")[1:])
    return not any(map(_COSTLY_STYLE.search, styles)) and not _is_deep(html)


def _is_deep(html: str) -> bool:
    open_tags: list[str] = []
    for closing, name in _TAG.findall(html):
        if closing and open_tags[-1:] == [name]:
            open_tags.pop()
        elif not closing and name not in VOID:
            open_tags.append(name)
        if len(open_tags) > _MAX_DEPTH:
            return True
    return False
