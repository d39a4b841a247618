"""Fetches and encodes a message's body once for all its copies, which follow each other in the queue."""

from postfach.domain.mail.message import Message
from postfach.mime import builder
from postfach.mime.parts import Part
from postfach.transport.bucket import Bucket


class LastBody:
    """Caches the last message's MIME body. It keeps only one, as a large one takes much of the dispatcher's memory."""

    def __init__(self, bucket: Bucket) -> None:
        self._bucket, self._event, self._message = bucket, "", Message("")
        self._files: dict[int, bytes] = {}
        self._body: Part | None = None

    def fetch(self, event: str, message: Message) -> tuple[int, ...]:
        """Reads the message's files, unless its body is the one that is kept. Gives the numbers of missing files."""
        # Each of a post's notifications has a message of its own, which differs from the others in its revision.
        message = message.replacing(None)
        if self._body and (event, message) == (self._event, self._message):
            return ()
        self._event, self._message, self._body, self._files = event, message, None, {}
        for number in message.file_numbers:
            if (content := self._bucket.get(event, number)) is not None:
                self._files[number] = content
        return tuple(number for number in message.file_numbers if number not in self._files)

    def built(self) -> Part:
        """The body of the message that was fetched last."""
        self._body, self._files = self._body or builder.body(self._message, self._files), {}
        return self._body
