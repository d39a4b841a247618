"""What someone who has saved a template or a text may not expect."""

import difflib

from postfach.domain.tenancy.scope import Scope


def if_new(kind: str, name: str, known: list[str]) -> str:
    """A typo makes something new, which no mail uses."""
    hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, known, 1, 0.8))
    return "" if name in known else f" {name} is a new {kind}.{hint}"


def hidden(inner: list[Scope]) -> str:
    return f" These keep a version of their own: {', '.join(inner)}." if inner else ""
