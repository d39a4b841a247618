"""From a request to its mail or call in the mailbox of a real `postfach dev`."""

import json
import random
import statistics
import tempfile
import time
from pathlib import Path
from urllib.request import Request, urlopen

from tests.bench import sample
from tests.harness.data.example import COMPOSED, SHOP
from tests.harness.servers.dev import Dev, eventually

_WARMING, _POSTS = 8, 100
# Their places in the mailbox's counts.
_MAILS, _CALLS = 0, 2
_CONFIG = '[tenants.a]\nsender_domains = ["shop.example.com"]\n'
_CONFIG += '[tenants.a.sites.s.forms.f]\nnotify = ["office@example.com"]\nposts_per_10_minutes = 1000\n'
_CONFIG += "notifications_per_hour = 1000\n"


def post_to_mailbox(postfach):
    postfach.redeploy(form_cache_seconds=30)
    postfach.submit(sample.enquiry())
    postfach.calls.clear()
    postfach.submit(sample.enquiry())
    yield "AWS round trips for a warm post", str(len(postfach.calls)), "1"

    postfach.configure(SHOP)
    postfach.compose()
    postfach.calls.clear()
    batch = [COMPOSED | {"to": f"person{number}@example.org"} for number in range(100)]
    assert postfach.emails(batch, "/batch", idempotency_key="batch").status == 200
    yield "AWS round trips for a batch of 100", str(len(postfach.calls)), "15 allowed"

    with tempfile.TemporaryDirectory() as folder:
        began = time.monotonic()
        with Dev(Path(folder), _CONFIG, "--tick", "10") as dev:
            yield "postfach dev is ready after", f"{time.monotonic() - began:.1f} s", "10 s allowed"
            headers = {"Authorization": f"Bearer {dev.cli('api-keys', 'create', 'a/s')['key']}"}
            composed = Request(f"{dev.url}/emails", json.dumps(COMPOSED).encode(), headers)

            def post():
                dev.submit("f", **sample.enquiry())

            yield "Post to mailbox, warm, p95", _p95(dev, post, _MAILS), "15 s when polled"
            yield (
                "Composed mail to mailbox, warm, p95",
                _p95(dev, lambda: urlopen(composed).close(), _MAILS),
                "0.5 s allowed",
            )
            dev.cli("webhooks", "add", "a", f"{dev.url}/mailbox/webhook")
            yield "Post to webhook, warm, p95", _p95(dev, post, _CALLS), "0.5 s allowed"


def _p95(dev, request, place):
    def arrived():
        return dev.get("/mailbox/counts").split(b"-")[place]

    seconds, pauses = [], random.Random(1)
    for _ in range(_WARMING + _POSTS):
        time.sleep(pauses.uniform(0, 0.1))
        before, began = arrived(), time.monotonic()
        request()
        eventually(lambda before=before: arrived() != before)
        seconds.append(time.monotonic() - began)
    return f"{statistics.quantiles(seconds[_WARMING:], n=20)[-1]:.2f} s"
