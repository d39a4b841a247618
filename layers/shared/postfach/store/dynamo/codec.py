"""A record as JSON. Every field but a submission's empty ones is written out, so no default decides what is stored."""

from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from postfach.domain.errors import PostfachError
from postfach.domain.values import Record, text_type

R = TypeVar("R", bound=Record)


def encode(record: Record) -> bytes:
    encoded = _known_fields(record)
    if not record.as_stored:
        return encoded
    stored, known = msgspec.json.decode(record.as_stored)
    return msgspec.json.encode(_with_unknown(msgspec.json.decode(encoded), stored, known))


def decode(stored: bytes, kind: type[R], version: int) -> R:
    if version < kind.VERSION:
        from postfach.store.dynamo import upgrades

        stored = msgspec.json.encode(upgrades.apply(kind.__name__, version, msgspec.json.decode(stored)))
    try:
        record = msgspec.json.decode(stored, type=kind, dec_hook=text_type)
    except msgspec.ValidationError:
        if version <= kind.VERSION:
            raise
        raise PostfachError(f"A newer Postfach has stored a {kind.__name__} that this one cannot read.") from None
    known = _known_fields(record)
    if known == stored or msgspec.json.decode(known) == msgspec.json.decode(stored):
        return record
    return replace(record, as_stored=b"[%b,%b]" % (stored, known))


def _known_fields(record: Record) -> bytes:
    return msgspec.json.encode(replace(record, revision=msgspec.UNSET, as_stored=msgspec.UNSET), enc_hook=str)


def _with_unknown(new: Any, stored: Any, known: Any) -> Any:
    """Adds to `new` what `stored` holds beyond `known`, which is the part of it that this release has read."""
    if all(isinstance(one, dict) for one in (new, stored, known)):
        unknown = {name: value for name, value in stored.items() if name not in known}
        return unknown | {name: _with_unknown(value, stored.get(name), known.get(name)) for name, value in new.items()}
    if all(isinstance(one, list) for one in (new, stored, known)):
        places = [_place(entry, known, n if len(new) == len(known) else None) for n, entry in enumerate(new)]
        return [
            entry if at is None else _with_unknown(entry, stored[at], known[at])
            for entry, at in zip(new, places, strict=True)
        ]
    return new


def _place(entry: Any, known: list[Any], unmoved: int | None) -> int | None:
    """The position of a list's entry in `known`, found by its content or, if that has changed, taken as `unmoved`."""
    return known.index(entry) if entry in known else unmoved
