"""The API keys: creating one, revoking it, and canceling the mail that it has left behind."""

from functions.admin.admin_request import AdminRequest
from postfach.domain.tenancy.access import Ability
from postfach.domain.tenancy.scope import Scope
from postfach.operations.mail import canceling
from postfach.operations.tenancy import api_keys
from postfach.runtime.web import Response

# The most mails that one click cancels, well within the gateway's time limit.
_MAX_CANCELED = 1000


def listing(request: AdminRequest) -> Response:
    keys = api_keys.within(request.actor, request.scope)
    unsent = canceling.unsent_of_revoked_keys(request.actor, request.scope)
    return request.show("api_keys", keys=keys, new_id=api_keys.new_id(), unsent=unsent)


def create(request: AdminRequest) -> Response:
    site, can = Scope.parse(request.field("site")), request.choice("can", Ability)
    key, token = api_keys.create(request.actor, site, can, request.field("label"), request.field("new_id"))
    # The token must not be in a URL, so this page is the post's own answer.
    return request.show("secret", section="api-keys", secret=token, identifier=key.id)


def revoke(request: AdminRequest) -> Response:
    api_keys.revoke(request.actor, request.field("id"))
    return request.done("api-keys", "revoked")


def cancel(request: AdminRequest) -> Response:
    key = api_keys.revoke(request.actor, request.field("id"))
    canceled = canceling.cancel_all(request.actor, canceling.unsent(request.actor, key.site, key.id)[:_MAX_CANCELED])
    message = "canceled_unsure" if any(job.may_have_left for job in canceled) else "canceled"
    return request.done("api-keys", message, count=len(canceled))
