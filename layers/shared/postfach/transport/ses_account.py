"""SES beside sending: the account, its identities and its suppression list."""

import contextlib
import json
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from botocore.config import Config

from postfach.domain.address import Address
from postfach.domain.values import Value
from postfach.transport.aws import Clients

if TYPE_CHECKING:
    from types_boto3_sesv2 import SESV2Client

# SES allows these calls only once a second, so a command tries often. A page's tries end within 20 seconds.
_PATIENT = Config(connect_timeout=5, read_timeout=15, retries={"total_max_attempts": 10, "mode": "standard"})
_HURRIED = Config(connect_timeout=1, read_timeout=2, retries={"total_max_attempts": 4, "mode": "standard"})


_PAGE_SIZE = 1000


class AccountStatus(Value):
    in_production: bool
    may_send: bool
    send_rate: float
    delivery_mode: str
    pricing_plan: str | None


class Identity(Value):
    verified: bool
    dkim_status: str
    # Each CNAME's label, and its target.
    dkim_records: dict[str, str]
    # False for keys that the operator has brought, or that another region holds.
    easy_dkim: bool
    return_path: str | None
    return_path_status: str
    rejects_without_mx: bool
    # Whether SES mails each bounce and complaint to the sender.
    forwards_feedback: bool


class Suppressed(Value):
    address: Address
    cause: str
    since: datetime


class SuppressionList(Value):
    entries: list[Suppressed]
    is_whole: bool = True


class SesAccount:
    def __init__(self, clients: Clients, is_for_pages: bool = False) -> None:
        """With `is_for_pages` (the admin), calls give up early and only the start of the suppression list is read."""
        self._clients, self._is_for_pages = clients, is_for_pages

    @cached_property
    def _client(self) -> "SESV2Client":
        return cast("SESV2Client", self._clients.create("sesv2", _HURRIED if self._is_for_pages else _PATIENT))

    @property
    def region(self) -> str:
        return self._client.meta.region_name

    def status(self) -> AccountStatus:
        # The raw answer is read, because the SDK drops fields that it does not know, such as `DeliveryAttributes`.
        raw: dict[str, Any] = {}

        def keep(http_response: Any, **_: object) -> None:
            raw.update(json.loads(http_response.content))

        self._client.meta.events.register("after-call.sesv2.GetAccount", keep)
        self._client.get_account()
        return AccountStatus(
            bool(raw.get("ProductionAccessEnabled")),
            bool(raw.get("SendingEnabled")),
            raw.get("SendQuota", {}).get("MaxSendRate", 0),
            raw.get("DeliveryAttributes", {}).get("SharedPoolDeliveryMode", "unknown"),
            raw.get("PricingAttributes", {}).get("CurrentPlan"),
        )

    def identity(self, name: str) -> Identity | None:
        try:
            found = self._client.get_email_identity(EmailIdentity=name)
        except self._client.exceptions.NotFoundException:
            return None
        dkim: Any = found.get("DkimAttributes", {})
        mail_from: Any = found.get("MailFromAttributes", {})
        zone = dkim.get("SigningHostedZone", "dkim.amazonses.com")
        origin = dkim.get("SigningAttributesOrigin", "AWS_SES")
        # For the operator's own key, the token is the selector of a TXT record that SES does not tell.
        tokens = [] if origin == "EXTERNAL" else dkim.get("Tokens", [])
        return Identity(
            found["VerifiedForSendingStatus"],
            dkim.get("Status", "PENDING").lower(),
            {token: f"{token}.{zone}" for token in tokens},
            origin == "AWS_SES",
            mail_from.get("MailFromDomain"),
            mail_from.get("MailFromDomainStatus", "PENDING").lower(),
            mail_from.get("BehaviorOnMxFailure") == "REJECT_MESSAGE",
            found.get("FeedbackForwardingStatus", False),
        )

    def create_identity(self, name: str) -> None:
        with contextlib.suppress(self._client.exceptions.AlreadyExistsException):
            self._client.create_email_identity(EmailIdentity=name)

    def start_dkim(self, name: str) -> None:
        """Gives an identity without DKIM its keys. SES documents no call that restarts a check that has failed."""
        self._client.put_email_identity_dkim_signing_attributes(EmailIdentity=name, SigningAttributesOrigin="AWS_SES")

    def set_return_path(self, name: str, return_path: str, reject_without_mx: bool = False) -> None:
        # The emulator does not know this call. Until the MX record is found, SES uses a return path of its own.
        with contextlib.suppress(self._client.exceptions.NotFoundException):
            self._client.put_email_identity_mail_from_attributes(
                EmailIdentity=name,
                MailFromDomain=return_path,
                BehaviorOnMxFailure="REJECT_MESSAGE" if reject_without_mx else "USE_DEFAULT_VALUE",
            )

    def stop_forwarding_feedback(self, name: str) -> None:
        """Stops SES from mailing an identity's bounces and complaints to the sender.

        SES still forwards them for mail that has no event destination, so other software on the domain loses none.
        """
        # The emulator does not know this call.
        with contextlib.suppress(self._client.exceptions.NotFoundException):
            self._client.put_email_identity_feedback_attributes(EmailIdentity=name, EmailForwardingEnabled=False)

    def suppressed(self) -> SuppressionList:
        try:
            pages = [self._client.list_suppressed_destinations(PageSize=_PAGE_SIZE)]
        except self._client.exceptions.BadRequestException:
            # An account in the sandbox has no list to manage.
            return SuppressionList([])
        while (token := pages[-1].get("NextToken")) and not self._is_for_pages:
            pages.append(self._client.list_suppressed_destinations(PageSize=_PAGE_SIZE, NextToken=token))
        found = (one for page in pages for one in page["SuppressedDestinationSummaries"])
        entries = [
            Suppressed(Address(one["EmailAddress"]), one["Reason"].lower(), one["LastUpdateTime"]) for one in found
        ]
        return SuppressionList(entries, is_whole=not token)

    def is_suppressed(self, spelling: str) -> bool:
        """Whether the list has an address in exactly this letter case."""
        try:
            self._client.get_suppressed_destination(EmailAddress=spelling)
        except self._client.exceptions.NotFoundException:
            return False
        return True

    def lift(self, address: str) -> None:
        self._client.delete_suppressed_destination(EmailAddress=address)
