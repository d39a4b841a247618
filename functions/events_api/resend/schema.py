"""The bodies of Resend's API, as far as Postfach can honour them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from postfach.domain.values import Value

Addresses = str | list[str]
TagText = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{1,256}\Z")]
LastEvent = Literal[
    "complained",
    "bounced",
    "failed",
    "suppressed",
    "queued",
    "delivery_delayed",
    "sent",
    "delivered",
    "scheduled",
    "canceled",
]


class Tag(Value, forbid_unknown_fields=True):
    name: TagText
    value: TagText | int


class Buffer(Value):
    """A file's bytes in the form that `JSON.stringify` gives a Node.js `Buffer`."""

    data: list[int]


class NewAttachment(Value, forbid_unknown_fields=True):
    content: Annotated[str | list[int] | Buffer, Meta(description="In base64, or as a list of bytes.")]
    filename: Annotated[str, Meta(max_length=200)] | None = None
    content_type: Annotated[str, Meta(pattern=r"^[\w.+-]{1,60}/[\w.+-]{1,100}(\s?;[ -~]{0,200})?\Z")] | None = None
    content_id: Annotated[str, Meta(pattern=r"^<?[!-;=?-~]{1,200}>?\Z")] | None = None
    inline_content_id: Annotated[str, Meta(pattern=r"^<?[!-;=?-~]{1,200}>?\Z")] | None = None


class TemplateUse(Value, forbid_unknown_fields=True):
    id: Annotated[str, Meta(description="The name of a custom template.")]
    variables: dict[str, Any] = field(default_factory=dict)


class NewEmail(Value, forbid_unknown_fields=True):
    to: Addresses
    sender: str | None = field(default=None, name="from")
    cc: Addresses = field(default_factory=list)
    bcc: Addresses = field(default_factory=list)
    reply_to: Addresses = field(default_factory=list)
    subject: str | None = None
    html: str | None = None
    text: Annotated[
        str | None, Meta(description="Derived from html if it is left out, and left out if it is empty.")
    ] = None
    headers: Annotated[dict[str, str | int], Meta(max_length=50)] = field(default_factory=dict)
    tags: Annotated[list[Tag], Meta(max_length=50)] = field(default_factory=list)
    attachments: Annotated[list[NewAttachment], Meta(max_length=50)] = field(default_factory=list)
    scheduled_at: Annotated[str | None, Meta(description='ISO 8601, or "in 5 minutes", hours or days.')] = None
    template: TemplateUse | None = None


class NewTime(Value):
    scheduled_at: str


class Sent(Value):
    id: str


class Queued(Value):
    """Mailgun's answer to a raw mail."""

    id: str
    message: str = "Queued. Thank you."


class BatchError(Value):
    index: int
    message: str


class BatchSent(Value, omit_defaults=True):
    data: list[Sent]
    errors: list[BatchError] | None = None


class Changed(Value):
    id: str
    object: Literal["email"] = "email"


class Email(Value, rename={"sender": "from"}):
    id: str
    sender: str
    to: list[str]
    cc: list[str]
    bcc: list[str]
    reply_to: list[str]
    subject: str | None
    html: str | None
    text: str | None
    tags: list[Tag]
    created_at: datetime
    scheduled_at: datetime | None
    last_event: LastEvent
    object: Literal["email"] = "email"


class ResendError(Value, rename="camel"):
    status_code: int
    name: str
    message: str
