"""Finishes a mail's HTML: inlined CSS, as many mail programs drop `<style>`, and a language."""

import contextlib
import re

import css_inline

from postfach.rendering.run import MAX_OUTPUT

_INLINER = css_inline.CSSInliner(load_remote_stylesheets=False, keep_at_rules=True)
_TAG = re.compile(r"<(/?)([a-z][a-z0-9]*)")
_HTML_TAG = re.compile(r"<html\b[^<>]*>", re.IGNORECASE)
_DOCUMENT_START = re.compile(r"(?>\s|<!--.*?-->|<\?xml[^>]*>)*+<(!doctype|html)\b", re.IGNORECASE | re.DOTALL)
VOID = {"br", "hr", "img", "meta", "link", "input", "col", "wbr"}
# Parsing and inlining can copy any part of the text into any element. Past these sizes the styles stay where they are.
_MAX_COPIED = 20_000_000
_MAX_DEPTH = 100
# Selectors that can take exponential time, and the escapes that could disguise them.
_COSTLY_STYLE = re.compile(r"(?<![\w-])(is|not|where|has|host|slotted)\(|\bof\b|[~\\]")


def is_whole(html: str) -> bool:
    return bool(_DOCUMENT_START.match(html))


def with_end(html: str, addition: str) -> str:
    end = max((found.start() for found in re.finditer("</body", html, re.IGNORECASE)), default=len(html))
    return html[:end] + addition + html[end:]


def finish(html: str, language: str) -> str:
    if _is_cheap_to_inline(html.lower()):
        # The inliner refuses CSS that a mail program would pass over.
        with contextlib.suppress(css_inline.InlineError):
            inlined = _INLINER.inline(html)
            html = inlined if len(inlined) <= MAX_OUTPUT else html
    root = _HTML_TAG.search(html)
    if not root:
        return f'<html lang="{language}">{html}</html>'
    if re.search(r"\slang\s*=", root[0], re.IGNORECASE):
        return html
    return f'{html[: root.start()]}<html lang="{language}"{html[root.start() + len("<html") :]}'


def _is_cheap_to_inline(html: str) -> bool:
    # Inside these two, a style's text is spelt by other rules.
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
