"""What may be shown of a record. Codes and login links are in none of these."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import asdict

from postfach.domain.address import Address
from postfach.domain.event import Event
from postfach.domain.mail import Attempt, Mail
from postfach.domain.submission import Submission
from postfach.operations.personal_data import Left

View = dict[str, Any]


def submission(event: Event, posted: Submission) -> View:
    return {
        "id": event.id,
        "form": event.scope.form,
        "scope": event.scope,
        "created_at": event.created_at,
        "expires_at": event.expires_at,
        "email": event.email,
        "languages": event.languages,
        "spam_reason": posted.spam_reason,
        "summarised": posted.summarised,
        "state": event.state,
        "ip_hash": posted.ip_hash,
        "user_agent": posted.user_agent,
        "fields": posted.fields,
        "files": posted.files,
    }


def event(other: Event, with_data: bool) -> View:
    names = ("id", "scope", "type", "created_at", "expires_at", "email", "languages", "template")
    return {name: getattr(other, name) for name in names} | {"data": other.data if with_data else {}}


def mail(sent: Mail) -> View:
    names = ("id", "event", "scope", "created_at", "template", "to", "status", "delivery", "retry_count")
    answer = sent.detail or "".join(attempt.answer for attempt in sent.attempts_to(sent.to)[-1:])
    return {name: getattr(sent, name) for name in (*names, "sent_at", "failed_at", "reason")} | {"answer": answer}


def mail_for(person: Address, sent: Mail) -> View:
    """Only this person's share of it. The provider's answers quote the address that they are about."""
    own = {"to": person, "attempts": _attempts(sent, sent.attempts_to(person))}
    if sent.to.digest != person.digest:
        return {name: getattr(sent, name) for name in ("id", "scope", "template")} | own
    return {name: value for name, value in mail_in_full(sent).items() if name != "data"} | own


def mail_in_full(sent: Mail) -> View:
    more = ("provider_id", "not_before", "deadline", "versions", "fallbacks", "data")
    return mail(sent) | {name: getattr(sent, name) for name in more} | {"attempts": _attempts(sent, sent.attempts)}


def left(remains: Left) -> View:
    return asdict(remains) | {"mentions": [entry.event.id for entry in remains.mentions]}


def _attempts(sent: Mail, attempts: Iterable[Attempt]) -> list[View]:
    return [{"at": one.at, "to": one.to or sent.to, "outcome": one.verdict, "answer": one.answer} for one in attempts]
