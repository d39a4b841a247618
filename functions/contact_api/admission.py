"""Stores a checked post, once. A plain post takes two round trips: its network's counter, and one transaction."""

from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from functions.contact_api import captcha, grants, network, spam_filter
from functions.contact_api.allowance import WINDOW
from functions.contact_api.forms import Form
from functions.contact_api.post import IDEMPOTENCY_KEY, Enclosed, Post
from postfach.domain import event_lifecycle, statistics
from postfach.domain.address import Address
from postfach.domain.errors import Conflict
from postfach.domain.event import Event, IdempotencyRecord
from postfach.domain.forms.submission import File, SpamReason, Submission
from postfach.foundation import clock
from postfach.runtime.web import Request
from postfach.services import intake
from postfach.services.allowance import DAY, OverLimit
from postfach.services.idempotency import once
from postfach.store import Write, events, idempotency
from postfach.transport.bucket import Bucket
from postfach.transport.secrets import Secrets


class _CaptchaReused(Exception):
    pass


class _Repeated(Exception):
    """Raised for a repeated post, so that what it was charged is given back to the allowance."""


class Admitted(NamedTuple):
    id: str
    spam_reason: SpamReason | None


class Admission:
    def __init__(self, form: Form, posted: Post, secrets: Secrets, bucket: Bucket, is_relayed: bool = False) -> None:
        """Sets up the admission of one post.

        A relayed post comes from the site's own server, which has checked it. It has no visitor's network and no
        captcha.
        """
        self._is_relayed = is_relayed
        self._form, self._posted, self._secrets, self._bucket = form, posted, secrets, bucket
        self._now, self._grant = clock.now(), grants.check(form, posted, secrets)
        self._key = posted.value(IDEMPOTENCY_KEY)

    def admit(self, request: Request, email: Address | None, languages: tuple[str, ...]) -> Admitted:
        proof = captcha.check(self._secrets, self._form.config.scope, self._posted.value("altcha"))

        def submission(doubt: SpamReason | None) -> Submission:
            suspicion = doubt if self._form.config.settings.captcha and not self._is_relayed else None
            return self._submission(
                request, email, languages, SpamReason.HONEYPOT if self._posted.trapped else suspicion
            )

        if isinstance(proof, SpamReason):
            return self._admit(submission(proof), None)
        try:
            return self._admit(submission(None), proof)
        except _CaptchaReused:
            self._form.today.used.add(proof)
            return self._admit(submission(SpamReason.CAPTCHA_REUSED), None)

    def keep_refused(self, request: Request, email: Address | None, languages: tuple[str, ...]) -> None:
        """Stores, as spam, a post whose only fault is its origin.

        No captcha is checked, as its page cannot fetch one.
        """
        refused = self._submission(request, email, languages, SpamReason.ORIGIN)
        self._admit(replace(refused, refused_origin=request.headers.get("origin", "")[:300]), None)

    def _admit(self, submission: Submission, nonce: str | None) -> Admitted:
        """Stores the submission, unless it repeats an earlier post.

        The fingerprint covers the spam reason, so a good try does not count as a repetition of a failed one.
        """
        today, fingerprint = self._form.today, self._fingerprint(submission)
        # Looking for a repetition costs a round trip, so it is done only where one is likely or would be costly.
        if (self._posted.uploads or fingerprint in today.fingerprints) and (first := self._first_with(fingerprint)):
            return Admitted(first, submission.spam_reason)
        if nonce in today.used:
            raise _CaptchaReused
        event = event_lifecycle.receive(self._form.config, submission, self._now, fingerprint)
        return Admitted(self._store_within_limits(event, submission, fingerprint, nonce), submission.spam_reason)

    def _submission(
        self, request: Request, email: Address | None, languages: tuple[str, ...], spam_reason: SpamReason | None
    ) -> Submission:
        settings, posted = self._form.config.settings, self._posted
        submission = Submission(
            posted.kept,
            ip_hash="" if self._is_relayed else network.hashed(self._secrets, request.source_ip),
            email=email,
            languages=languages,
            user_agent=request.headers.get("user-agent", "")[:300],
            files=tuple(File(n, one.field[:200], one.name, one.size) for n, one in enumerate(posted.uploads)),
            spam_reason=spam_reason,
            category=statistics.category(posted.value(settings.category_field)) if settings.category_field else "",
            name_field=settings.name_field or "",
            labels=posted.labels,
        )
        if spam_reason:
            return submission
        if settings.max_links is not None and submission.links > settings.max_links:
            return replace(submission, spam_reason=SpamReason.LINKS)
        is_filtered = settings.spam_filter and not self._is_relayed
        return spam_filter.judged(submission, request, posted) if is_filtered else submission

    def _fingerprint(self, submission: Submission) -> str:
        contents = [upload.sha256 for upload in self._posted.uploads]
        said = replace(submission, languages=(), labels=())
        # An idempotency key identifies the sender of a repeated post, even if their network has changed.
        said = replace(said, ip_hash="", user_agent="") if self._key else said
        same = [self._form.config.scope, said, contents, self._key]
        return self._secrets.sign("post", msgspec.json.encode(same, enc_hook=str))[:32]

    def _store_within_limits(self, event: Event, submission: Submission, fingerprint: str, nonce: str | None) -> str:
        units, is_granted = self._posted.units, bool(self._grant and self._posted.units <= self._grant.units)
        today, settings, stored = self._form.today, self._form.config.settings, event.id
        try:
            charge = today.allowance.spending(settings, submission.ip_hash, units, bool(nonce), is_granted)
            with suppress(_Repeated), charge:
                mails = len(settings.notify) + (1 if settings.send_confirmation else 0)
                bulk = today.burst.add(mails, self._now)
                if (stored := self._store(replace(event, bulk=bulk), fingerprint, nonce)) != event.id:
                    raise _Repeated
        except OverLimit:
            # A repetition of the last post within the limit, such as a double click, is not refused.
            if first := self._first_with(fingerprint):
                return first
            raise
        today.fingerprints.add(fingerprint)
        return stored

    def _store(self, event: Event, fingerprint: str, nonce: str | None) -> str:
        record = IdempotencyRecord(fingerprint, event.id, self._now + (DAY if self._key else WINDOW))
        claim = captcha.claim(nonce, event.id, self._now) if nonce else None
        writes = self._upload(event) + ([idempotency.put(claim)] if claim else [])

        def store(own: IdempotencyRecord) -> str:
            try:
                return intake.store(event, *writes, idempotency.put(own)).id
            except Conflict:
                if claim and idempotency.get(claim.id) and not self._first_with(fingerprint):
                    raise _CaptchaReused from None
                raise

        return once(record, store, lambda first: first.event, look_first=False)

    def _first_with(self, fingerprint: str) -> str | None:
        earlier = idempotency.get(fingerprint)
        return earlier.event if earlier and earlier.is_valid(self._now) else None

    def _upload(self, event: Event) -> list[Write]:
        if not self._posted.uploads:
            return []
        if self._grant:
            grants.spend(self._grant, self._form, event.id)
        events.expect_uploads(event.id, self._now + WINDOW)
        if self._grant:
            grants.claim_files(self._grant, self._posted, event.id, self._bucket)
        for number, upload in enumerate(self._posted.uploads):
            if isinstance(upload, Enclosed):
                self._bucket.put(event.id, number, upload.content)
        return [events.uploads_arrived(event.id)]
