"""Secrets Manager, and the signatures under the deployment's secret."""

import hmac
from functools import cached_property
from typing import Any

from botocore import exceptions

from postfach.domain.errors import PostfachError
from postfach.transport.aws import Clients


def is_temporary(error: exceptions.BotoCoreError | exceptions.ClientError) -> bool:
    """Whether reading a secret may work at the next try, although nobody changes the secret or who may read it."""
    if not isinstance(error, exceptions.ClientError):
        return not isinstance(error, exceptions.NoCredentialsError | exceptions.ParamValidationError)
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    code = error.response["Error"].get("Code", "")
    return status >= 500 or status in (408, 429) or code.startswith(("Throttl", "TooManyRequests", "RequestTimeout"))


class Secrets:
    def __init__(self, clients: Clients, own: str) -> None:
        self._clients, self._own = clients, own

    def read(self, name: str) -> str:
        if (text := self._client.get_secret_value(SecretId=name).get("SecretString")) is None:
            raise PostfachError("The secret is binary, and must be text.")
        return str(text)

    def sign(self, purpose: str, message: bytes) -> str:
        """Signs with an HMAC under the deployment's secret.

        Signatures of different purposes say nothing of each other.
        """
        return hmac.new(self._key, purpose.encode() + b"\0" + message, "sha256").hexdigest()

    @cached_property
    def _key(self) -> bytes:
        return self.read(self._own).encode()

    @cached_property
    def _client(self) -> Any:
        return self._clients.create_lean("secretsmanager")
