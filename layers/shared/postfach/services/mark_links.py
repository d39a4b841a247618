"""The links with which an office marks an enquiry. They need no login, so their signature is their secret."""

import hmac

from postfach.domain.event import Event
from postfach.transport.secrets import Secrets


class MarkLinks:
    def __init__(self, secrets: Secrets, own_url: str) -> None:
        self._secrets, self._own_url = secrets, own_url

    def url(self, event: Event) -> str:
        return f"{self._own_url}/f/{event.scope.form}/mark/{self._token(event.id)}"

    def read(self, token: str) -> str | None:
        """The event id in a mark link's token, or None if the token's signature is wrong."""
        event = token.partition("-")[0]
        return event if hmac.compare_digest(token.encode(), self._token(event).encode()) else None

    def _token(self, event: str) -> str:
        return f"{event}-{self._secrets.sign('mark', event.encode())[:32]}"
