"""The submissions, and what can be done with one."""

from functions.admin import filters
from functions.admin.admin_request import AdminRequest
from functions.admin.routes import Routes
from postfach.domain.address import Address
from postfach.domain.errors import Invalid
from postfach.operations import replies, submissions, triage
from postfach.runtime import web
from postfach.runtime.web import Response

routes = Routes()


@routes.get("/inbox")
def inbox(request: AdminRequest) -> Response:
    try:
        page, older = filters.paged(filters.entries(request, request.query("before")), lambda entry: entry.event.id)
    except Invalid:
        return request.page(
            "inbox", 422, entries=[], older=None, filters=filters.given(request), error=request.t("error.filter")
        )
    return request.page("inbox", entries=page, older=older, filters=filters.given(request))


@routes.get("/inbox/<identifier>")
def submission(request: AdminRequest, identifier: str, status: int = 200, **shown: str) -> Response:
    entry = submissions.get(request.actor, identifier)
    mails = submissions.mails_of(entry)
    return request.page(
        "submission",
        status,
        event=entry.event,
        submission=entry.submission,
        fields=submissions.labelled_fields(entry, request.language),
        mails=mails,
        reply_to=replies.recipient(entry, mails),
        withheld=triage.is_withheld(entry.event),
        **shown,
    )


@routes.get("/inbox/<identifier>/files/<number>")
def file(request: AdminRequest, identifier: str, number: str) -> Response:
    return web.redirect(submissions.download_url(request.actor, request.wiring.bucket, identifier, number))


@routes.post("/inbox/<identifier>/reply")
def reply(request: AdminRequest, identifier: str) -> Response:
    try:
        to = Address.parse(request.field("to")) if request.field("to") else None
        _, is_new = replies.send(request.actor, identifier, request.field("message"), to)
    except Invalid as error:
        key = "error.suppressed" if isinstance(error, replies.Suppressed) else "error.reply"
        return submission(request, identifier, 422, error=request.t(key, longest=replies.MAX_LENGTH))
    return request.done(f"inbox/{identifier}", "replied" if is_new else "replied_before")


@routes.post("/inbox/<identifier>/release")
def release(request: AdminRequest, identifier: str) -> Response:
    if triage.is_withheld(submissions.get(request.actor, identifier).event):
        triage.release(request.actor, identifier)
    return request.done(f"inbox/{identifier}", "released")


@routes.post("/inbox/<identifier>/delete")
def delete(request: AdminRequest, identifier: str) -> Response:
    submissions.delete(request.actor, request.wiring.bucket, identifier)
    return request.done("inbox", "deleted")
