"""Notes that warn of a surprising effect after a template or a translation is saved."""

import difflib

from postfach.domain.tenancy.scope import Scope


def if_new(kind: str, name: str, known: list[str]) -> str:
    """A note that the name is new, with a similar known one. A typo would create something that no mail uses."""
    hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, known, 1, 0.8))
    return "" if name in known else f" {name} is a new {kind}.{hint}"


def hidden(inner: list[Scope]) -> str:
    return f" These keep a version of their own: {', '.join(inner)}." if inner else ""
