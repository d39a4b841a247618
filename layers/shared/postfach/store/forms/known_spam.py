"""The remembered spam, in one partition for each site and apart from the blocks, so that it crowds none out."""

from collections.abc import Iterable

from postfach.domain.forms.known_spam import KEPT, KnownSpam
from postfach.domain.tenancy.scope import Scope
from postfach.store.dynamo import table
from postfach.store.dynamo.table import BatchGet, Delete, Key, Put, Write


def key(scope: Scope, hashed: str) -> Key[KnownSpam]:
    return Key(_partition(scope), hashed, KnownSpam)


def get_many(sites: Iterable[Scope], hashes: list[str]) -> list[KnownSpam]:
    keys = [key(site, hashed) for site in sites for hashed in hashes]
    return list(filter(None, map(BatchGet(*keys).__getitem__, keys)))


def of_sites(sites: list[Scope]) -> list[KnownSpam]:
    return [item.record(KnownSpam) for item in table.items_of_many(list(map(_partition, sites)), "0")]


def put(known: KnownSpam) -> Write:
    return Put(key(known.form, known.hash), known, known.marked_at + KEPT)


def delete(scope: Scope, hashed: str) -> Write:
    return Delete(key(scope, hashed))


def _partition(scope: Scope) -> str:
    return f"known-spam#{scope.site}"
