"""API keys, the admin's users and their sessions."""

from postfach.domain.tenancy.access import ApiKey, Session, User, hash_of
from postfach.store.dynamo import table
from postfach.store.dynamo.table import Delete, Key, Put


def api_key(identifier: str) -> ApiKey | None:
    return table.get(_api_key(identifier))


def api_keys() -> list[ApiKey]:
    return table.records("api-keys", "", ApiKey)


def save_api_key(key: ApiKey) -> ApiKey:
    return table.save(Put(_api_key(key.id), key))


def delete_api_key(key: ApiKey) -> None:
    table.commit(Delete(_api_key(key.id)))


def user(address_hash: str) -> User | None:
    return table.get(_user(address_hash))


def users() -> list[User]:
    return table.records("users", "", User)


def save_user(person: User) -> User:
    return table.save(Put(_user(person.email.hash), person, overwrite=True))


def delete_user(person: User) -> None:
    table.commit(Delete(_user(person.email.hash)))


def session(token: str) -> Session | None:
    return table.get(_session(token))


def save_session(token: str, begun: Session) -> None:
    table.commit(Put(_session(token), begun, begun.expires_at))


def delete_session(token: str) -> None:
    table.commit(Delete(_session(token)))


def _api_key(identifier: str) -> Key[ApiKey]:
    return Key("api-keys", f"key#{identifier}", ApiKey)


def _user(address_hash: str) -> Key[User]:
    return Key("users", address_hash, User)


def _session(token: str) -> Key[Session]:
    return Key(f"session#{hash_of(token)}", "session", Session)
