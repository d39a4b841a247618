"""Sends through SES v2, and sorts its answers into verdicts."""

import io
import re
import time
from typing import TYPE_CHECKING, cast

from botocore import exceptions
from botocore.awsrequest import AWSPreparedRequest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from postfach.domain.jobs.outcome import Outcome, Verdict
from postfach.foundation.topology import MAIL_TAG, ROUND_TAG
from postfach.transport.aws import Clients
from postfach.transport.outgoing import Envelope

if TYPE_CHECKING:
    from types_boto3_sesv2 import SESV2Client

# SES has no idempotency token, so each retry by the SDK could be another copy. Only `total_max_attempts` stops them.
SEND_ONCE = Config(connect_timeout=3, read_timeout=10, retries={"total_max_attempts": 1, "mode": "standard"})
_FRESH_SECONDS = 5
# The errors that stop all mail. `NotFoundException` is about the configuration set, which all mail uses.
_ACCOUNT_FAULTS = ("SendingPausedException", "AccountSuspendedException", "LimitExceededException", "NotFoundException")


class Ses:
    name = "ses"

    def __init__(self, clients: Clients, configuration_set: str) -> None:
        self._client: SESV2Client = clients.create_lean("sesv2", SEND_ONCE)
        self._configuration_set = configuration_set
        self._last_used = 0.0
        # The body of the request that is under way, once the SDK has come as far as sending it.
        self._body: io.BytesIO | None = None
        self._client.meta.events.register("before-send.sesv2.SendEmail", self._watch_body)

    def _watch_body(self, request: AWSPreparedRequest, **_: object) -> None:
        """Turns the request's body into a stream, which shows afterwards how much of it was sent.

        The SDK's errors do not show that: a failed TLS handshake raises the same ones as a lost answer.
        """
        body = io.BytesIO(request.body) if isinstance(request.body, bytes) else request.body
        request.body = self._body = cast(io.BytesIO, body)

    def send(self, envelope: Envelope) -> Outcome:
        # Lambda drops idle connections unannounced. Sending into one would be an unknown outcome, and cost minutes.
        if time.time() - self._last_used > _FRESH_SECONDS:
            self._client.close()
        self._last_used = time.time()
        try:
            # `FromEmailAddress` is left out: it would replace the From header, and the sender's name with it.
            answer = self._client.send_email(
                Destination={"ToAddresses": [envelope.to]},
                Content={"Raw": {"Data": envelope.raw}},
                ConfigurationSetName=self._configuration_set,
                EmailTags=[
                    {"Name": MAIL_TAG, "Value": envelope.mail},
                    {"Name": ROUND_TAG, "Value": str(envelope.round)},
                ],
            )
        except ClientError as error:
            code, message = error.response["Error"].get("Code", ""), error.response["Error"].get("Message", "")
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            return Outcome(_verdict(status, code, message, envelope), f"{code}: {message}")
        except BotoCoreError as error:
            return Outcome(_verdict_without_answer(error, self._body), str(error))
        finally:
            self._body = None
        return Outcome(Verdict.ACCEPTED, provider_id=answer["MessageId"])


def _verdict_without_answer(error: BotoCoreError, body: io.BytesIO | None) -> Verdict:
    if body and body.read(1):
        # SES has not got the whole request, so it cannot have sent the mail.
        return Verdict.TEMPORARY
    if body or isinstance(error, exceptions.HTTPClientError):
        return Verdict.UNKNOWN
    if isinstance(error, exceptions.NoCredentialsError | exceptions.PartialCredentialsError):
        return Verdict.ACCOUNT_FAULT
    return Verdict.UNCLEAR_FAULT if isinstance(error, exceptions.ParamValidationError) else Verdict.TEMPORARY


def _verdict(status: int, code: str, message: str, envelope: Envelope) -> Verdict:
    if status >= 500 or status == 408:
        return Verdict.UNKNOWN
    if status == 429 or code.startswith(("TooManyRequests", "Throttling")):
        return Verdict.ACCOUNT_FAULT if "daily" in message.lower() else Verdict.THROTTLED
    if code == "MessageRejected" and "not verified" in message:
        named = re.split(r"[\s,<>]+", message.lower())
        return Verdict.RECIPIENT_FAULT if envelope.sender.lower() not in named else Verdict.SENDER_FAULT
    if code == "MailFromDomainNotVerifiedException":
        return Verdict.SENDER_FAULT
    if code in ("BadRequestException", "MessageRejected"):
        return Verdict.REFUSED
    if code in _ACCOUNT_FAULTS:
        return Verdict.ACCOUNT_FAULT
    # A policy may deny one identity or one recipient. Holding this mail alone loses nothing, and stops no other.
    return Verdict.UNCLEAR_FAULT
