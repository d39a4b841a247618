"""The submissions, and what can be done with one."""

import secrets

from functions.admin import filters
from functions.admin.downloads import download
from functions.admin.visit import Routes, Visit
from postfach.domain.errors import Invalid, NotFound
from postfach.operations import submissions
from postfach.runtime.web import Answer

routes = Routes()


@routes.get("/inbox")
def inbox(visit: Visit) -> Answer:
    try:
        page, older = filters.paged(filters.entries(visit, visit.query("before")), lambda entry: entry.event.id)
    except Invalid:
        return visit.page(
            "inbox", 422, entries=[], older=None, filters=filters.given(visit), error=visit.t("error.filter")
        )
    return visit.page("inbox", entries=page, older=older, filters=filters.given(visit))


@routes.get("/inbox/<identifier>")
def submission(visit: Visit, identifier: str, status: int = 200, **shown: str) -> Answer:
    entry = submissions.get(visit.actor, identifier)
    return visit.page(
        "submission",
        status,
        event=entry.event,
        submission=entry.submission,
        mails=submissions.mails_of(entry),
        withheld=submissions.is_withheld(entry.event),
        token=secrets.token_hex(8),
        **shown,
    )


@routes.get("/inbox/<identifier>/files/<number>")
def file(visit: Visit, identifier: str, number: str) -> Answer:
    if not (number.isdecimal() and len(number) < 4):
        raise NotFound
    found, content = submissions.file(visit.actor, identifier, int(number))
    return download(found.name, content)


@routes.post("/inbox/<identifier>/reply")
def reply(visit: Visit, identifier: str) -> Answer:
    try:
        submissions.reply(visit.actor, identifier, visit.field("message"), visit.field("token"))
    except Invalid:
        return submission(visit, identifier, 422, error=visit.t("error.reply", longest=submissions.MAX_REPLY_LENGTH))
    return visit.done(f"inbox/{identifier}", "replied")


@routes.post("/inbox/<identifier>/release")
def release(visit: Visit, identifier: str) -> Answer:
    if submissions.is_withheld(submissions.get(visit.actor, identifier).event):
        submissions.release(visit.actor, identifier)
    return visit.done(f"inbox/{identifier}", "released")


@routes.post("/inbox/<identifier>/delete")
def delete(visit: Visit, identifier: str) -> Answer:
    submissions.delete(visit.actor, identifier)
    return visit.done("inbox", "deleted")
