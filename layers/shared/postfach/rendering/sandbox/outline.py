"""A template as the text that it would write, with one character for each value. Nothing is run."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from html import escape
from typing import NamedTuple

from jinja2 import nodes

from postfach.domain.mail.mail_types import SECRET_NAMES
from postfach.domain.mail.message import without_nul
from postfach.rendering.sandbox import sandbox
from postfach.rendering.translations import prose

# The placeholder for `site.url` in an outline.
OWN_ORIGIN = "https://own.invalid"
_CLIENTS_SETTINGS = {"site.logo_url", "site.imprint_url", "site.privacy_url", "form"}
# The characters that stand for values come from a private-use plane of Unicode.
_FIRST_MARK = 0xF0000
_MAX_BRANCHES = 8
# Assignments could otherwise double a text's length again and again.
_MAX_ASSIGNED = 2000


class Kind(Enum):
    SECRET = auto()
    # A web address from an application, which may log its reader in.
    LINK = auto()
    # Stands at both ends of a translation.
    WORDS = auto()
    # A setting that a client's admin may change.
    SETTING = auto()
    OTHER = auto()


class Slot(NamedTuple):
    kind: Kind
    name: str
    line: int


class Outline:
    def __init__(self, source: str, html: bool, has_secrets: bool, texts: Mapping[str, str]) -> None:
        """`texts` has the translations that the template uses, by their keys."""
        self._tree, self._html = sandbox.parsed(source, html), html
        self._has_secrets, self._texts = has_secrets, texts
        self._marks: dict[Slot, str] = {}
        self._slots: dict[str, Slot] = {}
        self._assigned: dict[str, str] = {}
        self._turn = self._last_turn = 0

    def readings(self) -> Iterator[str]:
        """Yields the template's text with every condition's first branch, then with its second, and so on."""
        while self._turn <= min(self._last_turn, _MAX_BRANCHES):
            yield without_nul(self._text(self._tree))
            self._turn += 1

    def slots_in(self, text: str) -> list[Slot]:
        return [self._slots[character] for character in text if character in self._slots]

    def _text(self, *written: nodes.Node) -> str:
        return "".join(map(self._of_node, written))

    def _of_node(self, node: nodes.Node) -> str:
        match node:
            case nodes.TemplateData(data=text) | nodes.Const(value=text):
                return str(text)
            case nodes.If():
                return self._one_of([node.body, *(branch.body for branch in node.elif_), node.else_])
            case nodes.CondExpr(expr1=first, expr2=second) | nodes.Or(left=first, right=second):
                return self._one_of([[first], [second] if second else []])
            case nodes.Filter(name="default", node=nodes.Node() as value):
                return self._one_of([[value], [*node.args[:1]]])
            case nodes.Filter(node=nodes.Node() as value):
                return self._text(value, *(one for one in node.args if not isinstance(one, nodes.Const)))
            case nodes.Assign(target=nodes.Name(name=name)):
                self._assigned[name] = self._text(node.node)[:_MAX_ASSIGNED]
                return ""
            case nodes.For(target=nodes.Name(name=name)):
                self._assigned[name] = self._text(node.iter)[:_MAX_ASSIGNED]
                return self._one_of([node.body, node.else_])
            case nodes.Name() | nodes.Getattr() | nodes.Getitem():
                return self._variable(_path(node), node.lineno)
            case nodes.Call():
                return self._words(node)
        return self._text(*node.iter_child_nodes())

    def _one_of(self, branches: list[list[nodes.Node]]) -> str:
        filled = [branch for branch in branches if branch] or [[]]
        self._last_turn = max(self._last_turn, len(filled) - 1)
        return self._text(*filled[min(self._turn, len(filled) - 1)])

    def _variable(self, path: list[str], line: int) -> str:
        name = ".".join(path)
        if name in self._assigned:
            return self._assigned[name]
        if name in _CLIENTS_SETTINGS:
            return self._mark(Kind.SETTING, name, line)
        if path[0] in ("site", "tenant", "language"):
            return f"{OWN_ORIGIN}/" if name == "site.url" else "x"
        if self._has_secrets and name.lower().endswith(("url", "link")):
            return self._mark(Kind.LINK, name, line)
        is_secret = self._has_secrets and (name == "content" or not SECRET_NAMES.isdisjoint(path))
        return self._mark(Kind.SECRET if is_secret else Kind.OTHER, name, line)

    def _words(self, call: nodes.Call) -> str:
        key, given = self._text(*call.args[:1]), {one.key: self._text(one.value) for one in call.kwargs}
        # A key that the template puts together may name any text.
        text = self._texts.get(key, "{value}")
        filled = prose.read(text, lambda name: given.get(name) or self._variable([name], call.lineno)).plain
        mark = self._mark(Kind.WORDS, key, call.lineno)
        return mark + (escape(filled) if self._html else filled) + mark

    def _mark(self, kind: Kind, name: str, line: int) -> str:
        slot = Slot(kind, name, line)
        mark = self._marks.setdefault(slot, chr(_FIRST_MARK + len(self._marks)))
        self._slots[mark] = slot
        return mark


def _path(node: nodes.Node) -> list[str]:
    """The names that lead to a value, such as `order` and `token` for `order.token`."""
    match node:
        case nodes.Name(name=name):
            return [name]
        case nodes.Getattr(node=holder, attr=name) | nodes.Getitem(node=holder, arg=nodes.Const(value=str(name))):
            return [*_path(holder), name]
        case nodes.Getitem(node=holder):
            return _path(holder)
    return ["value"]
