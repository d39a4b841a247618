"""Each scope's templates, its translations, and the history of both."""

import contextlib
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache

from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.errors import NotFound
from postfach.domain.mail.templates import Fallback, Overrides, Rewording, Version
from postfach.domain.tenancy.scope import Scope
from postfach.store.dynamo import table
from postfach.store.dynamo.table import BatchGet, Key, Put, Write
from postfach.store.tenancy import access

_FALLBACKS_KEPT = timedelta(days=30)
_WRITES_PER_TRANSACTION = 100


def key(scope: Scope) -> Key[Overrides]:
    return Key(_partition(scope), "overrides", Overrides)


def keys(scope: Scope) -> list[Key[Overrides]]:
    return [key(level) for level in scope.levels]


def levels(scope: Scope, found: BatchGet) -> tuple[Overrides, ...]:
    return tuple(found[key(level)] or Overrides(level) for level in scope.levels)


def get(scope: Scope) -> Overrides:
    return table.get(key(scope)) or Overrides(scope)


def get_many(scopes: list[Scope]) -> list[Overrides]:
    """The overrides of those of the scopes that have any."""
    found = BatchGet(*map(key, scopes))
    return list(filter(None, (found[key(scope)] for scope in scopes)))


def save(overrides: Overrides, *added: Version, rewording: Rewording | None = None) -> None:
    writes: list[Write] = [Put(key(overrides.scope), overrides)]
    writes += [Put(_version_key(version.scope, version.name, version.id), version) for version in added]
    if rewording:
        writes.append(Put(Key(_partition(rewording.scope), f"rewording#{rewording.id}", Rewording), rewording))
    # The largest change fills a transaction. Its rewording, which no mail depends on, then follows in a second.
    for start in range(0, len(writes), _WRITES_PER_TRANSACTION):
        table.commit(*writes[start : start + _WRITES_PER_TRANSACTION])


def in_force(overrides: Iterable[Overrides], names: Iterable[str]) -> tuple[Version, ...]:
    heads = [(level.scope, name, level.templates.get(name)) for level in overrides for name in names]
    found = []
    for scope, name, head in heads:
        with contextlib.suppress(NotFound):
            found += [_version(scope, name, head.version)] if head and head.version else []
    return tuple(found)


def note_fallback(version: Version, at: datetime, problem: str) -> None:
    table.commit(Put(_fallback_key(version), Fallback(version.id, at, problem), at + _FALLBACKS_KEPT, overwrite=True))


def fallbacks(versions: list[Version], now: datetime) -> dict[str, Fallback]:
    """The recent failures that were noted for these versions, by the template's name."""
    found = BatchGet(*map(_fallback_key, versions))
    noted = ((version, found[_fallback_key(version)]) for version in versions)
    return {
        one.name: note for one, note in noted if note and note.version == one.id and now < note.at + _FALLBACKS_KEPT
    }


def history(scope: Scope, name: str) -> list[Version]:
    found = table.records(_partition(scope), f"version#{name}#", Version)
    return sorted(found, key=lambda version: (version.number, version.is_reset), reverse=True)


def rewordings(scope: Scope) -> list[Rewording]:
    """Every change to the scope's translations, oldest first."""
    return table.records(_partition(scope), "rewording#", Rewording)


def delete(scope: Scope) -> None:
    table.clear(_partition(scope))


@lru_cache(maxsize=256)
def _version(scope: Scope, name: str, version: str) -> Version:
    """Reads a version and caches it, as a version never changes.

    A missing one raises `NotFound`, which is not cached: a restore may be about to write it.
    """
    found = table.get(_version_key(scope, name, version))
    if not found:
        raise NotFound("missing.version", name=name, number=version, scope=scope)
    if found.by_designer is None:
        author = access.user(Address(found.author).hash)
        return replace(found, by_designer=bool(author and author.actor.is_system_admin))
    return found


def _partition(scope: Scope) -> str:
    return f"overrides#{scope}"


def _fallback_key(version: Version) -> Key[Fallback]:
    return Key(_partition(version.scope), f"fallback#{version.name}", Fallback)


def _version_key(scope: Scope, name: str, version: str) -> Key[Version]:
    return Key(_partition(scope), f"version#{name}#{version}", Version)
