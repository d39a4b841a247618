"""API keys, the admin's users and their sessions."""

from postfach.domain.tenancy.access import ApiKey, Session, User, hash_of
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.store.dynamo import listing, table
from postfach.store.dynamo.table import BatchGet, Delete, Key, Put, Write
from postfach.store.tenancy import directories


def api_key(identifier: str) -> ApiKey | None:
    return table.get(_api_key(identifier))


def api_keys(scope: Scope = SYSTEM) -> list[ApiKey]:
    if scope == SYSTEM:
        return table.records(directories.API_KEYS, "", ApiKey)
    found = listing.fetch(directories.for_reading(scope).keys, _api_key)
    return [key for key in found if scope.covers(key.site)]


def save_api_key(key: ApiKey, *also: Write) -> ApiKey:
    listed = directories.put(directories.get(key.site).adding(keys=[key.id]))
    return table.save(Put(_api_key(key.id), key), listed, *also)


def delete_api_key(key: ApiKey) -> None:
    table.commit(Delete(_api_key(key.id)))


def user(address_hash: str) -> User | None:
    return table.get(_user(address_hash))


def users(scope: Scope = SYSTEM) -> list[User]:
    """The users who have a role within the scope."""
    if scope == SYSTEM:
        return table.records(directories.USERS, "", User)
    return [one for one in listing.fetch(directories.get(scope).users, _user) if one.grants_within(scope)]


def save_user(person: User, unchanged: list[User], *also: Write) -> None:
    """Saves a user, or deletes one without a role. Raises `Conflict` if they or the other users have changed."""
    key, tenants = _user(person.email.hash), {grant.scope.tenant for grant in person.grants} - {SYSTEM}
    lacking = (one for one in map(directories.get, tenants) if key.sk not in one.users)
    table.commit(
        Put(key, person) if person.grants else Delete(key, person),
        *(directories.put(one.adding(users=[key.sk])) for one in lacking),
        *(Put(_user(other.email.hash), other) for other in unchanged),
        *also,
    )


def session_and_user(token: str, address_hash: str, likely: Scope) -> tuple[Session | None, User | None]:
    """Reads a session and a user in one round trip, which also prefetches the directory of the `likely` tenant."""
    found = BatchGet(_session(token), _user(address_hash), *directories.keys(likely))
    if found[_session(token)] and likely != SYSTEM:
        directories.for_reading(likely, found)
    return found[_session(token)], found[_user(address_hash)]


def save_session(token: str, begun: Session) -> None:
    table.commit(Put(_session(token), begun, begun.expires_at))


def delete_session(token: str) -> None:
    table.commit(Delete(_session(token)))


def _api_key(identifier: str) -> Key[ApiKey]:
    return Key(directories.API_KEYS, f"key#{identifier}", ApiKey)


def _user(address_hash: str) -> Key[User]:
    return Key(directories.USERS, address_hash, User)


def _session(token: str) -> Key[Session]:
    return Key(f"session#{hash_of(token)}", "session", Session)
