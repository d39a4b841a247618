"""Tenants, sites and forms."""

from msgspec.structs import replace

from postfach.domain.scope import SYSTEM, Scope
from postfach.domain.settings import SYSTEM_PROFILE, Profile
from postfach.store import table
from postfach.store.table import Delete, Key, Put, Snapshot

_PARTITION = "profiles"


def key(scope: Scope) -> Key[Profile]:
    return _form_key(scope.form) if scope.form else Key(_PARTITION, f"scope#{scope}", Profile)


def get(scope: Scope) -> Profile | None:
    return _own(table.get(key(scope)), scope)


def among(found: Snapshot, scope: Scope) -> Profile | None:
    return _own(found[key(scope)], scope)


def _own(stored: Profile | None, scope: Scope) -> Profile | None:
    """A form's key holds only its id, which another site may have."""
    profile = SYSTEM_PROFILE if scope == SYSTEM else stored
    return profile if profile and profile.scope == scope else None


def form(identifier: str) -> Profile | None:
    return table.get(_form_key(identifier))


def within(scope: Scope = SYSTEM) -> list[Profile]:
    found = [profile for profile in table.records(_PARTITION, "", Profile) if scope.covers(profile.scope)]
    return sorted(found, key=lambda profile: profile.scope.names)


def owners(scope: Scope) -> list[Scope]:
    """The scopes under which a scope's events are listed: its sites and, for test mails, the levels above them."""
    if scope.site.is_site:
        return [scope.site]
    prefix = "".join(f"{name}/" for name in scope.names)
    return [scope, *(profile.scope for profile in table.records(_PARTITION, f"scope#{prefix}", Profile))]


def save(profile: Profile, over: Profile | None) -> None:
    table.commit(Put(key(profile.scope), replace(profile, revision=over.revision if over else "")))


def delete(scope: Scope) -> None:
    table.commit(Delete(key(scope)))


def _form_key(identifier: str) -> Key[Profile]:
    return Key(_PARTITION, f"form#{identifier}", Profile)
