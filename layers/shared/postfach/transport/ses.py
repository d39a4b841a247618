"""Sends through SES v2, and sorts its answers into verdicts."""

import re
import time
from typing import TYPE_CHECKING

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ConnectTimeoutError, EndpointConnectionError

from postfach.domain.outcome import Outcome, Verdict
from postfach.topology import MAIL_TAG, ROUND_TAG
from postfach.transport.aws import Clients
from postfach.transport.outgoing import Envelope

if TYPE_CHECKING:
    from types_boto3_sesv2 import SESV2Client

# SES has no idempotency token, so each retry by the SDK could be another copy. Only `total_max_attempts` stops them.
SEND_ONCE = Config(connect_timeout=3, read_timeout=10, retries={"total_max_attempts": 1, "mode": "standard"})
_FRESH_SECONDS = 5
# What is not found is the configuration set, which all mail uses.
_ACCOUNT_FAULTS = ("SendingPausedException", "AccountSuspendedException", "LimitExceededException", "NotFoundException")


class Ses:
    name = "ses"

    def __init__(self, clients: Clients, configuration_set: str) -> None:
        self._client: SESV2Client = clients.create_lean("sesv2", SEND_ONCE)
        self._configuration_set = configuration_set
        self._last_used = 0.0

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
        except (ConnectTimeoutError, EndpointConnectionError) as error:
            return Outcome(Verdict.TEMPORARY, str(error))
        except BotoCoreError as error:
            return Outcome(Verdict.UNKNOWN, str(error))
        return Outcome(Verdict.ACCEPTED, provider_id=answer["MessageId"])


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
