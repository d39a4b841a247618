"""What may leave a `confidential` form by mail or chat: nothing that a visitor gave.

The rules name what may pass, so a variable that is added later is held back until it is named here.
"""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from postfach.domain.forms.submission import Fields
from postfach.domain.mail.mail import Mail
from postfach.domain.mail.mail_types import MailType
from postfach.domain.mail.message import Message
from postfach.domain.tenancy.settings import Settings

# The variables that say only that there is an enquiry, and where it is.
_OUTLINE = {"form", "url", "mark_url", "by", "created_at", "reason", "limit", "since", "until", "count", "more"}
# These become empty lists, so that a template can still loop over them.
_LISTS = frozenset({"answers", "fields", "files", "choices", "senders"})


def applies(kind: MailType, settings: Settings) -> bool:
    return settings.confidential and not kind.from_application


def variables(kind: MailType, data: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    """The template variables, with the visitor's data blanked if the form is confidential. A reply keeps its text."""
    if not applies(kind, settings):
        return dict(data)
    return _outline(data) | ({"message": data["message"]} if kind.answers_submission else {})


def message(kind: MailType, whole: Message, settings: Settings) -> Message:
    """The message, without files and Reply-To addresses if it goes to the staff of a confidential form."""
    is_bare = applies(kind, settings) and kind.for_staff
    return replace(whole, files=(), reply_to=None, reply_name="", listening_at=None) if is_bare else whole


def chat_fields(fields: Fields, settings: Settings) -> Fields:
    return () if settings.confidential else fields


def must_be_rendered_again(mail: Mail, settings: Settings) -> bool:
    """Whether a mail's form is confidential now, but was not when the mail was rendered."""
    return applies(mail.type, settings) and not mail.is_confidential


def _outline(data: Mapping[str, Any]) -> dict[str, Any]:
    blanks: dict[str, Any] = {name: [] if name in _LISTS else None for name in data}
    kept = blanks | {name: value for name, value in data.items() if name in _OUTLINE}
    return kept | ({"posts": [_outline(post) for post in data["posts"]]} if "posts" in data else {})
