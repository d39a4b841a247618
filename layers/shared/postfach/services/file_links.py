"""Links to a submission's files. They need no login, so their signature is their secret."""

import hmac

from postfach.domain.event import Event
from postfach.domain.forms.submission import File
from postfach.transport.secrets import Secrets


class FileLinks:
    def __init__(self, secrets: Secrets, own_url: str) -> None:
        self._secrets, self._own_url = secrets, own_url

    def url(self, event: Event, file: File) -> str:
        name = f"{event.id}-{file.number}"
        return f"{self._own_url}/f/{event.scope.form}/files/{name}-{self._signature(name)}"

    def read(self, last_segment: str) -> tuple[str, str] | None:
        """The event's id and the file's number, if the link is one of ours."""
        name, _, signature = last_segment.rpartition("-")
        event, _, number = name.partition("-")
        return (event, number) if hmac.compare_digest(signature.encode(), self._signature(name).encode()) else None

    def _signature(self, name: str) -> str:
        return self._secrets.sign("file", name.encode())[:32]
