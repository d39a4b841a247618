"""Stores a checked post, once. A plain post takes two round trips: its network's counter, and one transaction."""

import hashlib
import ipaddress
from functools import partial
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from functions.contact_api import captcha
from functions.contact_api.allowance import WINDOW, Charge, OverLimit
from functions.contact_api.forms import Form
from functions.contact_api.post import Post
from postfach import clock, intake
from postfach.domain import event_lifecycle, statistics
from postfach.domain.address import Address
from postfach.domain.errors import Conflict
from postfach.domain.event import Event, IdempotencyRecord
from postfach.domain.submission import File, SpamReason, Submission
from postfach.runtime.web import Request
from postfach.store import Write, events, idempotency
from postfach.transport.bucket import Bucket
from postfach.transport.secrets import Secrets

_TRIES = 4


class _CaptchaReused(Exception):
    pass


class Admitted(NamedTuple):
    id: str
    spam_reason: SpamReason | None


class Admission:
    def __init__(self, form: Form, posted: Post, secrets: Secrets, bucket: Bucket) -> None:
        self._form, self._posted, self._secrets, self._bucket = form, posted, secrets, bucket
        self._now = clock.now()

    def admit(self, request: Request, email: Address | None, languages: tuple[str, ...]) -> Admitted:
        today, solved = self._form.today, self._posted.value("altcha")
        proof = captcha.check(self._secrets, self._form.config.scope, solved) if solved else SpamReason.CAPTCHA_MISSING
        submission = partial(self._submission, request, email, languages)
        if isinstance(proof, SpamReason):
            return self._admit(submission(proof), None)
        try:
            return self._admit(submission(None), proof)
        except _CaptchaReused:
            today.used_captchas.add(proof)
            return self._admit(submission(SpamReason.CAPTCHA_REUSED), None)

    def _admit(self, submission: Submission, nonce: str | None) -> Admitted:
        """The fingerprint covers the spam reason, so a good try is no repetition of a failed one."""
        today, fingerprint = self._form.today, self._fingerprint(submission)
        # Looking first costs a round trip, so it is done only where a repetition is likely or would be costly.
        if (self._posted.uploads or fingerprint in today.fingerprints) and (first := self._first_with(fingerprint)):
            return Admitted(first, submission.spam_reason)
        if nonce in today.used_captchas:
            raise _CaptchaReused
        event = event_lifecycle.receive(self._form.config, submission, self._now, fingerprint)
        return Admitted(self._store_within_limits(event, submission, fingerprint, nonce), submission.spam_reason)

    def _submission(
        self, request: Request, email: Address | None, languages: tuple[str, ...], doubt: SpamReason | None
    ) -> Submission:
        settings, posted = self._form.config.settings, self._posted
        return Submission(
            posted.kept,
            ip_hash=self._secrets.sign("ip", _network(request.source_ip))[:32],
            email=email,
            languages=languages,
            user_agent=request.headers.get("user-agent", "")[:300],
            files=tuple(File(n, one.field[:200], one.name, len(one.content)) for n, one in enumerate(posted.uploads)),
            spam_reason=SpamReason.HONEYPOT if posted.trapped else doubt if settings.captcha else None,
            category=statistics.category(posted.value(settings.category_field)) if settings.category_field else "",
            name_field=settings.name_field or "",
        )

    def _fingerprint(self, submission: Submission) -> str:
        contents = [hashlib.sha256(upload.content).hexdigest() for upload in self._posted.uploads]
        same = [self._form.config.scope, replace(submission, languages=()), contents]
        return self._secrets.sign("post", msgspec.json.encode(same, enc_hook=str))[:32]

    def _store_within_limits(self, event: Event, submission: Submission, fingerprint: str, nonce: str | None) -> str:
        today, charge = self._form.today, Charge(submission.ip_hash, self._posted.units, bool(nonce), self._now)
        settings = self._form.config.settings
        try:
            today.allowance.take(charge, settings)
        except OverLimit:
            # A second click on the last post that fitted is no further post.
            if first := self._first_with(fingerprint):
                return first
            raise
        stored = None
        try:
            bulk = today.burst.add(len(settings.notify) + settings.send_confirmation, self._now)
            stored = self._store(replace(event, payload=submission, bulk=bulk), fingerprint, nonce)
        finally:
            if stored != event.id:
                today.allowance.give_back(charge)
        today.fingerprints.add(fingerprint)
        return stored

    def _store(self, event: Event, fingerprint: str, nonce: str | None) -> str:
        record = IdempotencyRecord(fingerprint, event.id, self._now + WINDOW)
        claim = IdempotencyRecord(f"captcha#{nonce}", event.id, self._now + captcha.LIFETIME) if nonce else None
        writes = self._upload(event) + ([idempotency.put(claim)] if claim else [])
        for _ in range(_TRIES):
            try:
                return intake.store(event, *writes, idempotency.put(record)).id
            except Conflict:
                earlier = idempotency.get(fingerprint)
                if earlier and self._now < earlier.expires_at:
                    return earlier.event
                if claim and idempotency.get(claim.id):
                    raise _CaptchaReused from None
                record = record.replacing(earlier)
        raise Conflict

    def _first_with(self, fingerprint: str) -> str | None:
        earlier = idempotency.get(fingerprint)
        return earlier.event if earlier and self._now < earlier.expires_at else None

    def _upload(self, event: Event) -> list[Write]:
        if not self._posted.uploads:
            return []
        events.expect_uploads(event.id, self._now + WINDOW)
        for number, upload in enumerate(self._posted.uploads):
            self._bucket.put(event.id, number, upload.content)
        return [events.uploads_arrived(event.id)]


def _network(source: str) -> bytes:
    # The gateway has been seen to add a port.
    host = source.rpartition(":")[0].strip("[]") if source.count(":") == 1 or "]:" in source else source
    address = ipaddress.ip_address(host)
    if isinstance(address, ipaddress.IPv6Address):
        # One household has a whole /64.
        return address.ipv4_mapped.packed if address.ipv4_mapped else address.packed[:8]
    return address.packed
