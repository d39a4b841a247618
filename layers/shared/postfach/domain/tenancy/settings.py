"""What a tenant, a site or a form can set. Each level inherits from the one above."""

import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Meta

from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.domain.origin import origin_of
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.values import Record, Value, text_type

Positive = Annotated[int, Meta(ge=1)]
# The seconds to wait before a retry: at most a mail's deadline of 72 hours.
Wait = Annotated[int, Meta(ge=1, le=72 * 3600)]


# Staff is limited because a submission and all its mails are written in one transaction, which takes 100 items.
_MAX_STAFF = 60


class Route(Value, forbid_unknown_fields=True):
    field: Annotated[str, Meta(min_length=1)]
    equals: str
    notify: Annotated[tuple[Address, ...], Meta(min_length=1, max_length=20)]

    def matches(self, fields: Iterable[tuple[str, str]]) -> bool:
        wanted = _plain(self.field.removesuffix("[]")), _plain(self.equals)
        return any((_plain(name), _plain(value)) == wanted for name, value in fields)


class Settings(Value):
    notify: Annotated[tuple[Address, ...], Meta(max_length=20)] = ()
    routes: Annotated[tuple[Route, ...], Meta(max_length=100)] = ()
    notify_locale: str | None = None
    locale: str = "en"
    timezone: str = "UTC"
    formality: Literal["formal", "informal"] = "formal"
    sender: Address | None = None
    sender_name: str | None = None
    sender_domains: tuple[str, ...] = ()
    reply_to: Address | None = None
    logo_url: str | None = None
    color: str | None = None
    imprint_url: str | None = None
    privacy_url: str | None = None
    origins: tuple[str, ...] = ()
    thank_you_url: str | None = None
    page_url: str | None = None
    active: bool = True
    # When the form stops taking posts. A time without an offset is in the form's time zone.
    closes_at: datetime | None = None
    required: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    email_field: str | None = None
    name_field: str | None = None
    honeypot_field: str | None = None
    category_field: str | None = None
    send_confirmation: bool = False
    confidential: bool = False
    uploads: bool = False
    # The size is capped because a post's files are copied within the bucket while the visitor waits.
    upload_megabytes: Annotated[int, Meta(ge=1, le=100)] = 25
    spam_filter: bool = False
    captcha: bool = False
    max_links: Annotated[int, Meta(ge=0)] | None = None
    posts_per_10_minutes: Positive = 20
    posts_per_day: Positive = 5000
    notifications_per_hour: Positive = 120
    spam_digest: bool = True
    confirmations_per_day: Positive = 500
    replies_per_day: Positive = 200
    retry_seconds: Annotated[tuple[Wait, ...], Meta(max_length=10)] = (60, 300, 1800, 7200)
    keep_content: bool | Literal["subject"] = False
    mails_per_day: Positive = 10_000
    # At least a day, so that a mail has time for its retries.
    retention_days: Annotated[int, Meta(ge=1, le=3650)] = 90

    def is_open(self, now: datetime) -> bool:
        end = self.closes_at
        return self.active and (not end or now < end.replace(tzinfo=end.tzinfo or ZoneInfo(self.timezone)))

    def allows_origin(self, origin: str) -> bool:
        return not self.origins or origin in self.origins

    def allows_sender(self, address: Address) -> bool:
        """Whether the site's applications may compose mail from this address."""
        return address.domain in self.sender_domains or bool(self.sender and self.sender.hash == address.hash)

    @property
    def staff(self) -> list[Address]:
        """Everyone whom some post may notify."""
        return _distinct([*self.notify, *(to for route in self.routes for to in route.notify)])

    def routed(self, fields: tuple[tuple[str, str], ...]) -> list[Address]:
        return _distinct(to for route in self.routes if route.matches(fields) for to in route.notify)

    def recipients(self, fields: tuple[tuple[str, str], ...]) -> list[Address]:
        return self.routed(fields) or _distinct(self.notify)


def _distinct(addresses: Iterable[Address]) -> list[Address]:
    return list({address.lower(): address for address in addresses}.values())


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip().casefold())


class Edit(Value):
    """Marks a setting that was changed in the admin, so that `apply` does not undo that unasked."""

    by: str
    # Later edits have higher ids. `pull` notes the highest in the file, which thus says which edits it has seen.
    id: str


class Declaration(Value):
    """What one scope sets itself."""

    scope: Scope
    name: str | None = None
    own: dict[str, Any] = msgspec.field(default_factory=dict)
    edits: dict[str, Edit] = msgspec.field(default_factory=dict)
    # An id with the time of the scope's creation, which tells it from a deleted one of the same name. Scopes from
    # before 0.4.0 have none.
    created: str = ""
    # The settings whose present value a client's admin has set. All others are the agency's.
    set_by_client: tuple[str, ...] = ()

    @property
    def values(self) -> dict[str, Any]:
        """The name and the settings, as they stand in the file."""
        return ({"name": self.name} if self.name else {}) | self.own


class ScopeConfig(Record):
    """A scope with everything that it inherits, so that one read answers any question about it."""

    VERSION = 5

    declared: Declaration
    tenant_name: str
    site_name: str
    settings: Settings

    @property
    def scope(self) -> Scope:
        return self.declared.scope

    @property
    def identity(self) -> str:
        """The scope's id joined with its creation id, which tells it apart from a deleted scope with the same id."""
        return self.scope + self.declared.created

    @property
    def name(self) -> str:
        if self.scope.form:
            return self.declared.name or self.scope.form
        return self.site_name

    @property
    def values(self) -> dict[str, Any]:
        """The scope's own name, and every setting, inherited or not."""
        return {"name": self.declared.name, **msgspec.json.decode(msgspec.json.encode(self.settings, enc_hook=str))}


def inherit(declarations: Iterable[Declaration]) -> list[ScopeConfig]:
    """Builds each declaration's config, parents before their children. Refuses settings that do not fit together."""
    by_scope = {declared.scope: declared for declared in declarations}
    configs = [_config(by_scope[scope], by_scope) for scope in sorted(by_scope)]
    _refuse_shared_domains(configs)
    return configs


def _config(declared: Declaration, by_scope: dict[Scope, Declaration]) -> ScopeConfig:
    tenant, site = by_scope[declared.scope.tenant], by_scope[declared.scope.site]
    settings = msgspec.convert(tenant.own | site.own | declared.own, Settings, dec_hook=text_type)
    if declared.scope.form and not settings.notify:
        raise Invalid("setting.nobody_notified", "notify", scope=declared.scope)
    if declared.scope.form and settings.page_url and not settings.allows_origin(origin_of(settings.page_url)):
        raise Invalid("setting.page_outside", "page_url", scope=declared.scope, url=settings.page_url)
    if len(settings.staff) > _MAX_STAFF:
        raise Invalid("setting.too_many_notified", "routes", scope=declared.scope, most=_MAX_STAFF)
    tenant_name = tenant.name or str(tenant.scope)
    return ScopeConfig(declared, tenant_name, site.name or tenant_name, settings)


def _refuse_shared_domains(configs: list[ScopeConfig]) -> None:
    """Refuses a tenant that sends from another's `sender_domains`, as an API key may send as any address there."""
    claims = {domain: config.scope.tenant for config in configs for domain in config.settings.sender_domains}
    for config in configs:
        sender = config.settings.sender
        for domain in [*config.settings.sender_domains, *([sender.domain] if sender else [])]:
            if (owner := claims.get(domain, config.scope.tenant)) != config.scope.tenant:
                field = "sender_domains" if domain in config.settings.sender_domains else "sender"
                raise Invalid("setting.shared_domain", field, owner=owner, domain=domain, tenant=config.scope.tenant)


# The system has no settings of its own.
SYSTEM_CONFIG = ScopeConfig(Declaration(SYSTEM), "Postfach", "Postfach", Settings())
