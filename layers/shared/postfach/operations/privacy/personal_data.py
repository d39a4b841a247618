"""What is stored about an address: what an access or erasure request covers, and what it leaves."""

import unicodedata
from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec.structs import asdict

from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.domain.event import Event, EventState
from postfach.domain.forms.blocks import Block
from postfach.domain.forms.known_spam import KnownSpam
from postfach.domain.mail import mail_jobs, recipients
from postfach.domain.mail.mail import MailJob
from postfach.domain.mail.received import ReceivedMail
from postfach.domain.people import Account, Suppression
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.scope import Scope
from postfach.domain.values import Value
from postfach.foundation import clock
from postfach.operations.guards import scopes
from postfach.operations.inbox import spam_memory, submissions
from postfach.operations.inbox.submissions import Entry
from postfach.services.jobs import application_jobs
from postfach.store import accounts, addresses
from postfach.store.dynamo.listing import PAGE, Window
from postfach.store.forms import blocks
from postfach.store.mail import mails, messages, received, suppressions
from postfach.store.tenancy import access, rules, scope_configs


class PersonalData(Value):
    submissions: list[Entry]
    events: list[Event]
    # The mails of other people's events that went to this address: sent on, or as a reply.
    mails: list[MailJob]
    accounts: list[Account]
    suppressions: list[Suppression]
    blocks: list[Block]
    known_spam: list[KnownSpam]
    # The mails that this person wrote to other people's enquiries, or was sent there.
    received: list[ReceivedMail]
    # What others wrote among themselves about this person's enquiries. A person must judge whether it is disclosed.
    notes: list[ReceivedMail]

    @property
    def listed(self) -> list[tuple[Scope, str]]:
        """The scope and id of each record that is stored about the person."""
        events = [*(entry.event for entry in self.submissions), *self.events]
        return [
            *((one.scope, one.id) for group in (events, self.mails, self.blocks) for one in group),
            *((one.site, one.id) for one in self.accounts),
            *((one.tenant, one.mail) for one in self.suppressions),
            *((one.form, one.hash) for one in self.known_spam),
            *((one.scope, one.head.id) for one in (*self.received, *self.notes)),
        ]

    @property
    def tenants(self) -> list[Scope]:
        """The tenants that hold the person's data, each a separate controller. The system stands for the agency."""
        return sorted({scope.tenant for scope, _ in self.listed})

    def of(self, tenant: Scope) -> "PersonalData":
        return PersonalData(
            [one for one in self.submissions if one.event.scope.tenant == tenant],
            [one for one in self.events if one.scope.tenant == tenant],
            [one for one in self.mails if one.scope.tenant == tenant],
            [one for one in self.accounts if one.site.tenant == tenant],
            [one for one in self.suppressions if one.tenant == tenant],
            [one for one in self.blocks if one.scope.tenant == tenant],
            [one for one in self.known_spam if one.form.tenant == tenant],
            [one for one in self.received if one.scope.tenant == tenant],
            [one for one in self.notes if one.scope.tenant == tenant],
        )

    def require_one_tenant(self) -> None:
        if len(self.tenants) > 1:
            raise Invalid("privacy.several_clients", tenants=", ".join(self.tenants))


class Left(Value):
    # Other submissions that hold the address, or were answered to it. A person must judge whose each is.
    mentions: list[Entry]
    # How far back the search for mentions reached. It is set only if that was short of the oldest submission.
    searched_since: datetime | None
    # The forms that notify this address. It stays in their settings and in their notifications.
    notified_by: list[Scope]
    # The tenants where the address stays suppressed.
    suppressed_in: list[Scope]
    # The wider scopes whose blocks name the address, which this request does not cover either.
    blocked_in: list[Scope]
    is_user: bool
    # The ids of the composed mails whose message, tags or headers stay stored, as they are addressed to others too.
    shared_mails: list[str]

    @property
    def view(self) -> dict[str, object]:
        return asdict(self) | {"mentions": [entry.event.id for entry in self.mentions]}


def find(actor: Actor, scope: Scope, address: Address) -> PersonalData:
    scopes.enter(actor, Role.ADMIN, scope)
    related = list(submissions.related(scope, address, Window()))
    own = [event for event in related if event.is_about(address)]
    others = [event for event in related if not event.is_about(address)]
    return PersonalData(
        submissions=[Entry(event, event.submission) for event in own if event.submission],
        events=[event for event in own if not event.submission],
        mails=[job for job in mails.of_events([one.id for one in others]) if recipients.is_personal_to(job, address)],
        accounts=_accounts(scope, address),
        suppressions=suppressions_within(scope, address),
        blocks=_naming(address, blocks.within(scope)),
        known_spam=spam_memory.of_address(scope, address),
        received=[mail for mail in _received_by(others) if mail.head.names(address)],
        notes=[mail for mail in _received_by(own) if not mail.head.names(address)],
    )


def left(actor: Actor, scope: Scope, address: Address, max_searched: int | None = None) -> Left:
    scopes.enter(actor, Role.ADMIN, scope)
    forms = [config for config in scope_configs.within(scope) if config.scope.form]
    user = access.user(address.hash)
    mentions, searched_since = _mentions(actor, scope, address, max_searched)
    suppressed = (entry for entry in _suppressions(scope, address) if entry.is_shown_to(actor))
    related = list(submissions.related(scope, address, Window()))
    return Left(
        list({entry.event.id: entry for entry in [*mentions, *_answered_to(address, related)]}.values()),
        searched_since,
        notified_by=[form.scope for form in forms if address.hash in {to.hash for to in form.settings.staff}],
        suppressed_in=[entry.tenant for entry in suppressed if not may_lift(actor, scope, entry)],
        blocked_in=[
            one.scope
            for one in _naming(address, rules.get(scope).blocks)
            if one.scope != scope and one.scope.covers(scope)
        ],
        is_user=bool(user and user.grants_within(scope)),
        shared_mails=_shared_mails(address, related),
    )


def suppressions_within(scope: Scope, address: Address) -> list[Suppression]:
    return [entry for entry in _suppressions(scope, address) if scope.covers(entry.tenant)]


def may_lift(actor: Actor, scope: Scope, entry: Suppression) -> bool:
    """Whether an erasure may lift a suppression. It must cover the whole tenant; a complaint needs a system admin."""
    return scope.covers(entry.tenant) and (actor.is_system_admin or not entry.is_complaint)


def _received_by(found: list[Event]) -> Iterator[ReceivedMail]:
    return (mail for event in found if event.is_readable(clock.now()) for mail in received.of_event(event))


def _mentions(
    actor: Actor, scope: Scope, address: Address, max_searched: int | None
) -> tuple[list[Entry], datetime | None]:
    found: list[Entry] = []
    mention = address.mention
    for number, entry in enumerate(submissions.newest(actor, scope, Window(expected=max_searched or PAGE))):
        if number == max_searched:
            return found, entry.event.created_at
        if not entry.event.is_about(address) and mention.search(unicodedata.normalize("NFC", entry.submission.text)):
            found.append(entry)
    return found, None


def _answered_to(address: Address, related: list[Event]) -> list[Entry]:
    """The submissions that were posted with another address, but whose reply was sent to this one.

    Whoever mistyped their address in a form makes their request with the right one.
    """
    others = [Entry(event, event.submission) for event in related if event.submission and not event.is_about(address)]
    jobs = mails.of_events([entry.event.id for entry in others])
    answered = {job.event for job in jobs if recipients.is_written_for(job, address)}
    return [entry for entry in others if entry.event.id in answered]


def _shared_mails(address: Address, related: list[Event]) -> list[str]:
    composed = (one for one in related if one.state is not EventState.ERASING)
    shared = [(one, rest) for one in composed if one.composition and (rest := one.composition.without(address)).to]
    stored, with_metadata, with_content = mails.by_event([event.id for event, _ in shared]), [], []
    for event, rest in shared:
        jobs = application_jobs.load(event, stored.__getitem__)[1]
        others = [job for job in jobs if job.payload.to.hash != address.hash]
        if rest.tags or rest.own_headers or any(job.payload.subject for job in others):
            with_metadata.append(event.id)
        elif not all(mail_jobs.is_content_gone(job, clock.now()) for job in others):
            with_content.append(event.id)
    return sorted([*with_metadata, *messages.having_shared(with_content)], reverse=True)


def _naming(address: Address, found: Iterable[Block]) -> list[Block]:
    """The blocks whose value mentions the address. All kinds are searched, as a blocked word may be an address too."""
    return [block for block in found if address.mention.search(block.value)]


def _accounts(scope: Scope, address: Address) -> list[Account]:
    tenants = addresses.known_to(scopes.tenants(scope), address.hash)
    relations = [one for tenant in tenants for one in addresses.accounts(tenant, address.hash)]
    return list(filter(None, (accounts.get(one.site, one.account) for one in relations if scope.covers(one.site))))


def _suppressions(scope: Scope, address: Address) -> list[Suppression]:
    return list(filter(None, suppressions.get_many([(tenant, address) for tenant in scopes.tenants(scope)])))
