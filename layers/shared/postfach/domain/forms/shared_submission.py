"""A submission as other programs get it, from a webhook or from the API."""

from collections.abc import Callable
from datetime import datetime

from postfach.domain.event import Event
from postfach.domain.forms.submission import File, Submission
from postfach.domain.values import Value

FileUrl = Callable[[Event, File], str]


class SharedFile(Value):
    name: str
    size: int
    url: str


class SharedSubmission(Value):
    id: str
    tenant: str
    site: str
    form: str
    created_at: datetime
    email: str | None
    name: str | None
    # A field that was posted several times has a list of values.
    fields: dict[str, str | list[str]]
    files: list[SharedFile]


def share(event: Event, submission: Submission, url: FileUrl) -> SharedSubmission:
    values: dict[str, list[str]] = {}
    for name, value in submission.fields:
        values.setdefault(name, []).append(value)
    tenant, site, form = event.scope.names
    return SharedSubmission(
        event.id,
        tenant,
        site,
        form,
        event.created_at,
        submission.email and str(submission.email),
        submission.name or None,
        {name: listed if len(listed) > 1 else listed[0] for name, listed in values.items()},
        [SharedFile(file.name, file.size, url(event, file)) for file in submission.files],
    )
