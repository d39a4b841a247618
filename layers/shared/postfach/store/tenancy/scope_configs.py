"""The stored configuration of each tenant, site and form."""

from postfach import topology
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import SYSTEM_CONFIG, ScopeConfig
from postfach.store.dynamo import memo, table
from postfach.store.dynamo.table import BatchGet, Delete, Key, Put

_PARTITION = topology.CONFIG_PARTITION


def key(scope: Scope) -> Key[ScopeConfig]:
    return _form_key(scope.form) if scope.form else Key(_PARTITION, f"scope#{scope}", ScopeConfig)


def get(scope: Scope) -> ScopeConfig | None:
    return _own(_all().get(scope) if memo.is_active() else table.get(key(scope)), scope)


def among(found: BatchGet, scope: Scope) -> ScopeConfig | None:
    return _own(found[key(scope)], scope)


def _own(stored: ScopeConfig | None, scope: Scope) -> ScopeConfig | None:
    """The config, if it is this scope's. A form's key contains only its id, which may belong to another site."""
    config = SYSTEM_CONFIG if scope == SYSTEM else stored
    return config if config and config.scope == scope else None


def form(identifier: str) -> ScopeConfig | None:
    return table.get(_form_key(identifier))


def within(scope: Scope = SYSTEM) -> list[ScopeConfig]:
    return [config for config in _all().values() if scope.covers(config.scope)]


def _all() -> dict[Scope, ScopeConfig]:
    """Every stored config by its scope, parents before their children."""

    def read() -> dict[Scope, ScopeConfig]:
        found = sorted(table.records(_PARTITION, "", ScopeConfig), key=lambda config: config.scope.names)
        return {config.scope: config for config in found}

    return memo.once(_PARTITION, read)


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
    table.commit(Put(key(config.scope), config.replacing(over)))


def delete(scope: Scope) -> None:
    table.commit(Delete(key(scope)))


def _form_key(identifier: str) -> Key[ScopeConfig]:
    return Key(_PARTITION, f"form#{identifier}", ScopeConfig)
