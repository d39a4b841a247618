"""Access and erasure requests."""

import base64
import json
from collections.abc import Callable

from postfach import wiring
from postfach.domain.actor import Actor, Role
from postfach.domain.address import Address
from postfach.domain.event import Event
from postfach.domain.mail import Mail
from postfach.domain.people import Account, Suppression
from postfach.domain.scope import Scope
from postfach.domain.values import Value, plain
from postfach.operations import scopes, submissions, views
from postfach.operations.views import View
from postfach.pipeline import erasure
from postfach.store import accounts, addresses, mails, sending
from postfach.store.listing import Window


class Held(Value):
    submissions: int
    events: int
    # Those of other people's events that were sent on to this address.
    mails: int
    accounts: int
    suppressions: int


def held(actor: Actor, scope: Scope, address: Address) -> Held:
    scopes.enter(actor, Role.ADMIN, scope)
    related = list(submissions.related(scope, address, Window()))
    own = [event for event in related if event.is_about(address)]
    posts = sum(event.submission is not None for event in own)
    others = len(_sent_on(related, address)), len(_accounts(scope, address)), len(_suppressions(scope, address))
    return Held(posts, len(own) - posts, *others)


def export(actor: Actor, scope: Scope, address: Address, with_files: bool = True) -> View:
    scopes.enter(actor, Role.ADMIN, scope)
    now = wiring.now()
    related = [event for event in submissions.related(scope, address, Window()) if event.is_readable(now)]
    own = [event for event in related if event.is_about(address)]
    return {
        "address": address,
        "scope": scope,
        "exported_at": now,
        "submissions": [_told(event, address, with_files) for event in own if event.submission],
        "events": [_told(event, address, with_files) for event in own if not event.submission],
        # Without their text, which was written for someone else.
        "mails": [views.mail_for(address, mail) for mail in _sent_on(related, address)],
        "accounts": [{"site": one.site, "id": one.id, "locale": one.locale} for one in _accounts(scope, address)],
        "suppressions": [
            {"tenant": entry.tenant, "cause": entry.cause, "since": entry.since}
            for entry in _suppressions(scope, address)
        ],
    }


def as_file(told: View) -> bytes:
    """Readable for the person who asked."""
    return json.dumps(plain(told), indent=2, ensure_ascii=False).encode() + b"\n"


def erase(actor: Actor, scope: Scope, address: Address, advance: Callable[[], None] = lambda: None) -> Held:
    """Takes the events about that person, not those that they were only notified of."""
    before = held(actor, scope, address)
    for account in _accounts(scope, address):
        erasure.erase_account(account)
    while found := list(submissions.related(scope, address, Window())):
        for event in found:
            if event.is_about(address):
                erasure.erase(event.id)
            else:
                erasure.erase_recipient(event.id, address)
            advance()
    for entry in _suppressions(scope, address):
        sending.lift(entry)
    for tenant in scopes.tenants(scope):
        addresses.release(tenant, address.digest)
    addresses.forget_confirmations(address)
    return before


def _sent_on(related: list[Event], address: Address) -> list[Mail]:
    return [mail for event in related if not event.is_about(address) for mail in _mails(event, address)]


def _mails(event: Event, address: Address) -> list[Mail]:
    return [mail for mail in mails.of_event(event.id) if mail.is_personal_to(address)]


def _told(event: Event, address: Address, with_files: bool) -> View:
    told = views.submission(event, event.submission) if event.submission else views.event(event)
    if event.submission and with_files:
        contents = [(file, wiring.current().bucket.get(event.id, file.number)) for file in event.submission.files]
        told["files"] = [{"name": file.name, "base64": base64.b64encode(raw or b"").decode()} for file, raw in contents]
    return told | {"mails": [views.mail_for(address, mail) | _content(mail) for mail in _mails(event, address)]}


def _content(mail: Mail) -> View:
    body = None if mail.sensitive else mails.body(mail.id)
    return {"subject": body.subject, "text": body.text} if body else {}


def _accounts(scope: Scope, address: Address) -> list[Account]:
    relations = [one for tenant in scopes.tenants(scope) for one in addresses.accounts(tenant, address.digest)]
    return list(filter(None, (accounts.get(one.site, one.account) for one in relations if scope.covers(one.site))))


def _suppressions(scope: Scope, address: Address) -> list[Suppression]:
    tenants = [tenant for tenant in scopes.tenants(scope) if scope.covers(tenant)]
    return list(filter(None, (sending.suppression(tenant, address.digest) for tenant in tenants)))
