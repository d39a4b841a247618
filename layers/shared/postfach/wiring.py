"""The environment, the clients and the one clock. A client is built when first needed, to spare cold starts."""

import hmac
import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
from botocore.config import Config
from botocore.exceptions import ClientError

from postfach.domain.errors import Invalid
from postfach.store import table
from postfach.topology import Environment
from postfach.transport.bucket import Bucket
from postfach.transport.queues import Queues

if TYPE_CHECKING:
    from types_boto3_cognito_idp import CognitoIdentityProviderClient
    from types_boto3_sesv2 import SESV2Client
    from types_boto3_sns import SNSClient

    from postfach.transport.outgoing import MailTransport
    from postfach.transport.smtp import SmtpServer

# The SDK's own timeouts of a minute outlast every function.
_PROMPT = Config(connect_timeout=2, read_timeout=5, retries={"total_max_attempts": 3, "mode": "standard"})


class Wiring:
    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.session = table.connect(environment.table)
        # The SDK's own user agent is put together twice for each call, which takes an eighth of its CPU.
        self.session.set_default_client_config(Config(user_agent="postfach"))
        # What a warm function remembers between invocations.
        self.memory: dict[str, Any] = {}

    def client(self, service: str, config: Config = _PROMPT) -> Any:
        return self.session.create_client(service, config=config)

    @cached_property
    def queues(self) -> Queues:
        return Queues(self.client("sqs"), self.environment.queue, self.environment.express_queue)

    @cached_property
    def bucket(self) -> Bucket:
        return Bucket(self.client("s3"), self.environment.bucket)

    @cached_property
    def sns(self) -> "SNSClient":
        client: SNSClient = self.client("sns")
        return client

    @cached_property
    def transport(self) -> "MailTransport":
        if not self.environment.uses_ses:
            from postfach.transport.smtp import Smtp

            return Smtp(self._smtp_server)
        from postfach.transport.ses import SEND_ONCE, Ses

        return Ses(self.client("sesv2", SEND_ONCE), self.environment.configuration_set)

    @cached_property
    def ses(self) -> "SESV2Client":
        """For everything but sending, which SES allows once a second."""
        client: SESV2Client = self.client("sesv2", Config(retries={"total_max_attempts": 10, "mode": "standard"}))
        return client

    @cached_property
    def cognito(self) -> "CognitoIdentityProviderClient":
        client: CognitoIdentityProviderClient = self.client("cognito-idp")
        return client

    def sign(self, purpose: str, message: bytes) -> str:
        """An HMAC under the deployment's secret. Those of different purposes say nothing about each other."""
        return hmac.new(self._secret, purpose.encode() + b"\0" + message, "sha256").hexdigest()

    @cached_property
    def _secret(self) -> bytes:
        return self._read_secret(self.environment.secret).encode()

    @cached_property
    def _secrets_manager(self) -> Any:
        return self.client("secretsmanager")

    def _read_secret(self, name: str) -> str:
        return str(self._secrets_manager.get_secret_value(SecretId=name)["SecretString"])

    def _smtp_server(self) -> "SmtpServer":
        from postfach.transport.smtp import SmtpLogin, SmtpServer

        if self.environment.plain_smtp:
            host, _, port = self.environment.plain_smtp.rpartition(":")
            return SmtpServer(host, int(port))
        try:
            return msgspec.json.decode(self._read_secret(self.environment.smtp_secret), type=SmtpLogin, strict=False)
        except (ClientError, msgspec.DecodeError) as error:
            raise Invalid(f"smtp_secret cannot be used: {error}") from None


_current: Wiring | None = None


def use(wiring: Wiring) -> None:
    global _current
    _current = wiring


def current() -> Wiring:
    global _current
    _current = _current or Wiring(Environment.from_variables(os.environ))
    return _current
