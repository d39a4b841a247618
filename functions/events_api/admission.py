"""Stores an event in one transaction with its idempotency record and the change to its account."""

import contextlib
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from functions.events_api import custom_mail, idempotency_key
from functions.events_api.allowance import Allowance
from functions.events_api.event_request import EventRequest
from postfach.domain import event_lifecycle, ids
from postfach.domain.address import Address
from postfach.domain.event import AccountEvent, AccountState, Event, IdempotencyRecord
from postfach.domain.jobs.job import Priority
from postfach.domain.mail import mail_types
from postfach.domain.people import Account
from postfach.domain.tenancy.scope import Scope
from postfach.runtime import web
from postfach.services import intake
from postfach.services.credentials import Caller
from postfach.services.idempotency import once
from postfach.store import Write, accounts, addresses, idempotency
from postfach.store.mail.allowances import Kind
from postfach.store.tenancy import render_contexts
from postfach.transport.secrets import Secrets


class _Recipient(NamedTuple):
    email: Address | None
    locale: str | None
    writes: list[Write]
    former_address: str | None = None
    account: AccountState | None = None


def admit(caller: Caller, request: EventRequest, key: str | None, secrets: Secrets, allowance: Allowance) -> str:
    """Stores the event, once for each idempotency key, and returns its id."""
    new = idempotency_key.record(secrets, caller.config.identity, key, "event", lambda: request.canonical)
    return once(new, partial(_store, caller, request, allowance), lambda first: first.event)


def _store(caller: Caller, request: EventRequest, allowance: Allowance, record: IdempotencyRecord) -> str:
    config, now = caller.config, ids.time_of(record.event)
    recipient = _recipient(config.scope, request)
    languages = (recipient.locale,) if recipient.locale else ()
    if request.type == mail_types.CUSTOM_MAIL:
        template = str(request.template)
        custom_mail.render(render_contexts.load(config.scope, template), template, request.data, languages, now)
    secrets = {key: value for key, value in request.data.items() if mail_types.is_secret(key, value)}
    sent = AccountEvent(request.type, former_address=recipient.former_address)
    if request.template:
        data = {key: value for key, value in request.data.items() if key not in secrets}
        sent = replace(sent, template=request.template, data=data, secrets=secrets, deadline=request.deadline)
        sent = replace(sent, email=recipient.email, languages=languages, account=recipient.account)
    event = event_lifecycle.receive(config, sent, now)
    event = replace(event, id=record.event, key=caller.key, bulk=allowance.burst.add(1, now))
    writes = recipient.writes
    if recipient.email and not event.email:
        writes.append(addresses.put(config.scope, recipient.email))
    if record.id:
        writes.append(idempotency.put(record))
    # Deleting a known account costs no allowance, so it is never refused. It happens only as often as one was created.
    is_free = request.type == mail_types.ACCOUNT_DELETED and recipient.former_address
    with contextlib.nullcontext() if is_free else allowance.spending(config, _allowance_for(event), 1, now):
        return intake.store(event, *writes).id


def _allowance_for(event: Event) -> Kind:
    if not event.is_application_mail:
        return Kind.ACCOUNT_CHANGES
    return Kind.CODES if event.priority is Priority.EXPRESS else Kind.MAILS


def _recipient(site: Scope, request: EventRequest) -> _Recipient:
    if not request.account:
        return _Recipient(request.email, request.locale, [])
    known = accounts.get(site, request.account)
    email = request.email
    if known and not email and (primary := addresses.get(site, known.primary)):
        email = known.spelling(primary)
    if not email:
        message = f"The account {request.account!r} is not known. Send its email too."
        raise web.http_error(422, "UNKNOWN_ACCOUNT", message, "account")
    if request.type == mail_types.ACCOUNT_DELETED:
        return _Recipient(None, None, accounts.delete(known), known.primary) if known else _Recipient(None, None, [])
    locale = request.locale or (known.locale if known else None)
    if known and request.type != mail_types.ACCOUNT_UPDATED:
        return _Recipient(email, locale, [], account=AccountState(known.id, known.primary))
    capitals = tuple(at for at, letter in enumerate(email) if letter.isupper())
    account = Account(site, request.account, email.hash, locale, capitals).replacing(known)
    left = known.primary if known and known.primary != email.hash else None
    return _Recipient(email, locale, accounts.put(account, known), left, AccountState(account.id, account.primary))
