"""django-anymail's Resend backend, without a Django project."""

import django
from anymail.backends.resend import EmailBackend
from anymail.message import AnymailMessage
from django.conf import settings

settings.configure(DEFAULT_FROM_EMAIL="Shop <billing@shop.example.com>")
django.setup()


def message(url, key, **fields):
    backend = EmailBackend(api_url=url, api_key=key)
    return AnymailMessage(body="Hello", connection=backend, tags=["invoice"], metadata={"order": 7}, **fields)
