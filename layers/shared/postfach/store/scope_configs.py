"""Tenants, sites and forms."""

from postfach.domain.scope import SYSTEM, Scope
from postfach.domain.settings import SYSTEM_CONFIG, ScopeConfig
from postfach.store import table
from postfach.store.table import BatchGet, Delete, Key, Put

_PARTITION = "profiles"


def key(scope: Scope) -> Key[ScopeConfig]:
    return _form_key(scope.form) if scope.form else Key(_PARTITION, f"scope#{scope}", ScopeConfig)


def get(scope: Scope) -> ScopeConfig | None:
    return _own(table.get(key(scope)), scope)


def among(found: BatchGet, scope: Scope) -> ScopeConfig | None:
    return _own(found[key(scope)], scope)


def _own(stored: ScopeConfig | None, scope: Scope) -> ScopeConfig | None:
    """A form's key holds only its id, which another site may have."""
    config = SYSTEM_CONFIG if scope == SYSTEM else stored
    return config if config and config.scope == scope else None


def form(identifier: str) -> ScopeConfig | None:
    return table.get(_form_key(identifier))


def within(scope: Scope = SYSTEM) -> list[ScopeConfig]:
    found = [config for config in table.records(_PARTITION, "", ScopeConfig) if scope.covers(config.scope)]
    return sorted(found, key=lambda config: config.scope.names)


def owners(scope: Scope) -> list[Scope]:
    """The scopes under which a scope's events are listed: its sites and, for test mails, the levels above them."""
    if scope.site.is_site:
        return [scope.site]
    prefix = "".join(f"{name}/" for name in scope.names)
    return [scope, *(config.scope for config in table.records(_PARTITION, f"scope#{prefix}", ScopeConfig))]


def save(config: ScopeConfig, over: ScopeConfig | None) -> None:
    table.commit(Put(key(config.scope), config.replacing(over)))


def delete(scope: Scope) -> None:
    table.commit(Delete(key(scope)))


def _form_key(identifier: str) -> Key[ScopeConfig]:
    return Key(_PARTITION, f"form#{identifier}", ScopeConfig)
