"""Translates an SES event into a `DeliveryReport`."""

import json
import re
from typing import Any

from postfach.domain.address import Address
from postfach.domain.mail.delivery_report import DeliveryReport
from postfach.domain.mail.mail import Delivery
from postfach.foundation.topology import MAIL_TAG, ROUND_TAG

_ADDRESS_SUBTYPES = ("NoEmail", "Suppressed", "OnAccountSuppressionList")
# RFC 3463 has 5.1.x for an address, and 5.2.1 for a mailbox that is switched off.
_ADDRESS_DIAGNOSIS = re.compile(r"(?<![\d.])5\.(1\.\d+|2\.1)(?![\d.])|unknown user|user unknown|no such", re.IGNORECASE)


def read(message: str, may_suppress: bool) -> DeliveryReport | None:
    # The topic's first message from SES is a plain sentence, not JSON.
    event = json.loads(message) if message.lstrip().startswith("{") else {}
    tags = event.get("mail", {}).get("tags", {})
    if MAIL_TAG not in tags:
        return None
    delivery, bad_address, detail = _meaning(event)
    return DeliveryReport(
        mail=tags[MAIL_TAG][0],
        round=int(tags.get(ROUND_TAG, ["0"])[0]),
        provider_id=event["mail"].get("messageId"),
        delivery=delivery,
        suppresses=bad_address and may_suppress,
        may_blame_files=delivery is Delivery.BOUNCED and not _blames_address(event.get("bounce", {}), detail),
        detail=detail,
        recipient=next(map(Address, event["mail"].get("destination", [])), None),
    )


def _meaning(event: dict[str, Any]) -> tuple[Delivery | None, bool, str]:
    """An SES event's delivery state, whether it calls for a suppression, and its detail.

    An event without a delivery state still proves that SES took the mail.
    """
    match event.get("eventType"):
        case "Delivery":
            return Delivery.DELIVERED, False, event.get("delivery", {}).get("smtpResponse", "")
        case "DeliveryDelay":
            return Delivery.DELAYED, False, event.get("deliveryDelay", {}).get("delayType", "")
        case "Reject":
            return Delivery.BOUNCED, False, f"Rejected by SES: {event.get('reject', {}).get('reason')}"
        case "Bounce":
            return _bounce(event.get("bounce", {}))
        case "Complaint" if event.get("complaint", {}).get("complaintFeedbackType") != "not-spam":
            return Delivery.COMPLAINED, True, event.get("complaint", {}).get("complaintFeedbackType") or ""
    return None, False, ""


def _blames_address(bounce: dict[str, Any], detail: str) -> bool:
    return bounce.get("bounceSubType") in _ADDRESS_SUBTYPES or bool(_ADDRESS_DIAGNOSIS.search(detail))


def _bounce(bounce: dict[str, Any]) -> tuple[Delivery | None, bool, str]:
    kind, subtype = bounce.get("bounceType"), bounce.get("bounceSubType")
    diagnosis = " ".join(recipient.get("diagnosticCode", "") for recipient in bounce.get("bouncedRecipients", []))
    # An out-of-office reply arrives as a transient bounce that no mail server has explained.
    if (kind, subtype) == ("Transient", "General") and not diagnosis.strip():
        return None, False, ""
    return Delivery.BOUNCED, kind == "Permanent", f"{kind} ({subtype}) {diagnosis}".strip()
