"""Adding, testing and removing webhooks, and looking into their calls."""

import base64
import ipaddress
import secrets
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from msgspec.structs import replace

from postfach.domain import event_lifecycle, ids
from postfach.domain.errors import Invalid, NotFound
from postfach.domain.event import TrialCall
from postfach.domain.jobs import lifecycle
from postfach.domain.mail.mail import MailJob
from postfach.domain.rules import Rules
from postfach.domain.tenancy.actor import Actor, Role
from postfach.domain.tenancy.audit import Action
from postfach.domain.tenancy.scope import SYSTEM, Scope
from postfach.domain.tenancy.settings import SYSTEM_CONFIG
from postfach.domain.webhooks import call
from postfach.domain.webhooks.call import CallJob
from postfach.domain.webhooks.webhook import MAX_PER_TENANT, Format, Topic, Webhook
from postfach.foundation import clock
from postfach.operations.guards import audit, scopes
from postfach.store import Write, events
from postfach.store.tenancy import rules, scope_configs
from postfach.store.webhooks import calls, webhooks

_MAX_URL_LENGTH = 2000
_TEST_SECONDS = 25


def add(
    actor: Actor, scope: Scope, url: str, topics: Sequence[Topic], format_: Format, allow_loopback: bool
) -> Webhook:
    scopes.enter(actor, Role.ADMIN, scope)
    _check(url, allow_loopback)
    possible = list(Topic) if format_ is Format.JSON and not scope.form else [Topic.SUBMISSION]
    if not set(topics) <= set(possible):
        raise Invalid("webhook.topics", "topic")
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    new = Webhook(ids.new(clock.now()), scope, url, secret, tuple(dict.fromkeys(topics or possible)), format_)

    def adding(known: Rules) -> Rules:
        for one in known.webhooks:
            if (one.scope, one.url) == (scope, url) and set(one.topics) & set(new.topics):
                raise Invalid("webhook.twice", "url", id=one.id)
        if len(known.webhooks) >= MAX_PER_TENANT:
            raise Invalid("webhook.too_many", tenant=scope.tenant, most=MAX_PER_TENANT)
        return replace(known, webhooks=(*known.webhooks, new))

    rules.change(scope, adding, _log_entry(actor, Action.WEBHOOK_ADD, new))
    return new


def within(actor: Actor, scope: Scope) -> list[Webhook]:
    scopes.enter(actor, Role.ADMIN, scope)
    return webhooks.within(scope)


def touching(actor: Actor, scope: Scope) -> list[Webhook]:
    """The webhooks within a scope, and those of its site and tenant, which are called for its events too."""
    scopes.enter(actor, Role.INBOX, scope)
    return [one for one in webhooks.within(scope.tenant) if scope.overlaps(one.scope)]


def remove(actor: Actor, identifier: str) -> None:
    webhook = get(actor, identifier)
    webhooks.change(webhook, lambda _: None, _log_entry(actor, Action.WEBHOOK_REMOVE, webhook))


def test(actor: Actor, identifier: str) -> CallJob:
    """Starts a test call, which goes through the same pipeline as any other."""
    webhook, now = get(actor, identifier), clock.now()
    received = event_lifecycle.receive(scope_configs.get(webhook.scope) or SYSTEM_CONFIG, TrialCall(), now)
    job = call.about_event(received, webhook, None, now)
    events.save(event_lifecycle.handle(received, TrialCall()), calls.put(job))
    return job


def wait_for(job: CallJob) -> CallJob:
    """The call once it has finished, or as it is after a short while."""
    for _ in range(2 * _TEST_SECONDS):
        clock.sleep(0.5)
        if (job := calls.get(job.id) or job).finished:
            break
    return job


def log(actor: Actor, identifier: str) -> Iterator[CallJob]:
    return (job for job in calls.of_webhook(get(actor, identifier).id) if clock.now() < job.expires_at)


def calls_of(actor: Actor, event_id: str) -> list[CallJob]:
    """An event's calls, for an actor who may see the event. A tenant does not see calls to the system's webhooks."""
    return [job for job in calls.of_event(event_id) if job.payload.tenant != SYSTEM or actor.may(Role.INBOX, SYSTEM)]


def calls_about(actor: Actor, mail: MailJob) -> list[CallJob]:
    """The webhook calls that reported the outcomes of this recipient's mail, oldest first."""
    own = (job for job in calls_of(actor, mail.event) if job.payload.to == mail.payload.to)
    return sorted(own, key=lambda job: job.payload.at)


def retry(actor: Actor, call_id: str, seen_round: int | None = None) -> CallJob:
    """Makes a call again, unless that has been asked for since the person saw it in `seen_round`."""
    job, now = calls.get(call_id), clock.now()
    if not job or now >= job.expires_at:
        raise NotFound("missing.call", id=call_id[:50])
    get(actor, job.payload.webhook)
    if seen_round not in (None, job.round):
        return job
    if job.claim:
        raise Invalid("webhook.calling")
    return calls.save(lifecycle.start_anew(job, now))


def get(actor: Actor, identifier: str) -> Webhook:
    for webhook in (one for scope in actor.scopes_with(Role.ADMIN) for one in webhooks.within(scope)):
        if webhook.id == identifier:
            return webhook
    # The error does not quote the id, as it may be a secret URL that was given by mistake.
    raise NotFound("missing.webhook")


def _log_entry(actor: Actor, action: Action, webhook: Webhook) -> Write:
    """The entry names the host and not the URL, which may be a secret."""
    return audit.entry(actor, action, webhook.scope, f"{webhook.id} {webhook.format} {webhook.host}")


def _check(url: str, allow_loopback: bool) -> None:
    """Refuses a URL that is malformed, not HTTPS or not public. What a name resolves to is checked at each attempt."""
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname or "", parts.port
        address = ipaddress.ip_address(host) if ":" in host or host.replace(".", "").isdigit() else None
    except ValueError:
        raise Invalid("webhook.malformed", "url", most=_MAX_URL_LENGTH) from None
    is_loopback = address.is_loopback if address else host.rstrip(".").rpartition(".")[2] == "localhost"
    if not (url.isprintable() and " " not in url and len(url) <= _MAX_URL_LENGTH):
        raise Invalid("webhook.malformed", "url", most=_MAX_URL_LENGTH)
    if is_loopback and allow_loopback and parts.scheme in ("http", "https"):
        return
    if parts.scheme != "https" or not host or is_loopback or (address and not address.is_global):
        raise Invalid("webhook.not_public", "url")
