"""Stores a checked post, once. A plain post takes two round trips: the visitor's counter, and one transaction."""

import contextlib
import hashlib
import ipaddress
from datetime import datetime

import msgspec
from msgspec.structs import replace

from functions.contact_api import captcha
from functions.contact_api.allowance import WINDOW, Charge, OverLimit
from functions.contact_api.forms import Form
from functions.contact_api.post import Post
from postfach import clock, intake, wiring
from postfach.domain import mail_types, statistics
from postfach.domain.address import Address
from postfach.domain.errors import Conflict
from postfach.domain.event import Event, IdempotencyRecord
from postfach.domain.settings import ScopeConfig, Settings
from postfach.domain.submission import File, SpamReason, Submission
from postfach.runtime.web import Request
from postfach.store import events, idempotency
from postfach.store.table import Write

_TRIES = 4


class _CaptchaReused(Exception):
    pass


def admit(form: Form, posted: Post, email: Address | None, languages: tuple[str, ...], request: Request) -> str:
    """Gives the id under which the post is stored."""
    config, now, solved = form.config, clock.now(), posted.value("altcha")
    proof = captcha.check(config.scope, solved) if solved else SpamReason.CAPTCHA_MISSING
    submission = _submission(config.settings, posted, request, proof if isinstance(proof, SpamReason) else None)
    receipt = _fingerprint(config, submission, posted)
    event = intake.new_event(
        config, mail_types.SUBMISSION, now, email=email, languages=languages, submission=submission, receipt=receipt
    )
    # Looking first costs a round trip, so it is done only where a repetition is likely or would be costly.
    if (posted.uploads or receipt in form.today.fingerprints) and (first := _first_of(idempotency.get(receipt), now)):
        return first
    if not isinstance(proof, SpamReason):
        if proof not in form.today.used_captchas:
            with contextlib.suppress(_CaptchaReused):
                return _store_within_limits(form, event, posted, proof)
        form.today.used_captchas.add(proof)
        event = replace(event, submission=_submission(config.settings, posted, request, SpamReason.CAPTCHA_REUSED))
    return _store_within_limits(form, event, posted, None)


def _submission(settings: Settings, posted: Post, request: Request, doubt: SpamReason | None) -> Submission:
    return Submission(
        posted.kept,
        ip_hash=_ip_hash(request.request_context.http.source_ip),
        user_agent=request.headers.get("user-agent", "")[:300],
        files=tuple(
            File(n, upload.field[:200], upload.name, len(upload.content)) for n, upload in enumerate(posted.uploads)
        ),
        spam_reason=SpamReason.HONEYPOT if posted.trapped else doubt if settings.captcha else None,
        category=statistics.category(posted.value(settings.category_field)) if settings.category_field else "",
        name_field=settings.name_field or "",
    )


def _store_within_limits(form: Form, event: Event, posted: Post, nonce: str | None) -> str:
    assert event.submission
    assert event.receipt
    charge = Charge(event.submission.ip_hash, posted.units, bool(nonce), event.created_at)
    try:
        form.today.allowance.take(charge, form.config.settings)
    except OverLimit:
        # A second click on the last post that fitted is no further post.
        if first := _first_of(idempotency.get(event.receipt), event.created_at):
            return first
        raise
    stored = None
    try:
        stored = _store(event, event.receipt, nonce, _upload(event, posted))
    finally:
        if stored != event.id:
            form.today.allowance.give_back(charge)
    form.today.fingerprints.add(event.receipt)
    return stored


def _store(event: Event, fingerprint: str, nonce: str | None, writes: list[Write]) -> str:
    now = event.created_at
    receipt = IdempotencyRecord(fingerprint, event.id, now + WINDOW)
    claim = IdempotencyRecord(f"captcha#{nonce}", event.id, now + captcha.LIFETIME) if nonce else None
    for _ in range(_TRIES):
        try:
            return intake.store(event, *writes, *map(idempotency.put, filter(None, [receipt, claim]))).id
        except Conflict:
            earlier = idempotency.get(fingerprint)
            if first := _first_of(earlier, now):
                return first
            if claim and idempotency.get(claim.id):
                raise _CaptchaReused from None
            receipt = replace(receipt, revision=earlier.revision if earlier else "")
    raise Conflict


def _first_of(receipt: IdempotencyRecord | None, now: datetime) -> str | None:
    return receipt.event if receipt and now < receipt.expires_at else None


def _upload(event: Event, posted: Post) -> list[Write]:
    if not posted.uploads:
        return []
    events.expect_uploads(event.id, event.created_at + WINDOW)
    for number, upload in enumerate(posted.uploads):
        wiring.current().bucket.put(event.id, number, upload.content)
    return [events.uploads_arrived(event.id)]


def _fingerprint(config: ScopeConfig, submission: Submission, posted: Post) -> str:
    contents = [hashlib.sha256(upload.content).hexdigest() for upload in posted.uploads]
    return wiring.current().sign("post", msgspec.json.encode([config.scope, submission, contents], enc_hook=str))


def _ip_hash(source: str) -> str:
    # The gateway has been seen to add a port.
    host = source.rpartition(":")[0].strip("[]") if source.count(":") == 1 or "]:" in source else source
    address = ipaddress.ip_address(host)
    if isinstance(address, ipaddress.IPv6Address):
        # One household has a whole /64.
        visitor = address.ipv4_mapped.packed if address.ipv4_mapped else address.packed[:8]
    else:
        visitor = address.packed
    return wiring.current().sign("ip", visitor)[:32]
