"""How the admin and `postfach.toml` share a scope's settings: who may change which, and what the file may not undo."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import Declaration, Edit, ScopeConfig

# What a tenant's or a site's admin may change. Any other setting spends the agency's money or reputation, or decides
# who sees secrets.
_CLIENTS_OWN = frozenset(
    {"name", "notify", "routes", "reply_to", "logo_url", "color", "imprint_url", "privacy_url"}
    | {"locale", "notify_locale", "formality", "required", "active", "closes_at", "send_confirmation"}
)


def may_change(actor: Actor, scope: Scope, key: str) -> bool:
    return actor.is_system_admin or (actor.may(Role.ADMIN, scope) and key in _CLIENTS_OWN)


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


def edited(stored: Declaration, values: Mapping[str, Any], edit: Edit) -> Declaration:
    """The declaration after a change in the admin. The value None takes a setting out, so that it is inherited."""
    own = {key: value for key, value in (stored.values | dict(values)).items() if value is not None}
    edits = stored.edits | dict.fromkeys(differences(stored.values, own), edit)
    return replace(stored, name=own.pop("name", None), own=own, edits=edits)


def created(declared: Declaration, edit: Edit) -> Declaration:
    return replace(declared, edits=dict.fromkeys(declared.values, edit))


def undone(stored: Declaration, filed: Declaration, pulled: str = "") -> list[str]:
    """The settings that the file would change, although they were edited in the admin after it was last pulled."""
    edited_since = {key for key, edit in stored.edits.items() if edit.id > pulled}
    return [key for key in differences(stored.values, filed.values) if key in edited_since]


def applied(stored: Declaration, filed: Declaration, pulled: str) -> Declaration:
    """The file's declaration. It keeps the marks of the edits that it does not undo, to stop an older copy."""
    forced = undone(stored, filed, pulled)
    edits = {key: edit for key, edit in stored.edits.items() if key not in forced}
    return replace(stored, name=filed.name, own=filed.own, edits=edits)


def described_undoing(stored: Declaration, filed: Declaration, pulled: str = "") -> Iterator[str]:
    for key in undone(stored, filed, pulled):
        change = described({key: (stored.values.get(key), filed.values.get(key))})
        yield f"{stored.scope}, changed by {stored.edits[key].by}. {change}"
