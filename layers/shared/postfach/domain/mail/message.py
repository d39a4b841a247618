"""What a mail says. A rendered template, a composed mail and raw MIME are stored as the same kind of message."""

from postfach.domain.address import Address
from postfach.domain.values import Record, Value

# Headers as pairs of name and value. Some names may come several times.
Headers = tuple[tuple[str, str], ...]


class Attachment(Value):
    """A message's file. Its bytes lie in the bucket, under the event's id and its number."""

    number: int
    name: str
    # If empty, the content type is guessed from the file's name.
    content_type: str = ""
    # Set if the HTML shows the file.
    content_id: str = ""


class Texts(Value):
    html: str = ""
    text: str = ""
    raw: str | None = None


class Message(Record):
    """What a mail says: its subject, texts, files and own headers.

    A message is stored apart from its jobs, so that their many writes stay small. A composed mail's jobs share one.
    """

    VERSION = 5

    subject: str
    html: str = ""
    text: str = ""
    files: tuple[Attachment, ...] = ()
    headers: Headers = ()
    reply_to: Address | None = None
    reply_name: str = ""
    # Postfach's own address, which follows `reply_to` in the header so that it gets a copy of an answer.
    listening_at: Address | None = None
    # The Message-IDs of the earlier mails in the thread. None if only the message's own headers put it in a thread.
    references: tuple[str, ...] | None = ()
    # Texts that are too large for an item lie in the bucket as JSON, as the file with this number.
    texts_file: int | None = None
    # The MIME body of a mail that came as raw MIME, with one character for each byte. It stands for texts and files.
    raw: str | None = None

    @property
    def file_numbers(self) -> list[int]:
        return [number for number in (*(file.number for file in self.files), self.texts_file) if number is not None]


def without_nul(text: str) -> str:
    """Removes U+0000, which React Email leaves before some characters. Gmail cuts a mail off there."""
    return text.replace("\0", "")
