"""Lets a browser upload a post's files to the bucket.

A grant covers the whole post, so that no limit refuses it once its files are uploaded. It is a signed token, and
nothing is stored until it is claimed.
"""

import hmac
from typing import Any, NamedTuple

import msgspec

from functions.contact_api import captcha, post
from functions.contact_api.forms import Form
from functions.contact_api.post import Post
from postfach.domain import ids
from postfach.domain.event import IdempotencyRecord
from postfach.domain.forms.submission import GRANT_LIFETIME, SpamReason
from postfach.foundation import clock
from postfach.runtime import web
from postfach.runtime.web import HttpError
from postfach.transport.bucket import Bucket
from postfach.transport.secrets import Secrets


class Grant(NamedTuple):
    id: str
    # The size of the post that it covers, as the allowance counts it.
    units: int


def issue(form: Form, posted: Post, network: str, secrets: Secrets, bucket: Bucket) -> dict[str, Any]:
    if not posted.uses_bucket:
        raise web.http_error(400, "UNREADABLE", f"Describe the files in the field {post.FILES}.")
    now, proof = clock.now(), captcha.check(secrets, form.config.scope, posted.value("altcha"))
    nonce = None if isinstance(proof, SpamReason) else proof
    grant = Grant(ids.new(now), posted.units)
    if nonce in form.today.used:
        raise captcha.failed()
    with form.today.allowance.granting(form.config.settings, network, posted.units, solved=bool(nonce)):
        if nonce and not form.today.use(nonce, captcha.claim(nonce, grant.id, now)):
            raise captcha.failed()
    return {
        "grant": _token(grant, form, posted, secrets),
        "uploads": [bucket.upload_form(grant.id, n, one.size, one.sha256) for n, one in enumerate(posted.uploads)],
    }


def check(form: Form, posted: Post, secrets: Secrets) -> Grant | None:
    if not posted.uses_bucket:
        return None
    token = posted.value(post.GRANT)
    identifier, units, *_ = [*token.split("."), ""]
    if not (ids.EVENT_ID.fullmatch(identifier) and units.isdecimal() and len(units) < 9):
        raise _expired()
    grant = Grant(identifier, int(units))
    if not hmac.compare_digest(token.encode(), _token(grant, form, posted, secrets).encode()):
        raise _expired()
    if ids.time_of(grant.id) + GRANT_LIFETIME <= clock.now():
        raise _expired()
    return grant


def spend(grant: Grant, form: Form, event: str) -> None:
    """Uses up a grant. This comes before any file is copied, so a grant pays for one copy, even one that fails."""
    if not form.today.use(grant.id, IdempotencyRecord(f"grant#{grant.id}", event, clock.now() + GRANT_LIFETIME)):
        raise _expired()


def claim_files(grant: Grant, posted: Post, event: str, bucket: Bucket) -> None:
    if not all(bucket.claim(grant.id, number, event) for number in range(len(posted.uploads))):
        raise _expired()


def _token(grant: Grant, form: Form, posted: Post, secrets: Secrets) -> str:
    covered = [grant, str(form.config.scope), [(upload.size, upload.sha256) for upload in posted.uploads]]
    return f"{grant.id}.{grant.units}.{secrets.sign('grant', msgspec.json.encode(covered))}"


def _expired() -> HttpError:
    return web.http_error(422, "UPLOAD_EXPIRED", "The grant is used up or for other files, or a file was not uploaded.")
