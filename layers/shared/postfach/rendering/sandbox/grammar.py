"""The part of Jinja that a client may write. Whatever is not named here is refused."""

from collections.abc import Collection

from jinja2 import nodes

from postfach.rendering.problems import Cause, TemplateProblem

_MAX_NESTED_LOOPS = 3
_TESTS = {"defined", "undefined", "none", "number", "string", "odd", "even"}
_NODES = (
    *(nodes.Template, nodes.Output, nodes.TemplateData, nodes.If, nodes.For, nodes.Assign),
    *(nodes.Name, nodes.Const, nodes.List, nodes.Tuple, nodes.Getattr, nodes.Getitem, nodes.Keyword),
    *(nodes.Call, nodes.Filter, nodes.Test, nodes.CondExpr, nodes.Compare, nodes.Operand, nodes.Concat),
    *(nodes.And, nodes.Or, nodes.Not, nodes.Neg, nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Mod),
)
_SPELLINGS = {
    nodes.Pow: "**",
    nodes.Dict: "{ … }",
    nodes.Slice: "[a:b]",
    nodes.AssignBlock: "{% set %} … {% endset %}",
    nodes.ScopedEvalContextModifier: "{% autoescape %}",
    nodes.Scope: "{% autoescape %}",
}


def check(node: nodes.Node, filters: Collection[str], loops: int = 0) -> None:
    if isinstance(node, nodes.For) and (loops := loops + 1) > _MAX_NESTED_LOOPS:
        raise TemplateProblem(Cause.TOO_DEEP, line=node.lineno)
    known = filters if isinstance(node, nodes.Filter) else _TESTS
    if isinstance(node, nodes.Filter | nodes.Test) and node.name not in known:
        raise TemplateProblem(Cause.UNKNOWN_FILTER, repr(node.name), node.lineno)
    if forbidden := _forbidden(node):
        raise TemplateProblem(Cause.NOT_ALLOWED, forbidden, node.lineno)
    # A call's target is skipped. It can only be `t`, which may be called but is refused anywhere else.
    for child in node.iter_child_nodes(exclude=("node",) if isinstance(node, nodes.Call) else None):
        check(child, filters, loops)


def _forbidden(node: nodes.Node) -> str | None:
    match node:
        case nodes.Name(name=name) | nodes.Getattr(attr=name) | nodes.Getitem(arg=nodes.Const(value=str(name))) if (
            name.startswith("_") or (name in ("self", "t") and isinstance(node, nodes.Name))
        ):
            return repr(name)
        case nodes.Call() | nodes.Filter() | nodes.Test() if node.dyn_args or node.dyn_kwargs:
            return "*"
        case nodes.Call(node=called) if not (isinstance(called, nodes.Name) and called.name == "t"):
            return f"{getattr(called, 'attr', None) or getattr(called, 'name', '')}(…)"
        case nodes.For(recursive=True):
            return "recursive"
        # A list may hold only constants, as a list of lists could double in size with each assignment.
        case nodes.List(items=items) | nodes.Tuple(items=items, ctx="load") if not all(
            isinstance(item, nodes.Const) for item in items
        ):
            return "[variable, …]"
        case (
            nodes.Mul(left=nodes.Const(value=str()) | nodes.List())
            | nodes.Mul(right=nodes.Const(value=str()) | nodes.List())
        ):
            return '"text" * n'
        case nodes.Mod(left=nodes.Const(value=str())):
            return '"text" % n'
    if not isinstance(node, _NODES):
        return _SPELLINGS.get(type(node), f"{{% {type(node).__name__.lower()} %}}")
    return None
