"""The tenants' directories. They can be rebuilt from what they name, so no backup holds them."""

from collections import defaultdict

from postfach.domain.tenancy.access import ApiKey, User
from postfach.domain.tenancy.directory import Directory
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import ScopeConfig
from postfach.foundation import topology
from postfach.store.dynamo import memo, table
from postfach.store.dynamo.conflicts import retry_on_conflict
from postfach.store.dynamo.table import BatchGet, Delete, Key, Put, Write

PARTITION = "directories"
# The partitions whose items the directories name, beside the configuration's.
API_KEYS, USERS = "api-keys", "users"


def get(scope: Scope) -> Directory:
    """The directory of a scope's tenant, which is empty if there is no such tenant."""
    return _among(BatchGet(*keys(scope)), scope)


def for_reading(scope: Scope, found: BatchGet | None = None) -> Directory:
    """Like `get`, but cached for the request. `found` is a batch read that already included the directory's `keys`."""
    return memo.once(_key(scope), lambda: _among(found, scope) if found else get(scope))


def keys(scope: Scope) -> tuple[Key[Directory], Key[ScopeConfig]]:
    return _key(scope), Key(topology.CONFIG_PARTITION, f"scope#{scope.tenant}", ScopeConfig)


def _among(found: BatchGet, scope: Scope) -> Directory:
    """A tenant's directory from a batch read. A missing one is built now, as older releases stored none."""
    own, config = keys(scope)
    if found[config] and not found[own]:
        return rebuild().get(scope.tenant) or Directory(scope.tenant)
    return found[own] or Directory(scope.tenant)


def put(directory: Directory) -> Write:
    return Put(_key(directory.tenant), directory)


@retry_on_conflict
def rebuild() -> dict[Scope, Directory]:
    """Reads every tenant's scopes, keys and users, corrects the directories that differ, and returns all."""
    stored = {one.tenant: one for one in table.records(PARTITION, "", Directory)}
    scopes, api_keys, users = defaultdict[Scope, list[Scope]](list), defaultdict(list), defaultdict(list)
    for config in table.records(topology.CONFIG_PARTITION, "", ScopeConfig):
        scopes[config.scope.tenant].append(config.scope)
    for key in table.records(API_KEYS, "", ApiKey):
        api_keys[key.site.tenant].append(key.id)
    for user in table.records(USERS, "", User):
        for grant in user.grants:
            users[grant.scope.tenant].append(user.email.hash)
    scopes.pop(SYSTEM, None)
    changes: dict[Scope, list[Write]] = {one: [Delete(_key(one), stored.pop(one))] for one in stored.keys() - scopes}
    for tenant, own in scopes.items():
        wanted = Directory(tenant).adding(own, api_keys[tenant], users[tenant]).replacing(stored.get(tenant))
        if wanted != stored.get(tenant):
            write = Put(_key(tenant), wanted)
            changes[tenant], stored[tenant] = [write], write.saved
    for _, writes in table.transactions(changes):
        table.commit(*writes)
    return stored


def _key(scope: Scope) -> Key[Directory]:
    return Key(PARTITION, scope.tenant, Directory)
