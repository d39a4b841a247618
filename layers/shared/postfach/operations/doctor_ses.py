"""The doctor's checks of SES."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from postfach import wiring
from postfach.domain.address import Address
from postfach.operations.findings import Finding, Level, finding
from postfach.store import scope_configs

_LEAVE_SANDBOX = "aws sesv2 put-account-details --production-access-enabled --mail-type TRANSACTIONAL --website-url https://YOUR-SITE"
_STAY_IN_REGION = (
    "With a current AWS CLI: aws sesv2 put-account-delivery-attributes --shared-pool-delivery-mode REGIONAL"
)


def account() -> Iterator[Finding]:
    answer = _account()
    free = bool(answer.get("ProductionAccessEnabled"))
    text = (
        "The account has production access."
        if free
        else "The account is in the sandbox: only verified recipients get mail."
    )
    yield finding("SES sandbox", free, text, _LEAVE_SANDBOX)

    enabled, fix = bool(answer.get("SendingEnabled")), "Answer the case that AWS has opened in its support center."
    yield finding("SES sending", enabled, f"It is {'enabled' if enabled else 'paused'}.", fix)

    allowed, ours = answer.get("SendQuota", {}).get("MaxSendRate", 0), wiring.current().environment.send_rate
    text, fix = (
        f"SES allows {allowed:g} mails a second, and send_rate is {ours:g}.",
        f"Set send_rate = {allowed:g} and deploy.",
    )
    yield finding("send rate", ours <= allowed, text, fix, Level.WARNING)

    mode = answer.get("DeliveryAttributes", {}).get("SharedPoolDeliveryMode", "unknown")
    text = (
        "Mail leaves from this region."
        if mode == "REGIONAL"
        else f"The mode is {mode}: mail may pass through other regions."
    )
    yield finding("SES delivery region", mode == "REGIONAL", text, _STAY_IN_REGION, Level.WARNING)


def senders() -> Iterator[Finding]:
    environment = wiring.current().environment
    for sender in sorted({environment.sender, *filter(None, (one.settings.sender for one in scope_configs.within()))}):
        verified = _is_verified(sender)
        text = f"{sender} is {'verified' if verified else 'not verified, so its mail is held'}."
        yield finding("sender", verified, text, environment.command(f"domains add {sender.domain}"))


def _account() -> dict[str, Any]:
    """The answer as SES sent it: the SDK drops what it does not know, and ours does not know `DeliveryAttributes`."""
    client, answer = wiring.current().client("sesv2"), {}
    client.meta.events.register(
        "after-call", lambda http_response, **_: answer.update(json.loads(http_response.content))
    )
    client.get_account()
    return answer


def _is_verified(sender: Address) -> bool:
    ses, labels = wiring.current().ses, sender.domain.split(".")
    # A verified domain covers its subdomains.
    for identity in [sender, *(".".join(labels[n:]) for n in range(len(labels) - 1))]:
        with contextlib.suppress(ses.exceptions.NotFoundException):
            if ses.get_email_identity(EmailIdentity=identity)["VerifiedForSendingStatus"]:
                return True
    return False
