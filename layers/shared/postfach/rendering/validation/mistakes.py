"""Finds template mistakes that render without an error but reach a recipient broken. Only saving checks for them."""

import re

from postfach.rendering.problems import Cause, TemplateProblem
from postfach.rendering.sandbox import sandbox
from postfach.rendering.sandbox.syntax import line_at

_JINJA = re.compile(r"\{%-?\s*raw\s*-?%\}.*?endraw\s*-?%\}|\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}", re.DOTALL)
_MARKUP = re.compile(r"<!--|<(style|script)\b|<[a-z][^\s/>]*", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""[\s/]*+[^\s/>="']++(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>"'„“”]*+(?=[\s>])))?""")
_TAG_END = re.compile(r"[\s/]*+>")
# Matches an attribute's value that lacks its closing quote, and so runs into the next tag or attribute.
_OVERRUN = re.compile(r""">.*<[a-z/!]|\s[a-z-]+=["']\Z""", re.IGNORECASE | re.DOTALL)
_SINGLE_BRACES = re.compile(r"\{\s*[^\W\d][\w.]*\s*\}")


def check(source: str, html: bool) -> None:
    source = sandbox.with_css_apart(source) if html else source
    plain = _JINJA.sub(lambda tag: _blank(tag[0], "#" if tag[0].startswith("{{") else " "), source)
    shown = _without_code(plain, source) if html else plain
    if found := _SINGLE_BRACES.search(shown):
        raise TemplateProblem(Cause.SINGLE_BRACES, found[0][:80], line_at(source, found.start()))


def _without_code(html: str, source: str) -> str:
    """Checks the tags and comments, and blanks out comments, styles and scripts."""
    pieces, at = [], 0
    while start := _MARKUP.search(html, at):
        if start[0] == "<!--" or start[1]:
            end = _end_of_comment(html, start.start()) if not start[1] else _end_of_element(html, start)
            pieces += [html[at : start.start()], _blank(html[start.start() : end], " ")]
        else:
            end = _end_of_tag(html, start.end(), source)
            pieces.append(html[at:end])
        at = end
    return "".join(pieces) + html[at:]


def _end_of_comment(html: str, start: int) -> int:
    end = html.find("-->", start + 2)
    # `<!--[if !mso]><!-- -->` is one comment.
    if end < 0 or "<!--" in html[start + 4 : end].rstrip().removesuffix(
        "<!--" if html.startswith("[if", start + 4) else ""
    ):
        raise TemplateProblem(Cause.UNCLOSED, "-->", line_at(html, start))
    return end + 3


def _end_of_element(html: str, start: re.Match[str]) -> int:
    end = re.compile(f"</{start[1]}", re.IGNORECASE).search(html, start.end())
    if not end:
        raise TemplateProblem(Cause.UNCLOSED, f"</{start[1].lower()}>", line_at(html, start.start()))
    return end.end()


def _end_of_tag(html: str, at: int, source: str) -> int:
    last = at
    while not (end := _TAG_END.match(html, at)):
        attribute = _ATTRIBUTE.match(html, at)
        if attribute:
            last = attribute.end() - len(attribute[0].lstrip())
        if not attribute and not html[at:].strip():
            raise TemplateProblem(Cause.UNCLOSED, ">", line_at(html, last))
        if not attribute or _OVERRUN.search(attribute[1] or ""):
            raise TemplateProblem(Cause.MISSING_QUOTE, source[last : last + 60].partition("\n")[0], line_at(html, last))
        at = attribute.end()
    return end.end()


def _blank(text: str, filler: str) -> str:
    """Replaces all but the line breaks with `filler`, so that offsets and line numbers stay the same."""
    return re.sub(r"[^\n]", filler, text)
