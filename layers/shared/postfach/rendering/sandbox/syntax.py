"""Says what a syntax error is about. Jinja notices one only where it cannot go on, and speaks of its own tokens."""

import re

import jinja2

from postfach.rendering.problems import Cause, TemplateProblem

_CLOSERS = {"{{": "}}", "{%": "%}", "{#": "#}"}
_OPENER = re.compile(r"\{[{%#]")
# Matches a string literal, which here must end on its own line and before its tag does.
_TEXT = re.compile("|".join(rf"{mark}(?>(?:\\.|(?!\}}\}}|%\}})[^\n{mark}])*){mark}" for mark in "\"'"))
_INSIDE = re.compile(rf"""(?:{_TEXT.pattern}|(?!\}}\}}|%\}}|\{{[{{%])[^"'„“”‘’])*""")
_BLOCKS = ("if", "for")


def explain(source: str, error: jinja2.TemplateSyntaxError) -> TemplateProblem:
    at, open_blocks = 0, list[tuple[str, int]]()
    while opener := _OPENER.search(source, at):
        start, closer = opener.start(), _CLOSERS[opener[0]]
        line, inside = line_at(source, start), _INSIDE.match(source, opener.end())
        end = source.find(closer, start) if closer == "#}" else inside.end() if inside else start
        code = _TEXT.sub("", source[opener.end() : end])
        if closer != "#}" and source[end : end + 1] in set("\"'„“”‘’") and "<" not in code:
            return TemplateProblem(Cause.MISSING_QUOTE, _from(source, start), line_at(source, end))
        if end < 0 or not source.startswith(closer, end):
            return TemplateProblem(Cause.UNCLOSED, closer, line)
        if closer != "#}" and code.count("(") > code.count(")"):
            return TemplateProblem(Cause.UNCLOSED, ")", line)
        if closer == "%}" and (problem := _follow_block(code, line, open_blocks)):
            return problem
        at = end + 2
    if open_blocks and "end of template" in str(error.message):
        return TemplateProblem(Cause.UNCLOSED, f"{{% end{open_blocks[-1][0]} %}}", open_blocks[-1][1])
    return TemplateProblem(
        Cause.SYNTAX, "".join(source.split("\n")[error.lineno - 1 : error.lineno]).strip()[:120], error.lineno
    )


def line_at(source: str, place: int) -> int:
    return source.count("\n", 0, place) + 1


def _follow_block(code: str, line: int, open_blocks: list[tuple[str, int]]) -> TemplateProblem | None:
    word = "".join(re.findall(r"\w+", code)[:1])
    name = word.removeprefix("end")
    if word in _BLOCKS:
        open_blocks.append((word, line))
    elif open_blocks and word == f"end{open_blocks[-1][0]}":
        open_blocks.pop()
    elif name in dict(open_blocks):
        return TemplateProblem(Cause.UNCLOSED, f"{{% end{open_blocks[-1][0]} %}}", open_blocks[-1][1])
    elif word not in ("set", "raw", "endraw") and not (open_blocks and word in ("else", "elif")):
        return TemplateProblem(Cause.UNOPENED, f"{{% {word[:40]} %}}", line)
    return None


def _from(source: str, start: int) -> str:
    return re.split(r"\n|(?<=\}\})|(?<=%\})", source[start : start + 120])[0]
