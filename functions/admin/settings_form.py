"""The fields of the settings page. Each is derived from its setting's type, so a new setting needs only its texts."""

from collections.abc import Callable
from itertools import count, takewhile
from typing import Any, NamedTuple

from msgspec import inspect

from functions.admin import typed_text
from functions.admin.admin_request import AdminRequest
from postfach.domain.address import readable
from postfach.domain.errors import Invalid, Outdated
from postfach.domain.tenancy import config, edits
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import SYSTEM_CONFIG
from postfach.operations.guards import scopes

# The groups of the settings page. The first is expanded, and a setting that is not listed goes into `form`.
_GROUPS = {
    "everyday": "name notify routes reply_to locale send_confirmation active required origins page_url thank_you_url",
    "look": "logo_url color imprint_url privacy_url formality notify_locale timezone",
    "form": "",
    "spam": "spam_filter captcha honeypot_field max_links spam_digest",
    "sender": "sender sender_name sender_domains",
    "limits": "posts_per_10_minutes posts_per_day notifications_per_hour confirmations_per_day replies_per_day "
    "mails_per_day",
    "data": "confidential retention_days keep_content retry_seconds",
}
# These settings affect only an application's mail, so they mean nothing on a form.
_OF_APPLICATIONS = ("sender_domains", "mails_per_day", "keep_content")
_ROUTE_PARTS = ("field", "equals", "notify")
_FIELD_LISTS, _FIELD_NAMES = ("required", "numeric"), ("email_field", "name_field", "honeypot_field", "category_field")
# The parser for a field's text, looked up by the setting's name or else by its type.
_READERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(_FIELD_LISTS, typed_text.field_list),
    **dict.fromkeys(_FIELD_NAMES, typed_text.field_name),
    "retry_seconds": typed_text.whole_numbers,
    "origins": typed_text.websites,
    "lines": typed_text.words,
    "number": typed_text.whole_number,
    "choice": lambda text: {"true": True, "false": False}.get(text, text),
    "time": lambda text: f"{text}:00" if len(text) == len("2030-01-31T12:00") else text,
}


class Field(NamedTuple):
    key: str
    # One of choice, number, time, lines, routes and text.
    kind: str
    # What the control holds: a text, or for routes a list of rows.
    shown: Any
    options: dict[str, str]
    # The fingerprint of the value that the person was first shown.
    seen: str
    # The scope that sets the value, or None for the default.
    source: Scope | None
    # The value that would apply if the scope did not set its own.
    inherited: str
    # The inner scopes that set a different value.
    differs_in: list[Scope]


def groups(request: AdminRequest) -> dict[str, list[Field]]:
    """The settings page's fields by group. Those that the user may not change are in the last group, `agency`."""
    refused = [refusal.field for refusal in request.refusals if isinstance(refusal, Outdated)]
    levels = scopes.declarations(request.scope)
    named = {key: group for group, keys in _GROUPS.items() for key in keys.split()}
    found: dict[str, list[Field]] = {group: [] for group in (*_GROUPS, "agency")}
    for key in dict.fromkeys([*named, *config.KINDS]):
        may_change = edits.may_change(request.actor, levels, key)
        if key not in _OF_APPLICATIONS or (not request.scope.form and (may_change or request.has_application)):
            found[named.get(key, "form") if may_change else "agency"].append(_field(request, key, key in refused))
    return {group: fields for group, fields in found.items() if fields}


def changes(request: AdminRequest) -> dict[str, Any]:
    """The values that the person has changed, with None for one that is to be inherited. Mistakes are noted."""
    values: dict[str, Any] = {}
    for key in filter(config.KINDS.__contains__, request.field_names("seen:")):
        if request.field(f"inherit:{key}"):
            values[key] = None
        # The raw text is compared, as parsing normalises it, which must not count as a change.
        elif request.fields(key) != [_shown(key, request.config.values[key])]:
            with request.checking(key):
                values |= _change(request, key)
    return values


def _change(request: AdminRequest, key: str) -> dict[str, Any]:
    value = read(request, key)
    if edits.fingerprint(value) == request.field(f"seen:{key}"):
        return {}
    # The config file cannot express an empty value for a setting that a higher level has set.
    if value is None and key != "name" and _above(request)[key] is not None:
        raise Invalid("setting.emptied")
    return {key: value}


def read(request: AdminRequest, key: str) -> Any:
    """A field's value as it is stored, or None if it is empty."""
    kind, text = _kind(key), request.field(key).strip()
    if kind == "routes":
        return config.setting(key, [_route(**row) for row in _typed_routes(request) if "".join(row.values()).strip()])
    if not text and kind != "lines":
        return None
    return config.setting(key, (_READERS.get(key) or _READERS.get(kind, str))(text))


def required(request: AdminRequest, key: str) -> Any:
    if not (value := read(request, key)):
        raise Invalid("typed.empty", key)
    return value


def source(request: AdminRequest, scope: Scope, key: str) -> Scope | None:
    levels = filter(None, (scopes.config_of(request.actor, level) for level in scope.levels))
    return next((level.scope for level in levels if key in level.declared.values), None)


def url(request: AdminRequest, scope: Scope, key: str) -> str:
    """The address of a setting, at the level that sets it if the person is an admin there."""
    level = source(request, scope, key)
    return (
        request.url("settings", scope=level if level and request.may("admin", level) else scope, show=key) + f"#{key}"
    )


def in_words(request: AdminRequest, key: str, value: Any) -> str:
    if key == "routes":
        value = [f"{one['field']} = {one['equals']} → {', '.join(one['notify'])}" for one in value]
    text = "; ".join(map(str, value)) if isinstance(value, list) else _text(value)
    return _options(request, key, text).get(text, readable(text)) or request.t("settings.none")


def _field(request: AdminRequest, key: str, is_refused: bool) -> Field:
    value, seen = request.config.values[key], request.field(f"seen:{key}")
    if key == "routes":
        stored = [
            one | {"field": typed_text.as_field(one["field"]), "notify": readable(", ".join(one["notify"]))}
            for one in value
        ]
        shown: Any = _typed_routes(request) if seen else stored
    else:
        shown = request.field(key) if seen else _shown(key, value)
    inner = (one for one in request.configs if one.scope != request.scope and request.scope.covers(one.scope))
    return Field(
        key,
        # A browser's date field would drop an offset.
        "text" if _kind(key) == "time" and len(shown) > len("2030-01-31T12:00:00") else _kind(key),
        shown,
        _options(request, key, _text(value)),
        # Once a person has been shown a colleague's value, saving again replaces it.
        edits.fingerprint(value) if is_refused or not seen else seen,
        source(request, request.scope, key),
        in_words(request, key, _above(request)[key]),
        [one.scope for one in inner if key in one.declared.own],
    )


def _above(request: AdminRequest) -> dict[str, Any]:
    parent = request.scope.parent
    return ((parent != SYSTEM and scopes.config_of(request.actor, parent)) or SYSTEM_CONFIG).values


def _kind(key: str) -> str:
    match config.types_of(key)[0]:
        case inspect.VarTupleType(item_type=item):
            return "routes" if isinstance(item, inspect.StructType) else "lines"
        case inspect.IntType():
            return "number"
        case inspect.DateTimeType():
            return "time"
        case inspect.BoolType() | inspect.LiteralType():
            return "choice"
    return "choice" if key in ("locale", "notify_locale", "timezone") else "text"


def _options(request: AdminRequest, key: str, present: str) -> dict[str, str]:
    if key == "timezone":
        return {zone: zone for zone in sorted({*config.timezones(), present})}
    if key in ("locale", "notify_locale"):
        unset = {"": request.t("settings.same_language")} if key == "notify_locale" else {}
        return unset | dict(request.language_options(present))
    is_switch = any(isinstance(one, inspect.BoolType) for one in config.types_of(key))
    values = ["true", "false"] if is_switch else []
    values += [
        str(value) for one in config.types_of(key) if isinstance(one, inspect.LiteralType) for value in one.values
    ]
    return {value: request.t(f"option.{value}") for value in values}


def _shown(key: str, value: object) -> str:
    lines = map(_text, value if isinstance(value, list) else [value])
    return "\n".join(map(typed_text.as_field, lines) if key in _FIELD_LISTS + _FIELD_NAMES else map(readable, lines))


def _text(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _typed_routes(request: AdminRequest) -> list[dict[str, str]]:
    numbers = takewhile(lambda number: request.fields(f"routes:{number}:field"), count())
    rows = [{part: request.field(f"routes:{number}:{part}") for part in _ROUTE_PARTS} for number in numbers]
    return [row for row in rows if any(row.values())]


def _route(field: str, equals: str, notify: str) -> dict[str, object]:
    return {"field": typed_text.field_name(field), "equals": equals, "notify": typed_text.words(notify)}
