"""django-anymail's Resend backend, without a Django project."""

import django
from anymail.backends.resend import EmailBackend
from anymail.message import AnymailMessage
from django.conf import settings
from django.test import RequestFactory

settings.configure(DEFAULT_FROM_EMAIL="Shop <billing@shop.example.com>")
django.setup()


def tracked(call, secret):
    """What Anymail's view makes of a webhook's call."""
    from anymail.webhooks.resend import ResendTrackingWebhookView

    view = ResendTrackingWebhookView(signing_secret=secret)
    headers = {name: value for name, value in call.headers.items() if name.startswith("svix-")}
    request = RequestFactory().post("/", call.body, "application/json", headers=headers)
    view.validate_request(request)
    (event,) = view.parse_events(request)
    return event


def message(url, key, **fields):
    backend = EmailBackend(api_url=url, api_key=key)
    return AnymailMessage(body="Hello", connection=backend, tags=["invoice"], metadata={"order": 7}, **fields)
