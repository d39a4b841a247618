"""The base classes of all values that cross a module's border."""

from typing import Any, ClassVar, Self, dataclass_transform

import msgspec
from msgspec.structs import replace


@dataclass_transform(frozen_default=True)
class Value(msgspec.Struct, frozen=True):
    """A frozen dataclass that serialises itself."""


class Record(Value, kw_only=True):
    """A value with an item of its own in the table."""

    # Raise the version with each change to the fields, at any depth, and add the step to `store/dynamo/upgrades.py`.
    VERSION: ClassVar[int] = 1

    # The record is saved only if its item still has this revision. Without a revision, the item must be new.
    revision: str = ""
    # The stored JSON, set only if it had fields that this release does not know, so that they are written back.
    as_stored: bytes = b""

    def replacing(self, read: Self | None) -> Self:
        """This record, to be saved in place of one that was read."""
        return replace(self, revision=read.revision if read else "", as_stored=read.as_stored if read else b"")


def text_type(kind: type[str], text: Any) -> str:
    """Lets msgspec read the subclasses of `str`, such as `Scope` and `Address`."""
    return kind(text)


def plain(value: object) -> Any:
    """Turns values into what JSON can hold."""
    return msgspec.to_builtins(value, enc_hook=str)
