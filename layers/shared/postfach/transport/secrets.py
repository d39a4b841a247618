"""Secrets Manager, and the signatures under the deployment's secret."""

import hmac
from functools import cached_property
from typing import Any

from postfach.transport.aws import Clients


class Secrets:
    def __init__(self, clients: Clients, own: str) -> None:
        self._clients, self._own = clients, own

    def read(self, name: str) -> str:
        return str(self._client.get_secret_value(SecretId=name)["SecretString"])

    def sign(self, purpose: str, message: bytes) -> str:
        """An HMAC. Those of different purposes say nothing about each other."""
        return hmac.new(self._key, purpose.encode() + b"\0" + message, "sha256").hexdigest()

    @cached_property
    def _key(self) -> bytes:
        return self.read(self._own).encode()

    @cached_property
    def _client(self) -> Any:
        return self._clients.create_lean("secretsmanager")
