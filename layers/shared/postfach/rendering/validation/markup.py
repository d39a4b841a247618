"""Judges HTML by what a browser's tokenizer makes of it.

Designers' tools export much that is invalid and harmless, such as an open `<div>`. So only what swallows or garbles
the content after it is refused.
"""

from collections import defaultdict
from collections.abc import Iterator

from turbohtml import Token, TokenType, tokenize

from postfach.rendering import document, plain_text
from postfach.rendering.problems import Cause, TemplateProblem

_CODE = {"style", "script"}
# Without its end tag, each of these takes in the rest of the mail.
_MUST_END = {*_CODE, "a", "table", "title", "textarea", "select"}
# In a template that is no whole document, these would also run on into the signature and the layout.
_MUST_END_IN_LAYOUT = {*_MUST_END, "b", "strong", "i", "em", "u", "s", "font", "h1", "h2", "h3", "h4", "h5", "h6"}
# These may stay open, unless they are hidden and so would hide the rest of the mail.
_MAY_HIDE = {"div", "span", "center", "section", "header", "footer", "font", "small"}
# The tags of MJML and Maizzle, which no mail program knows.
_UNCOMPILED = ("mjml", "mj-", "x-")
# Ends a tag that is still open at the end, whichever quote it lacks. The tokenizer would otherwise drop that tag.
_END = '\n<"\'">'
_CURLY_QUOTES = tuple("„“”‚‘’")


def checked_texts(html: str, source: str) -> Iterator[tuple[int, str]]:
    """Yields each tag and text with its line, but no comment, style or script. Raises `TemplateProblem` for a fault.

    `source` is the template that `html` was made from, line for line. A problem quotes it.
    """
    must_end = _MUST_END if document.is_whole(html) else _MUST_END_IN_LAYOUT
    opened, hiding_classes = defaultdict[str, list[Token]](list), plain_text.hiding_classes(html)
    for token in tokenize(html + _END, capture_source=True):
        name = token.tag or ""
        if token.type is TokenType.COMMENT:
            _check_comment(token)
        elif token.type is TokenType.TEXT and not any(opened[code] for code in _CODE):
            yield token.line, token.data or ""
        elif name:
            _check_tag(token, source)
            yield token.line, token.source or ""
        if name not in must_end | _MAY_HIDE:
            continue
        if token.type is TokenType.END_TAG:
            del opened[name][-1:]
        elif name != "a" or token.attr("href") is not None:
            opened[name].append(token)
        # Links do not nest, so the next end tag belongs to the second.
        if len(opened["a"]) > 1:
            raise TemplateProblem(Cause.UNCLOSED, "</a>", opened["a"][0].line)
    unclosed = [
        tag
        for name, tags in opened.items()
        for tag in tags
        if name in must_end or plain_text.hides(name, dict(tag.attrs or ()), hiding_classes)
    ]
    if unclosed:
        innermost = max(unclosed, key=lambda tag: (tag.line, tag.col))
        raise TemplateProblem(Cause.UNCLOSED, f"</{innermost.tag}>", innermost.line)


def _check_comment(comment: Token) -> None:
    text = (comment.data or "").rstrip()
    # `<!--[if !mso]><!-- -->` is one comment.
    if (
        "<!--" in text.removesuffix("<!--" if text.startswith("[if") else "")
        or text.endswith(_END[:-1])
        or _END in text
    ):
        raise TemplateProblem(Cause.UNCLOSED, "-->", comment.line)


def _check_tag(tag: Token, source: str) -> None:
    """Raises `TemplateProblem` for a tag that is uncompiled, or lacks a quote or its `>`.

    The parser reads past the end of a broken tag, so its names and values then hold the markup that follows.
    """
    if (tag.tag or "").startswith(_UNCOMPILED):
        raise TemplateProblem(Cause.UNCOMPILED, f"<{(tag.tag or '')[:40]}>", tag.line)
    written, attributes = tag.source or "", [(name, value or "") for name, value in tag.attrs or ()]
    names = "".join([tag.tag or "", *(name for name, _ in attributes)])
    has_run_on = any(character in names for character in "<\"'") or _END[:-2] in written
    for name, value in attributes:
        is_half_quoted = f"={value}" in written and (value.startswith(_CURLY_QUOTES) or value.endswith(('"', "'")))
        if is_half_quoted or (has_run_on and (">" in value or value.endswith("="))):
            raise _missing_quote(tag, name, source)
        if "<" in name:
            break
    if "<" in names:
        raise TemplateProblem(Cause.UNCLOSED, ">", tag.line)
    if has_run_on:
        raise _missing_quote(tag, next((name for name, value in attributes if value), ""), source)


def _missing_quote(tag: Token, attribute: str, source: str) -> TemplateProblem:
    line = tag.line + (tag.source or "").lower().partition(f"{attribute}=")[0].count("\n")
    text = "".join(source.split("\n")[line - 1 : line])
    start = max(0, text.lower().find(f"{attribute}=", tag.col if line == tag.line else 0))
    return TemplateProblem(Cause.MISSING_QUOTE, text[start : start + 60], line)
