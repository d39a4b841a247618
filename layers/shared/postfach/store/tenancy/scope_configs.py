"""The stored configuration of each tenant, site and form."""

from postfach.domain.tenancy.directory import Directory
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import SYSTEM_CONFIG, ScopeConfig, Settings
from postfach.foundation import topology
from postfach.store.dynamo import memo, table
from postfach.store.dynamo.table import BatchGet, Delete, Key, Put, Write
from postfach.store.tenancy import directories

_PARTITION = topology.CONFIG_PARTITION


def key(scope: Scope) -> Key[ScopeConfig]:
    return _form_key(scope.form) if scope.form else Key(_PARTITION, f"scope#{scope}", ScopeConfig)


def get(scope: Scope) -> ScopeConfig | None:
    if scope == SYSTEM:
        return SYSTEM_CONFIG
    return _own(_around(scope).get(scope) if memo.is_active() else table.get(key(scope)), scope)


def settings(scope: Scope) -> Settings:
    """A scope's settings, or the defaults if it has been deleted."""
    return (get(scope) or SYSTEM_CONFIG).settings


def among(found: BatchGet, scope: Scope) -> ScopeConfig | None:
    return _own(found[key(scope)], scope)


def _own(stored: ScopeConfig | None, scope: Scope) -> ScopeConfig | None:
    """The stored config if it belongs to this scope. A form's key holds only its id, so it may be another site's."""
    config = SYSTEM_CONFIG if scope == SYSTEM else stored
    return config if config and config.scope == scope else None


def form(identifier: str) -> ScopeConfig | None:
    return table.get(_form_key(identifier))


def within(scope: Scope = SYSTEM) -> list[ScopeConfig]:
    return [config for config in _around(scope).values() if scope.covers(config.scope)]


def read(directory: Directory | None) -> dict[Scope, ScopeConfig]:
    """The configs that a directory lists, or all configs for None. They are keyed by scope, parents first."""
    if directory:
        items = BatchGet(*map(key, directory.scopes))
        found = [config for scope in directory.scopes if (config := among(items, scope))]
    else:
        found = table.records(_PARTITION, "", ScopeConfig)
    return {config.scope: config for config in sorted(found, key=lambda config: config.scope.names)}


def _around(scope: Scope) -> dict[Scope, ScopeConfig]:
    """The configs of the scope's tenant, or all configs for the system or if this request has read all already."""
    if scope == SYSTEM or memo.has(_PARTITION):
        return memo.once(_PARTITION, lambda: read(None))
    return memo.once((_PARTITION, scope.tenant), lambda: read(directories.for_reading(scope)))


def sites_with_forms(scope: Scope) -> list[Scope]:
    if scope.site.is_site:
        return [scope.site]
    return list(dict.fromkeys(config.scope.site for config in within(scope) if config.scope.form))


def owners(scope: Scope) -> list[Scope]:
    """The scopes under which a scope's events are listed: its sites and, for test mails, the levels above them."""
    if scope.site.is_site:
        return [scope.site]
    return list(dict.fromkeys([scope, *(config.scope for config in within(scope) if not config.scope.form)]))


def save(config: ScopeConfig, over: ScopeConfig | None) -> None:
    table.commit(put(config, over))


def put(config: ScopeConfig, over: ScopeConfig | None) -> Write:
    return Put(key(config.scope), config.replacing(over))


def delete(scope: Scope) -> None:
    table.commit(Delete(key(scope)))


def _form_key(identifier: str) -> Key[ScopeConfig]:
    return Key(_PARTITION, f"form#{identifier}", ScopeConfig)
