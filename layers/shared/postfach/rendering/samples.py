"""Made-up data, for previews and for trying a template before it is saved."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, Self

from postfach.domain.address import Address
from postfach.domain.forms.submission import Fields, File, Submission
from postfach.domain.mail.mail_types import MailType
from postfach.rendering import enquiry_data
from postfach.rendering.enquiry_data import Enquiry, Words


class Blank(str):
    """A sample value for data that only an application knows. It renders as `[name]`, and tolerates any operation."""

    name: str

    def __new__(cls, name: str) -> Self:
        blank = super().__new__(cls, f"[{name[:200]}]")
        blank.name = name[:200]
        return blank

    def __iter__(self) -> Iterator[str]:
        return iter([Blank(f"{self.name}.1"), Blank(f"{self.name}.2")])

    def __lt__(self, other: object) -> bool:
        return True

    __le__ = __gt__ = __ge__ = __lt__


def data(kind: MailType, now: datetime, sparse: bool = False, chosen: Fields = ()) -> dict[str, Any]:
    """Sample data for a mail type. With `sparse`, it is as when an application sends only what it must.

    `chosen` are further fields for the enquiry.
    """
    message = "Hello,\n\ncould you send us a quote for a new website?\nWe would like to start in May."
    fields = {"name": "Ada Example", "email": "ada@example.org", "phone": "+49 30 0000000", "message": message}
    inbox = "https://forms.example.com/admin/inbox"
    post = {"name": fields["name"], "email": fields["email"], "excerpt": message[8:52], "created_at": now, "url": inbox}
    mark_url = "https://forms.example.com/f/contact/mark/7f3a9c"
    post |= {"mark_url": mark_url, "reason": Words("spam_reason.bot")}
    files = () if sparse else (File(0, "files", "briefing.pdf", 84_000), File(1, "files", "photos.zip", 18_400_000))
    submission = Submission((*fields.items(), *chosen), "", Address(fields["email"]), files=files)
    everything = {
        **enquiry_data.variables(Enquiry(submission, files[:1], dict.fromkeys(files[1:], inbox))),
        "name": fields["name"],
        "email": fields["email"],
        "subject": "A quote for a new website",
        "message": "Thank you for your enquiry.\n\nWe will send you a quote by Friday.",
        "by": "grace@example.com",
        "form": "contact",
        "limit": 120,
        "since": now - timedelta(days=1),
        "until": now,
        "count": 3,
        "posts": [post | {"name": None, "email": None} if sparse else post],
        "senders": [] if sparse else [{"email": fields["email"], "count": 1}],
        "more": 2,
        "url": inbox,
        "mark_url": mark_url,
        "code": "482913",
        "expires_at": now + (kind.lifetime or timedelta()),
        "login_url": "https://www.example.com/login",
        "reset_url": "https://www.example.com/reset/7f3a9c",
        "ip": "203.0.113.7",
        "location": "Köln",
        "device": "Firefox on Linux",
        "reason": "You asked us to close it.",
    }
    left_out = set(kind.optional) - set(kind.credentials) if sparse else set()
    return {name: None if name in left_out else everything[name] for name in kind.variables}
