"""The mail log's pages: the list by status, and one mail with its retry and cancel actions."""

from functions.admin import filters, paging
from functions.admin.admin_request import AdminRequest
from functions.admin.browser_request import FRAMED_POLICY
from postfach.domain.address import Address
from postfach.domain.errors import NotFound
from postfach.domain.mail.mail import MailFilter, MailJob, position
from postfach.domain.tenancy.actor import Role
from postfach.operations.mail import canceling, mail_log, retries
from postfach.operations.monitoring import attention
from postfach.operations.webhooks import webhooks
from postfach.runtime.web import Response

_TABS = ("", "scheduled", "pending", "deferred", "sent", "failed", "bounced", "canceled")


def mails(request: AdminRequest) -> Response:
    show = request.query("show") if request.query("show") in _TABS else ""
    window, wanted = filters.window(request, request.query("before")), request.query("q").strip()
    found = mail_log.newest(request.actor, request.scope, window, MailFilter(show) if show else None, wanted)
    # The overview's counters omit mails that need no attention, and so does the list that they link to.
    is_narrowed = bool(show) and request.query("only") == "attention"
    page = paging.page(
        request,
        found,
        position,
        lambda job: mail_log.matches(job, wanted) and (not is_narrowed or attention.matters(job, MailFilter(show))),
    )
    tabs = [tab for tab in _TABS if request.has_application or tab not in ("scheduled", "canceled")]
    return request.show(
        "mails", page=page, entries=mail_log.entries(page.rows), tabs=tabs, show=show, is_narrowed=is_narrowed
    )


def mail(request: AdminRequest, identifier: str) -> Response:
    job, body = (
        mail_log.get(request.actor, identifier),
        mail_log.content(request.actor, request.bucket, identifier),
    )
    request.follow(job.scope)
    can_cancel = request.may(Role.ADMIN, job.scope) and canceling.is_unsent(job)
    (entry,), calls = mail_log.entries([job]), webhooks.calls_about(request.actor, job)
    return request.show("mail", mail=job, entry=entry, body=body, calls=calls, can_cancel=can_cancel)


def content(request: AdminRequest, identifier: str) -> Response:
    body = mail_log.content(request.actor, request.bucket, identifier)
    if not body:
        raise NotFound("missing.page")
    headers = {
        "Content-Security-Policy": FRAMED_POLICY,
        "Referrer-Policy": "no-referrer",
        "X-DNS-Prefetch-Control": "off",
    }
    return Response(200, "text/html; charset=utf-8", body.html, headers)


def retry(request: AdminRequest, identifier: str) -> Response:
    job = send_again(request, identifier)
    return request.done(f"mails/{identifier}", "rescheduled" if job.is_scheduled else "retried")


def send_again(request: AdminRequest, mail_id: str) -> MailJob:
    """Retries a mail as the "Send again" form specifies. The mail's page and the enquiry's page both have that form."""
    to = Address.parse(request.field("to")) if request.field("to") else None
    seen = retries.Seen(request.number("round"), request.field("seen") or None)
    return retries.retry(request.actor, mail_id, to, seen=seen)


def cancel(request: AdminRequest, identifier: str) -> Response:
    """Cancels every copy of the mail."""
    job = mail_log.get(request.actor, identifier)
    canceled = canceling.cancel(request.actor, job.event)
    message = "canceled_unsure" if any(one.may_have_left for one in canceled) else "canceled"
    return request.done(f"mails/{identifier}", message, count=len(canceled))
