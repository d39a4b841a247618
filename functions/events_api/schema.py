"""The API's bodies. They decode its requests, encode its responses, and make up `docs/openapi.json`."""

from datetime import datetime
from functools import reduce
from operator import or_
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from postfach.domain.event import EventState
from postfach.domain.forms.shared_submission import SharedSubmission
from postfach.domain.jobs.job import Status
from postfach.domain.mail.mail import Delivery
from postfach.domain.mail.mail_types import ACCOUNT_DELETED, ACCOUNT_UPDATED, BY_EVENT, CUSTOM_MAIL, MailType
from postfach.domain.values import Value
from postfach.runtime.web import Problem

Text = Annotated[str, Meta(max_length=4000)]
Filled = Annotated[str, Meta(max_length=4000, pattern=r"\S")]
AccountId = Annotated[str, Meta(max_length=200, pattern=r"\S")]
Expiry = Annotated[
    str | float | None,
    Meta(description="A time with its offset, or seconds since 1970. The code is not sent after it."),
]


# Unknown fields are refused, as a misspelt `email` would send a code to the account's old address.
class NewEvent(Value, tag_field="type", forbid_unknown_fields=True, kw_only=True):
    account: Annotated[str, Meta(max_length=200)] | int | None = None
    email: Annotated[Text | None, Meta(description="The recipient. It may be left out once the account is known.")] = (
        None
    )
    locale: Text | None = None
    template: Annotated[Text | int | None, Meta(description="A custom template, for mail.requested.")] = None
    data: dict[str, Any] | None = None


def _new_event(name: str, *fields: Any) -> type[msgspec.Struct]:
    return msgspec.defstruct(_class_name(name), fields, bases=(NewEvent,), tag=name, kw_only=True)


def _data(kind: MailType) -> tuple[Any, ...]:
    """The `data` field of a mail type's event. Keys that the type does not declare are ignored, and not stored."""
    fields: list[Any] = [
        *((name, Filled | int) for name in kind.required),
        *((name, Text | int | None, None) for name in kind.optional),
        *([("expires_at", Expiry, None)] if kind.lifetime else []),
    ]
    data = msgspec.defstruct(f"{_class_name(kind.event)}Data", fields)
    return ("data", data) if kind.required or kind.credentials else ("data", data | None, None)


def _class_name(event: str) -> str:
    return "".join(filter(str.isalpha, event.title()))


_ACCOUNT = ("account", AccountId | int)
NEW_EVENTS = {
    **{name: _new_event(name, _ACCOUNT, _data(kind)) for name, kind in BY_EVENT.items()},
    **{name: _new_event(name, _ACCOUNT) for name in (ACCOUNT_UPDATED, ACCOUNT_DELETED)},
    CUSTOM_MAIL: _new_event(CUSTOM_MAIL, ("template", Filled | int)),
}
AnyNewEvent: Any = reduce(or_, NEW_EVENTS.values())


class Accepted(Value, forbid_unknown_fields=True):
    id: str


class Accounts(Value, forbid_unknown_fields=True):
    accounts: list[str]


class MailStatus(Value, forbid_unknown_fields=True):
    id: str
    template: str
    status: Status
    delivery: Delivery | None
    retry_count: int
    sent_at: datetime | None
    failed_at: datetime | None
    reason: str | None


class EventStatus(Value, forbid_unknown_fields=True):
    id: str
    type: str
    state: EventState
    mails: list[MailStatus]


class Submissions(Value, forbid_unknown_fields=True):
    data: list[SharedSubmission]
    next_cursor: str | None


class Error(Value, forbid_unknown_fields=True):
    error: str
    errors: list[Problem]
