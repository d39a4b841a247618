"""A mail that an application composed itself. Each of its recipients gets a job, and all share one message."""

from datetime import datetime
from email.utils import quote

from msgspec import field
from msgspec.structs import replace

from postfach.domain.address import Address
from postfach.domain.values import Value


class Mailbox(Value):
    address: Address
    name: str = ""

    def __str__(self) -> str:
        name = f'"{quote(self.name)}"' if set(self.name) & set('()<>[]:;@\\,."') else self.name
        return f"{name} <{self.address}>" if name else str(self.address)


class Shown(Value):
    """The `To` and `Cc` headers of a raw mail, which need not name the people whom its envelope sends it to."""

    to: tuple[Mailbox, ...]
    cc: tuple[Mailbox, ...]


class Composition(Value, tag="composition", tag_field="kind"):
    """A composed mail's addresses and metadata, which outlive its `Message`."""

    # If None, the site's sender is used.
    sender: Mailbox | None
    to: tuple[Mailbox, ...]
    cc: tuple[Mailbox, ...] = ()
    bcc: tuple[Mailbox, ...] = ()
    reply_to: tuple[Mailbox, ...] = ()
    tags: dict[str, str] = field(default_factory=dict)
    # The headers that begin with X-, in which clients keep their own metadata.
    own_headers: dict[str, str] = field(default_factory=dict)
    scheduled_at: datetime | None = None
    # Whether anything lies in the bucket: an attachment, or texts that are too large for the table.
    has_files: bool = False
    # The mail's template was given a code or the like, so its message is wiped whatever the site's setting.
    holds_secret: bool = False
    # The template versions that the mail was rendered from, and those that failed.
    versions: dict[str, str] = field(default_factory=dict)
    fallbacks: tuple[str, ...] = ()
    # Set if the headers differ from `to` and `cc`.
    shown: Shown | None = None
    # The number of attachments. Release 0.2.0 did not count them.
    file_count: int | None = 0
    # The size of all that lies in the bucket, by which the mail is paced.
    file_bytes: int = 0
    # Set if the site keeps its mails' subjects, until the jobs are made and take it over.
    subject: str | None = None
    # The names of a raw mail's headers and fields from which something was left out, as it was no address.
    left_out: tuple[str, ...] = ()

    @property
    def recipients(self) -> list[Address]:
        return _each_once(self.to + self.cc + self.bcc)

    @property
    def mailboxes(self) -> tuple[Mailbox, ...]:
        """Every mailbox but the sender. `reply_to` counts, as an application's contact form puts its visitor there."""
        return self.to + self.cc + self.bcc + self.reply_to + (self.shown.to + self.shown.cc if self.shown else ())

    @property
    def people(self) -> list[Address]:
        return _each_once(self.mailboxes)

    def without(self, person: Address) -> "Composition":
        def others(mailboxes: tuple[Mailbox, ...]) -> tuple[Mailbox, ...]:
            return tuple(one for one in mailboxes if one.address.hash != person.hash)

        headers = {name: value for name, value in self.own_headers.items() if not person.mention.search(value)}
        lists = {name: others(getattr(self, name)) for name in ("to", "cc", "bcc", "reply_to")}
        rest = replace(self, **lists, shown=self.shown and Shown(others(self.shown.to), others(self.shown.cc)))
        if rest.to:
            return replace(rest, own_headers=headers)
        # The mail's subject, tags and headers were about its last addressee, whatever they call that person.
        return replace(rest, own_headers={}, tags={}, subject=None)


def _each_once(mailboxes: tuple[Mailbox, ...]) -> list[Address]:
    found: dict[str, Address] = {}
    for one in mailboxes:
        found.setdefault(one.address.hash, one.address)
    return list(found.values())
