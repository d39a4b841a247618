"""How the admin and `postfach.toml` share a scope's settings: who may change which, and what the file may not undo."""

import hashlib
import json
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.settings import Declaration, Edit, ScopeConfig

# What a tenant's or a site's admin may change. Any other setting spends the agency's money or reputation, or decides
# who sees secrets.
_CLIENTS_OWN = frozenset(
    {"notify", "routes", "reply_to", "logo_url", "color", "imprint_url", "privacy_url"}
    | {"locale", "notify_locale", "formality", "required", "active", "closes_at", "send_confirmation", "spam_filter"}
)


# The settings that can switch something off, each with its test for "off". A client cannot undo the agency's "off".
_IS_OFF: dict[str, Callable[[Any], bool]] = {
    "active": operator.not_,
    "send_confirmation": operator.not_,
    "spam_filter": operator.not_,
    "closes_at": bool,
}


def may_change(actor: Actor, levels: Sequence[Declaration], key: str) -> bool:
    """Whether the actor may change a setting of the first of these scopes, which inherits from the others."""
    return actor.is_system_admin or (actor.may(Role.ADMIN, levels[0].scope) and is_clients(levels, key))


def is_clients(levels: Sequence[Declaration], key: str) -> bool:
    """Whether a client's admin may change the setting, and not only the agency."""
    # A client's or a site's name is its mail's sender name, so whoever may change it could pose as anyone.
    is_own = key in _CLIENTS_OWN or (key == "name" and bool(levels[0].scope.form))
    if key == "confidential":
        # A client may switch `confidential` on, but only the agency may switch it off.
        return not next((level.own[key] for level in levels if key in level.own), False)
    return is_own and not _is_switched_off(levels, key)


def _is_switched_off(levels: Sequence[Declaration], key: str) -> bool:
    """Whether a setting is off, and would still be off without the values that the client has set."""
    setting = [level for level in levels if key in level.own]
    by_agency = [level for level in setting if key not in level.set_by_client]
    return key in _IS_OFF and bool(by_agency) and all(_IS_OFF[key](one.own[key]) for one in (setting[0], by_agency[0]))


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def outdated(config: ScopeConfig, values: Mapping[str, Any], seen: Mapping[str, str]) -> list[str]:
    """The settings that a save would change, although they no longer have the value whose fingerprint was `seen`."""
    present, own = config.values, config.declared.values
    return [key for key in values if own.get(key) != values[key] and seen.get(key) != fingerprint(present[key])]


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """The old and the new value of each key that differs. None stands for a key that is not set."""
    return {key: (old.get(key), new.get(key)) for key in sorted({*old, *new}) if old.get(key) != new.get(key)}


def described(changed: Mapping[str, tuple[Any, Any]]) -> str:
    def text(value: object) -> str:
        return "–" if value is None else json.dumps(value, ensure_ascii=False)

    return "\n".join(f"{key}: {text(old)} → {text(new)}" for key, (old, new) in changed.items())


def edited(stored: Declaration, values: Mapping[str, Any], edit: Edit, by_client: bool) -> Declaration:
    """The declaration after a change in the admin. The value None takes a setting out, so that it is inherited."""
    own = {key: value for key, value in (stored.values | dict(values)).items() if value is not None}
    changed = differences(stored.values, own).keys()
    of_client = {*stored.set_by_client, *changed} if by_client else {*stored.set_by_client} - changed
    edits = stored.edits | dict.fromkeys(changed, edit)
    return replace(stored, name=own.pop("name", None), own=own, edits=edits, set_by_client=tuple(sorted(of_client)))


def created(declared: Declaration, edit: Edit) -> Declaration:
    return replace(declared, edits=dict.fromkeys(declared.values, edit))


def undone(stored: Declaration, filed: Declaration, pulled: str = "") -> list[str]:
    """The settings that the file would change, although they were edited in the admin after it was last pulled."""
    edited_since = {key for key, edit in stored.edits.items() if edit.id > pulled}
    return [key for key in differences(stored.values, filed.values) if key in edited_since]


def applied(stored: Declaration, filed: Declaration, pulled: str) -> Declaration:
    """The declaration after the config file is applied.

    It keeps the marks of the admin's edits that the file does not undo, so that an older copy of the file is refused.
    """
    forced = undone(stored, filed, pulled)
    edits = {key: edit for key, edit in stored.edits.items() if key not in forced}
    of_client = tuple(key for key in stored.set_by_client if key not in differences(stored.values, filed.values))
    return replace(stored, name=filed.name, own=filed.own, edits=edits, set_by_client=of_client)


def described_undoing(stored: Declaration, filed: Declaration, pulled: str = "") -> Iterator[str]:
    for key in undone(stored, filed, pulled):
        change = described({key: (stored.values.get(key), filed.values.get(key))})
        yield f"{stored.scope}, changed by {stored.edits[key].by}. {change}"
