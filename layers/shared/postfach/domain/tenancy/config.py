"""Reads `postfach.toml` into stages and declarations, or says what is wrong with it and where."""

import difflib
import re
import tomllib
import zoneinfo
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import Annotated, Any

import msgspec
from msgspec import inspect

from postfach.domain import language, refusals
from postfach.domain.address import Address, parse_domain
from postfach.domain.errors import Invalid, PostfachError
from postfach.domain.origin import origin_of, web_link
from postfach.domain.tenancy.scope import NAME, SYSTEM, Scope
from postfach.domain.tenancy.settings import Declaration, Settings
from postfach.domain.values import Value, plain, text_type

DEFAULT_STAGE = "prod"
# The limits on each list and each text in a setting, as every post reads its form's settings. They are not part of the
# settings' types, which must also read what an earlier release has stored.
_MAX_ENTRIES, _MAX_CHARACTERS = 200, 2000
# Cached, because listing the time zones walks a folder of 600 files.
timezones = cache(zoneinfo.available_timezones)

Table = dict[str, Any]
# The type of the name and of each setting.
KINDS: dict[str, Any] = {"name": Annotated[str, msgspec.Meta(max_length=200)]} | {
    field.name: field.type for field in msgspec.structs.fields(Settings)
}


class Stage(Value):
    region: str
    sender: Address
    alert_email: Address
    api_domain: str | None = None
    certificate_arn: str | None = None
    send_rate: Annotated[float, msgspec.Meta(ge=1)] = 14
    requests_per_second: Annotated[int, msgspec.Meta(ge=1, le=10_000)] = 100
    smtp_secret: str | None = None
    redirect_all_to: Address | None = None
    reply_domain: str | None = None
    # The receipt rule set that is active already, if the account has one in this region.
    reply_rule_set: str | None = None


class Config(Value):
    stages: dict[str, Stage]
    declarations: tuple[Declaration, ...]
    # For each stage, the id of the latest edit in its admin that `pull` has written into the file.
    pulled: dict[str, str]


def parse(text: str) -> Config:
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise PostfachError(f"It is not valid TOML: {error}.") from None
    _refuse_unknown(document, ["stages", "tenants", "pulled"], "the top level")
    stages = {name: _stage(name, table) for name, table in _children(document, "stages", "")}
    declarations = tuple(_declarations(document, SYSTEM, ""))
    for form, uses in Counter(declared.scope.form for declared in declarations).items():
        if form and uses > 1:
            raise PostfachError(
                f"The form id {form!r} is used {uses} times. It is part of a URL, so it must be unique."
            )
    return Config(stages, declarations, _convert(document.get("pulled", {}), dict[str, str], "A stage", "pulled"))


def _stage(name: str, table: Table) -> Stage:
    path = f"stages.{name}"
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,19}", name):
        raise PostfachError(f"[{path}]: a stage's name has up to 20 lower-case letters, digits and hyphens.")
    values = _checked(table, Stage, path)
    for key in ("region", "sender", "alert_email"):
        if key not in values:
            raise PostfachError(f"[{path}] needs {key}.")
    if ("api_domain" in values) != ("certificate_arn" in values):
        raise PostfachError(f"[{path}]: api_domain and certificate_arn need each other.")
    if "reply_rule_set" in values and "reply_domain" not in values:
        raise PostfachError(f"[{path}]: reply_rule_set needs reply_domain.")
    return msgspec.convert(values, Stage, dec_hook=text_type)


def _declarations(parent_table: Table, parent: Scope, parent_path: str) -> Iterator[Declaration]:
    key, *below = ["tenants", "sites", "forms"][len(parent.names) :]
    for name, table in _children(parent_table, key, parent_path):
        scope, path = parent.child(name), f"{parent_path}{key}.{name}"
        if not NAME.fullmatch(name) or scope == SYSTEM:
            raise PostfachError(
                f"[{path}]: an id has up to 64 letters, digits, hyphens and underscores, and is not 'system'."
            )
        own = _checked(table, Settings, path, beside=("name", *below[:1]))
        yield Declaration(scope, _convert(table.get("name"), str | None, "name", path), own)
        if below:
            yield from _declarations(table, scope, f"{path}.")


def _children(table: Table, key: str, path: str) -> Iterator[tuple[str, Table]]:
    children = table.get(key, {})
    if not isinstance(children, dict) or not all(isinstance(child, dict) for child in children.values()):
        raise PostfachError(f"{path}{key} must hold one table per id, written as [{path}{key}.ID].")
    return iter(children.items())


def _checked(table: Table, shape: type[Value], path: str, beside: tuple[str, ...] = ()) -> Table:
    kinds = {field.name: field.type for field in msgspec.structs.fields(shape)}
    _refuse_unknown(table, [*kinds, *beside], f"[{path}]")
    return {key: _convert(value, kinds[key], key, path) for key, value in table.items() if key in kinds}


def setting(key: str, value: object) -> Any:
    """Validates a setting's value, or a scope's name, by the config file's rules, and returns it in its stored form."""
    if _is_too_large(value):
        raise Invalid("value.too_large", key, entries=_MAX_ENTRIES, characters=_MAX_CHARACTERS)
    try:
        return _convert(value, KINDS[key], key, "settings")
    except PostfachError:
        raise _wrong_value(key) from None


def types_of(key: str) -> list[inspect.Type]:
    described = inspect.type_info(KINDS[key])
    return list(described.types) if isinstance(described, inspect.UnionType) else [described]


def _wrong_value(key: str) -> Invalid:
    """The refusal that says which values a setting takes. Those that end in `_url` share one."""
    if isinstance(number := types_of(key)[0], inspect.IntType):
        return Invalid("value.range" if number.le else "value.at_least", key, least=number.ge, most=number.le)
    worded = (name for name in (f"value.{key}", f"value.{key.rpartition('_')[2]}") if name in refusals.catalogue())
    return Invalid(next(worded, "value.other"), key)


def _convert(value: object, kind: Any, key: str, path: str) -> Any:
    tidy = _TIDY.get(key, lambda item: item)
    try:
        if _is_too_large(value):
            raise Invalid("value.too_large", entries=_MAX_ENTRIES, characters=_MAX_CHARACTERS)
        # The value goes through JSON, so that it equals what the table gives back: lists at every depth, and no tuples.
        typed = msgspec.json.decode(msgspec.json.encode(plain(msgspec.convert(value, kind, dec_hook=_address))))
        return [tidy(item) for item in typed] if isinstance(typed, list) else tidy(typed)
    except (msgspec.ValidationError, PostfachError) as error:
        cause = str(error).partition(" - at `$")[0].replace(" | null", "").rstrip(".")
        raise PostfachError(f"{key} in [{path}]: {cause}.") from None


def _is_too_large(value: object) -> bool:
    if isinstance(value, list | dict):
        entries = value.values() if isinstance(value, dict) else value
        return len(entries) > _MAX_ENTRIES or any(map(_is_too_large, entries))
    return isinstance(value, str) and len(value) > _MAX_CHARACTERS


def _refuse_unknown(table: Table, known: list[str], place: str) -> None:
    for key in table:
        if key not in known:
            hint = "".join(f" Did you mean {close!r}?" for close in difflib.get_close_matches(key, known, 1))
            hint = " A form belongs to a site: [tenants.ID.sites.ID.forms.ID]." if key == "forms" else hint
            raise PostfachError(f"Unknown key {key!r} in {place}.{hint}")


def _address(_kind: type, value: object) -> Address:
    return Address.parse(msgspec.convert(value, str))


def _timezone(name: str) -> str:
    if name not in timezones():
        raise PostfachError(f"{name!r} is not a time zone. Write one such as Europe/Berlin.")
    return name


def _origin(url: str) -> str:
    if "*" in url:
        raise PostfachError("Wildcards are not understood. List each origin, or leave origins out to allow any.")
    return origin_of(url)


def _page(url: str) -> str:
    # A page on this machine needs no certificate, as `postfach dev` can fetch it.
    if not re.fullmatch(r"https:.*|http://(localhost|127\.0\.0\.1)(:\d+)?", origin_of(url)):
        raise PostfachError(f"{url!r} must begin with https://.")
    return url


def _like(pattern: str, example: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise PostfachError(f"{text!r} should look like {example}.")
        return text

    return check


_TIDY: dict[str, Callable[[Any], Any]] = {
    "locale": language.parse,
    "notify_locale": language.parse,
    "timezone": _timezone,
    "origins": _origin,
    "page_url": _page,
    "sender_domains": parse_domain,
    "reply_domain": parse_domain,
    "reply_rule_set": _like(r"[A-Za-z0-9][\w.-]{0,63}", "INBOUND_MAIL"),
    "color": _like(r"#([0-9a-fA-F]{3}){1,2}", "#1f5fbf"),
    "region": _like(r"[a-z]+(-[a-z]+)+-[0-9]+", "eu-central-1"),
    "api_domain": _like(r"[a-z0-9-]+(\.[a-z0-9-]+)+", "forms.example.com"),
    "certificate_arn": _like(r"arn:[a-z-]+:acm:.+", "arn:aws:acm:REGION:ACCOUNT:certificate/ID"),
    **dict.fromkeys(["logo_url", "imprint_url", "privacy_url", "thank_you_url"], web_link),
}
