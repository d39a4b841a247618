"""Stores a checked post, once. A plain post takes two round trips: the visitor's counter, and one transaction."""

import hashlib
import ipaddress
import math
from datetime import datetime, timedelta

import msgspec
from msgspec.structs import replace

from functions.contact_api import captcha
from functions.contact_api.post import Post
from postfach import wiring
from postfach.domain import mail_types, statistics
from postfach.domain.address import Address
from postfach.domain.errors import Conflict
from postfach.domain.event import Event, Receipt
from postfach.domain.settings import Profile
from postfach.domain.submission import File, SpamReason, Submission
from postfach.pipeline import intake
from postfach.runtime.web import Problem, Refusal, Request
from postfach.store import counters, events, receipts
from postfach.store.table import Write

_WINDOW = timedelta(minutes=10)
_TRIES = 4


def admit(profile: Profile, posted: Post, email: Address | None, languages: tuple[str, ...], request: Request) -> str:
    """Gives the id under which the post is stored."""
    now, settings = wiring.now(), profile.settings
    proof = captcha.check(profile.scope, posted.value("altcha")) if settings.captcha else None
    doubt = proof if isinstance(proof, SpamReason) else None
    submission = Submission(
        posted.kept,
        ip_hash=_ip_hash(request.request_context.http.source_ip),
        user_agent=request.headers.get("user-agent", "")[:300],
        files=tuple(
            File(n, upload.field[:200], upload.name, len(upload.content)) for n, upload in enumerate(posted.uploads)
        ),
        spam_reason=SpamReason.HONEYPOT if posted.trapped else doubt,
        category=statistics.category(posted.value(settings.category_field)) if settings.category_field else "",
        name_field=settings.name_field or "",
    )
    receipt = _fingerprint(profile, submission, posted)
    event = intake.new_event(
        profile, mail_types.SUBMISSION, now, email=email, languages=languages, submission=submission, receipt=receipt
    )
    visitor = f"posts#{profile.scope.form}#{submission.ip_hash}"
    count = counters.bump(visitor, _WINDOW, now)
    over = count.value > settings.posts_per_10_minutes
    # Looking first costs a round trip, so it is done only where a repetition would be refused or be costly.
    stored = _first_of(receipts.get(receipt), now) if over or posted.uploads else None
    if over and not stored:
        problem = Problem("RATE_LIMITED", "There were too many posts from your network. Try again in a few minutes.")
        raise Refusal(429, problem, headers={"Retry-After": str(math.ceil((count.until - now).total_seconds()))})
    stored = stored or _store(event, submission, receipt, None if doubt else proof, _upload(event, posted))
    if stored != event.id:
        counters.bump(visitor, _WINDOW, now, -1)
    return stored


def _store(event: Event, submission: Submission, fingerprint: str, nonce: str | None, writes: list[Write]) -> str:
    now = event.created_at
    receipt = Receipt(fingerprint, event.id, now + _WINDOW)
    claim = Receipt(f"captcha#{nonce}", event.id, now + captcha.LIFETIME) if nonce else None
    for _ in range(_TRIES):
        try:
            return intake.store(event, *writes, *map(receipts.put, filter(None, [receipt, claim]))).id
        except Conflict:
            earlier = receipts.get(fingerprint)
            if first := _first_of(earlier, now):
                return first
            receipt = replace(receipt, revision=earlier.revision if earlier else "")
            if claim and receipts.get(claim.id):
                reused = replace(submission, spam_reason=submission.spam_reason or SpamReason.CAPTCHA_REUSED)
                event, claim = replace(event, submission=reused), None
    raise Conflict


def _first_of(receipt: Receipt | None, now: datetime) -> str | None:
    return receipt.event if receipt and now < receipt.expires_at else None


def _upload(event: Event, posted: Post) -> list[Write]:
    if not posted.uploads:
        return []
    events.expect_uploads(event.id, event.created_at + _WINDOW)
    for number, upload in enumerate(posted.uploads):
        wiring.current().bucket.put(event.id, number, upload.content)
    return [events.uploads_arrived(event.id)]


def _fingerprint(profile: Profile, submission: Submission, posted: Post) -> str:
    contents = [hashlib.sha256(upload.content).hexdigest() for upload in posted.uploads]
    return wiring.current().sign("post", msgspec.json.encode([profile.scope, submission, contents], enc_hook=str))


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
