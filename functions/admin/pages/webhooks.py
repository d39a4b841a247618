"""Webhooks: adding, testing and removing one, and its calls."""

from itertools import islice

from functions.admin import paging
from functions.admin.admin_request import AdminRequest
from postfach.domain.errors import Invalid
from postfach.domain.tenancy.scope import Scope
from postfach.domain.webhooks.webhook import Format, Topic
from postfach.operations.webhooks import webhooks
from postfach.runtime.web import Response


def listing(request: AdminRequest) -> Response:
    found = webhooks.within(request.actor, request.scope)
    return request.show("webhooks", webhooks=found, formats=Format, topics=Topic)


def add(request: AdminRequest) -> Response:
    scope = Scope.parse(request.field("within") or request.scope)
    topics, format_ = [one for one in Topic if one in request.fields("topic")], request.choice("format", Format)
    if not topics:
        raise Invalid("webhook.no_topic", "topic")
    added = webhooks.add(request.actor, scope, request.field("url").strip(), topics, format_, request.is_local)
    # A chat service checks no signature, so its webhook's secret is not shown.
    if added.is_chat:
        return request.done(f"webhooks/{added.id}", "webhook_added")
    return request.show("secret", section=f"webhooks/{added.id}", secret=added.secret, identifier=added.id)


def log(request: AdminRequest, identifier: str) -> Response:
    webhook = webhooks.get(request.actor, identifier)
    request.follow(webhook.scope)
    calls = list(islice(webhooks.log(request.actor, identifier), paging.ROWS))
    response = request.show("webhook", webhook=webhook, calls=calls)
    # The page reloads itself until a test has its answer.
    if any(job.payload.topic is None and not job.finished for job in calls) or request.query("done") == "tested":
        response.headers["Refresh"] = f"2; url={request.url(f'webhooks/{identifier}')}"
    return response


def test(request: AdminRequest, identifier: str) -> Response:
    webhooks.test(request.actor, identifier)
    return request.done(f"webhooks/{identifier}", "tested")


def retry(request: AdminRequest, identifier: str) -> Response:
    webhooks.get(request.actor, identifier)
    webhooks.retry(request.actor, request.field("call"), request.number("round"))
    return request.done(f"webhooks/{identifier}", "call_retried")


def remove(request: AdminRequest, identifier: str) -> Response:
    webhooks.remove(request.actor, identifier)
    return request.done("webhooks", "webhook_removed")
