"""Compiles and runs untrusted templates.

Jinja's own sandbox bounds neither time nor memory. So `grammar` admits only a small language, every loop, comparison
and joining of texts is rewritten to draw on the run's budget, and lookups see plain data alone.
"""

import re
import traceback
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jinja2
from jinja2 import meta, nodes
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer
from markupsafe import Markup, escape

from postfach.domain.values import Value
from postfach.rendering.problems import Cause, TemplateProblem
from postfach.rendering.samples import Blank
from postfach.rendering.sandbox import grammar, syntax
from postfach.rendering.sandbox.run import FILTERS, MAX_OUTPUT, Run, unchanged

MAX_SOURCE = 150_000
_STYLE = re.compile(r"""<style\b.*?(?:</style|\Z)""", re.IGNORECASE | re.DOTALL)
# In `@media (…){#head{…}}`, the `{#` opens no comment.
_ID_SELECTOR = re.compile(r"\{(?=#[\w\\-](?:(?!#\})[^{]){0,2000}\{(?![{%]))")
_MAX_NUMBER = 10**18
_LOOP_ATTRIBUTES = {"index", "index0", "first", "last"}


class Use(Value):
    """A variable, such as `site.name`, or a translation key, and where it stands."""

    name: str
    line: int
    # For a translation key, the placeholders that its `t(…)` call fills.
    given: tuple[str, ...] = ()


class Compiled(Value):
    template: jinja2.Template
    variables: tuple[Use, ...]
    keys: tuple[Use, ...]
    # The variables that the template writes out whole.
    shown: tuple[Use, ...]

    def render(self, run: Run) -> str:
        pieces, length = [], 0
        try:
            for piece in self.template.generate({**run.variables, "t": run.translate, "_run": run}):
                if (length := length + len(piece)) > MAX_OUTPUT:
                    raise TemplateProblem(Cause.TOO_COSTLY)
                pieces.append(piece)
            # Half of a surrogate pair, which a template can spell, must fail here and not in the mail.
            return run.placed("".join(pieces)).encode().decode()
        except TemplateProblem as problem:
            problem.line = _line_of(problem)
            raise
        except Exception as error:
            # Only the error's type is kept, as its text may quote a code.
            raise TemplateProblem(Cause.FAILED, type(error).__name__, _line_of(error)) from None


@lru_cache(maxsize=256)
def compiled(source: str, html: bool) -> Compiled:
    if len(source) > MAX_SOURCE:
        raise TemplateProblem(Cause.TOO_LONG, f"{MAX_SOURCE:,}")
    environment = _HTML if html else _TEXT
    source = with_css_apart(source) if html else source
    try:
        tree = environment.parse(source)
        grammar.check(tree, FILTERS)
        variables, keys = _variables(tree), _keys(tree)
        shown = tuple(use for output in tree.find_all(nodes.Output) for node in output.nodes for use in _shown(node))
        return Compiled(environment.from_string(_Meter().visit(tree)), variables, keys, shown)
    except TemplateProblem:
        raise
    except jinja2.TemplateSyntaxError as error:
        raise syntax.explain(source, error) from None
    except (RecursionError, MemoryError):
        raise TemplateProblem(Cause.TOO_DEEP) from None
    except (SyntaxError, ValueError) as error:
        raise TemplateProblem(Cause.SYNTAX, error.args[0]) from None


def parsed(source: str, html: bool) -> nodes.Template:
    """The syntax tree of a template that compiles."""
    return _HTML.parse(with_css_apart(source)) if html else _TEXT.parse(source)


def with_css_apart(html: str) -> str:
    return _STYLE.sub(lambda style: _ID_SELECTOR.sub("{ ", style[0]), html)


class _Missing(jinja2.StrictUndefined):
    """An undefined variable. A template may test or compare it, but showing it is an error."""

    __slots__ = ()
    __eq__, __ne__, __hash__ = jinja2.Undefined.__eq__, jinja2.Undefined.__ne__, jinja2.Undefined.__hash__  # type: ignore[assignment]

    def __init__(self, hint: str | None = None, obj: object = None, name: object = None, exc: object = None) -> None:
        super().__init__(name=str(name), exc=lambda _: TemplateProblem(Cause.UNKNOWN_VARIABLE, repr(name)))  # type: ignore[arg-type]

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


class _Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset({"+", "-", "*", "/", "//", "%"})

    def __init__(self, html: bool) -> None:
        show = _show_html if html else _show_text
        super().__init__(
            autoescape=html, finalize=show, undefined=_Missing, optimized=False, trim_blocks=True, lstrip_blocks=True
        )
        self.globals.clear()
        self.filters = {name: _filter(function) for name, function in FILTERS.items()}
        self.filters |= {"_each": _metered(Run.each), "_item": _metered(_item), "_compared": _metered(unchanged)}

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        for operand in (left, right):
            if isinstance(operand, Blank | _Missing):
                return operand
        return _calculate(context["_run"], operator, left, right)


def _calculate(run: Run, operator: str, left: Any, right: Any) -> object:
    if operator == "+" and isinstance(left, str) and isinstance(right, str):
        return FILTERS["join"](run, [left, right])
    if not all(isinstance(number, int | float) and abs(number) < _MAX_NUMBER for number in (left, right)):
        raise TemplateProblem(Cause.FAILED, f"{operator} needs numbers below {_MAX_NUMBER:.0e}")
    return SandboxedEnvironment.default_binop_table[operator](left, right)


def _item(_run: Run, holder: Any, key: Any) -> Any:
    """Looks up `holder.key` or `holder[key]` for a template, in plain data only."""
    if isinstance(holder, Blank):
        # In a trial, a `Blank` makes up nested data as it is looked up.
        return Blank(f"{holder.name}.{key}")
    if isinstance(holder, LoopContext) and key in _LOOP_ATTRIBUTES:
        return getattr(holder, key)
    if isinstance(holder, dict) and key in holder:
        return holder[key]
    if isinstance(holder, list) and isinstance(key, int) and -len(holder) <= key < len(holder):
        return holder[key]
    return holder if isinstance(holder, _Missing) else _Missing(name=f"….{key}")


class _Meter(NodeTransformer):
    def visit_For(self, node: nodes.For) -> nodes.Node:  # noqa: N802
        self.generic_visit(node)
        node.iter = _through("_each", node.iter)
        return node

    def visit_Compare(self, node: nodes.Compare) -> nodes.Node:  # noqa: N802
        self.generic_visit(node)
        node.expr = _through("_compared", node.expr)
        for operand in node.ops:
            operand.expr = _through("_compared", operand.expr)
        return node

    def visit_Getattr(self, node: nodes.Getattr) -> nodes.Node:  # noqa: N802
        self.generic_visit(node)
        return _through("_item", node.node, nodes.Const(node.attr))

    def visit_Getitem(self, node: nodes.Getitem) -> nodes.Node:  # noqa: N802
        self.generic_visit(node)
        return _through("_item", node.node, node.arg)

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:  # noqa: N802
        self.generic_visit(node)
        return _through("join", nodes.List(node.nodes, lineno=node.lineno))


def _through(name: str, value: nodes.Node, *arguments: nodes.Node) -> nodes.Filter:
    return nodes.Filter(value, name, list(arguments), [], None, None, lineno=value.lineno)


def _filter(function: Callable[..., object]) -> Callable[..., object]:
    def applied(run: Run, *arguments: object, **named: object) -> object:
        return arguments[0] if isinstance(arguments[0], Blank) else function(run, *arguments, **named)

    return _metered(applied)


def _metered(function: Callable[..., object]) -> Callable[..., object]:
    # Taking the context also keeps Jinja from running a filter while it compiles.
    @jinja2.pass_context
    def metered(context: Context, *arguments: object, **named: object) -> object:
        run: Run = context["_run"]
        result = function(run, *arguments, **named)
        run.spend(len(result) if isinstance(result, str) else 0)
        return result

    return metered


@jinja2.pass_context
def _show_text(context: Context, value: object) -> str:
    run: Run = context["_run"]
    return run.text(value)


@jinja2.pass_context
def _show_html(context: Context, value: object) -> Markup:
    if marker := context["_run"].marker(value):
        return escape(marker)
    return value if isinstance(value, Markup) else escape(_show_text(context, value)).replace("\n", Markup("<br>"))


def _variables(tree: nodes.Template) -> tuple[Use, ...]:
    free = meta.find_undeclared_variables(tree) - {"t"}
    # Jinja counts a name that is set in only one branch as free, but the data need not hold it.
    free -= {name.name for name in tree.find_all(nodes.Name) if name.ctx == "store"}
    names = [Use(name.name, name.lineno) for name in tree.find_all(nodes.Name) if name.name in free]
    dotted = [(node.node, node.attr) for node in tree.find_all(nodes.Getattr)]
    attributes = [
        Use(f"{of.name}.{attr}", of.lineno) for of, attr in dotted if isinstance(of, nodes.Name) and of.name in free
    ]
    return (*names, *attributes)


def _keys(tree: nodes.Template) -> tuple[Use, ...]:
    firsts = [(call.args[0], tuple(one.key for one in call.kwargs)) for call in tree.find_all(nodes.Call) if call.args]
    return tuple(
        Use(str(first.value), first.lineno, given) for first, given in firsts if isinstance(first, nodes.Const)
    )


def _shown(node: nodes.Node | None) -> list[Use]:
    match node:
        case nodes.Name(name=name):
            return [Use(name, node.lineno)]
        case nodes.Filter(name=name, node=inner) if name != "length":
            return _shown(inner)
        case nodes.CondExpr(expr1=left, expr2=right) | nodes.Or(left=left, right=right):
            return _shown(left) + _shown(right)
        case nodes.Concat(nodes=joined):
            return [use for inner in joined for use in _shown(inner)]
    return []


def _line_of(error: Exception) -> int | None:
    # Jinja has rewritten the traceback to count the template's lines.
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == "<template>"]
    return lines[-1] if lines else None


_HTML, _TEXT = _Sandbox(html=True), _Sandbox(html=False)
