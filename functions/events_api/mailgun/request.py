"""Turns a post to `/v3/{domain}/messages.mime` into what is stored."""

import hashlib
from collections.abc import Iterable
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import replace
from python_multipart.multipart import parse_options_header

from functions.events_api.composed import draft, headers
from functions.events_api.composed.draft import Draft
from functions.events_api.composed.errors import invalid
from functions.events_api.mailgun import body, sections
from functions.events_api.mailgun.address_lists import AddressLists
from functions.events_api.mailgun.head import Head
from postfach.domain.address import Address
from postfach.domain.mail.composition import Composition, Mailbox, Shown
from postfach.domain.mail.message import Message, Texts
from postfach.domain.tenancy.settings import Settings
from postfach.domain.values import Value
from postfach.runtime import multipart, web
from postfach.runtime.web import Request

# The largest request. The gateway hands it to Lambda in base64, of which Lambda takes 6 MB.
MAX_BYTES = 4_600_000
_MAX_PARTS = 200
_MAX_TAGS, _MAX_TAG_LENGTH = 10, 256


class RawForm(Value):
    """The request's fields. The last three are Postfach's own, and keep its WordPress and sendmail clients thin."""

    message: Annotated[str, Meta(description="The whole mail, best as a file.")]
    to: Annotated[str, Meta(description="The recipients. Without it, the headers To, Cc and Bcc count.")] = ""
    tag: str = msgspec.field(default="", name="o:tag")
    default_from: Annotated[str, Meta(description="The sender, if From is missing or no address.")] = ""
    replace_from: Annotated[str, Meta(description="If set, also if the site may not use From.")] = ""
    header_recipients: Annotated[str, Meta(description="If set, To, Cc and Bcc add to `to`.")] = ""


_FIELDS = RawForm.__struct_encode_fields__[1:]


class RawMail:
    def __init__(self, http: Request) -> None:
        if len(http.body) > MAX_BYTES:
            message = f"This request may be {MAX_BYTES / 1e6} MB, which holds about 3.2 MB of files."
            raise web.http_error(413, "TOO_LARGE", message)
        kind, parameters = parse_options_header(http.headers.get("content-type", "")[:1000].encode(errors="replace"))
        if kind != b"multipart/form-data":
            raise invalid("Post the mail as the file `message` of a multipart/form-data body.")
        self._fields: dict[str, list[str]] = {name: [] for name in _FIELDS}
        messages = []
        too_many = invalid(f"This request may have {_MAX_PARTS} fields.")
        for part in multipart.parts(
            http.body, parameters.get(b"boundary", b"").decode("latin-1"), _MAX_PARTS, too_many
        ):
            if part.field == b"message":
                messages.append(part.content)
            else:
                self._take(part.field.decode(errors="replace").removesuffix("[]"), part.content)
        if len(messages) != 1 or not messages[0].strip():
            raise invalid("Give one `message`, which holds the whole mail.", "missing_required_field")
        self._message = messages[0]

    def canonical(self) -> bytes:
        """The request's canonical form for the idempotency check. It does not depend on the multipart boundary."""
        return msgspec.json.encode([self._fields, hashlib.sha256(self._message).hexdigest()])

    def draft(self, settings: Settings, shared_sender: Address) -> Draft:
        given_headers, given_body = sections.split(self._message)
        given = Head(given_headers)
        composed = self._from(given, self._addressed(given), settings, shared_sender)
        if len(composed.people) - len(composed.recipients) > draft.MAX_OTHER_ADDRESSES:
            raise invalid(f"The headers may name {draft.MAX_OTHER_ADDRESSES} addresses that do not get the mail.")
        content, own, file_count = body.read(given.own(), given_body)
        composed = replace(composed, tags=self._tags(given), own_headers=headers.metadata(own), file_count=file_count)
        return draft.of(composed, Message(given.subject(), headers=own), Texts(raw=content.decode("latin-1")), [])

    def _take(self, name: str, content: bytes) -> None:
        # Ignoring a field such as `o:testmode` or `o:deliverytime` would send a mail that was not meant to leave now.
        if name not in self._fields:
            raise invalid(f"There is no field {name[:80]!r}. There are: message, {', '.join(_FIELDS)}.")
        try:
            value = content.decode().strip()
        except UnicodeDecodeError:
            raise invalid(f"The field `{name}` is not UTF-8.") from None
        headers.check(name.replace(":", "-"), value)
        self._fields[name] += filter(None, [value])

    def _addressed(self, given: Head) -> Composition:
        """The envelope's recipients, sorted into To, Cc and Bcc by the headers."""
        lists = AddressLists()
        shown = Shown(lists.read("To", given.values("To")), lists.read("Cc", given.values("Cc")))
        envelope = lists.read("to", self._fields["to"])
        if not self._fields["to"] or self._fields["header_recipients"]:
            envelope += (*shown.to, *shown.cc, *lists.read("Bcc", given.values("Bcc")))
        left = {one.address.hash: one for one in envelope}
        if not 0 < len(left) <= draft.MAX_RECIPIENTS:
            rule = f"A mail has 1 to {draft.MAX_RECIPIENTS} recipients, in `to` or else in To, Cc and Bcc."
            raise invalid(" ".join([*lists.left_out.values(), rule]))

        def take(named: Iterable[Mailbox]) -> tuple[Mailbox, ...]:
            return tuple(one for one in named if left.pop(one.address.hash, None))

        to, cc, bcc = take(shown.to), take(shown.cc), tuple(left.values())
        # An SMTP client splits a mail to many people into several with the same headers.
        if len(shown.to + shown.cc) - len(to + cc) > draft.MAX_OTHER_ADDRESSES:
            shown = Shown(to, cc)
        # An erasure stops a mail that has no addressee left, so a mail without one in To counts all as addressees.
        to, cc, bcc = (to, cc, bcc) if to else (cc + bcc, (), ())
        differing = None if shown == Shown(to, cc) else shown
        reply_to = lists.read("Reply-To", given.values("Reply-To"))
        return Composition(None, to, cc, bcc, reply_to, shown=differing, left_out=tuple(lists.left_out))

    def _from(self, given: Head, composed: Composition, settings: Settings, shared_sender: Address) -> Composition:
        """Sets the sender. With `replace_from`, a forbidden one is replaced, and becomes the default Reply-To."""
        lists = AddressLists()
        default = lists.read("default_from", self._fields["default_from"])
        senders = lists.read("From", given.values("From")) or default
        if len({one.address.hash for one in senders}) != 1:
            rule = "The mail needs one address in its `from` header."
            raise invalid(" ".join([*lists.left_out.values(), rule]), "missing_required_field")
        sender = senders[-1]
        may_be_replaced = default and self._fields["replace_from"]
        if may_be_replaced and not draft.may_send_from(sender.address, settings, shared_sender):
            composed = replace(composed, reply_to=composed.reply_to or (sender,))
            sender = replace(default[0], name=default[0].name or sender.name)
        if not draft.may_send_from(sender.address, settings, shared_sender):
            raise draft.wrong_sender(sender.address)
        return replace(composed, sender=sender)

    def _tags(self, given: Head) -> dict[str, str]:
        """Mailgun's tags have no names. The first is the mail's `category`, which the statistics count."""
        values = [*self._fields["o:tag"], *given.values("X-Mailgun-Tag")]
        if len(values) > _MAX_TAGS or any(len(value) > _MAX_TAG_LENGTH for value in values):
            raise invalid(f"A mail may have {_MAX_TAGS} `tags` of {_MAX_TAG_LENGTH} characters.")
        return {f"tag{number}" if number > 1 else "category": value for number, value in enumerate(values, 1)}
