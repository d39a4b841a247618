"""ALTCHA's proof of work. The library checks neither the form nor a replay, so both are done here."""

import random
from datetime import datetime, timedelta
from typing import Any

from postfach.domain.event import IdempotencyRecord
from postfach.domain.forms.submission import SpamReason
from postfach.domain.tenancy.scope import Scope
from postfach.foundation import clock
from postfach.runtime import web
from postfach.runtime.web import HttpError
from postfach.transport.secrets import Secrets

# How long a challenge is valid: long enough to write a long text after the page has solved it.
LIFETIME = timedelta(hours=2)
# The browser derives this many keys, each of this many rounds: about a second on a phone.
_COUNTERS = range(200, 1000)
_COST = 2000


def challenge(secrets: Secrets, form: Scope) -> dict[str, Any]:
    import altcha

    expires_at = clock.now() + LIFETIME
    counter = random.SystemRandom().choice(_COUNTERS)
    made = altcha.create_challenge(
        "PBKDF2/SHA-256", _COST, counter=counter, expires_at=expires_at, data={"form": str(form)}, **_keys(secrets)
    )
    return made.to_dict()


def check(secrets: Secrets, form: Scope, solved: str) -> SpamReason | str:
    """Verifies a solved captcha. Returns what is wrong, or else the challenge's nonce, which may be claimed once."""
    if not solved:
        return SpamReason.CAPTCHA_MISSING
    import altcha

    try:
        payload = altcha.Payload.from_base64(solved)
        result = altcha.verify_solution(payload, **_keys(secrets))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return SpamReason.CAPTCHA_INVALID
    parameters = payload.challenge.parameters
    if result.expired or (result.verified and (parameters.expires_at or 0) <= clock.now().timestamp()):
        return SpamReason.CAPTCHA_EXPIRED
    return parameters.nonce if result.verified and parameters.data == {"form": form} else SpamReason.CAPTCHA_INVALID


def claim(nonce: str, owner: str, now: datetime) -> IdempotencyRecord:
    return IdempotencyRecord(f"captcha#{nonce}", owner, now + LIFETIME)


def failed() -> HttpError:
    return web.http_error(422, "CAPTCHA", "Solve a new captcha, and send the form again.")


def _keys(secrets: Secrets) -> dict[str, Any]:
    return {name: secrets.sign("captcha", name.encode()) for name in ("hmac_secret", "hmac_key_secret")}
