"""A day of one bot at the gateway's throttle, on one form with the default limits."""

import itertools
import random
import string
from functools import partial

from postfach.domain.tenancy.settings import Settings
from postfach.foundation import topology
from tests.bench import bill
from tests.harness.data.example import BROWSER

_REQUESTS = 100 * 86_400
# The run has this share of the default allowance, and is scaled up. That overcounts the mails, whose limits stay.
_SHARE = 0.04
_REFUSALS = 300
_ACCESS_LOG_BYTES = 140


def flood(postfach):
    postfach.redeploy(form_cache_seconds=30, send_rate=14)
    numbers, meter = itertools.count(), bill.Meter(postfach)
    postfach.configure(send_confirmation=True, posts_per_day=int(_SHARE * Settings().posts_per_day))

    def post(text, foreign):
        number = next(numbers)
        postfach.clock.sleep(0.01)
        meter.used["API Gateway"] += 1
        headers = BROWSER | {"origin": f"https://{number}.example" if foreign else None}
        postfach.post({"email": f"p{number}@example.org", "message": text}, ip=f"2001:db8:{number:x}::1", **headers)

    def is_stored(text, foreign):
        """A post from a wrong origin gets the same answer either way."""
        before = len(postfach.calls)
        post(text, foreign)
        return any(call.operation == "TransactWriteItems" for call in postfach.calls[before:])

    def until_refused(text, foreign):
        while is_stored(text, foreign):
            postfach.run()
        postfach.wait(3700)
        postfach.clock.sleep(91 * 86_400)
        postfach.schedule(topology.CLEANUP)

    def refuse(text, foreign):
        for _ in range(_REFUSALS):
            post(text, foreign)

    floods = (
        ("short posts", 200, False),
        ("posts of 128 KB", 130_000, False),
        ("128 KB, ever new origins", 130_000, True),
    )
    for title, size, foreign in floods:
        # Random letters, which storing hardly compresses.
        text = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=size))
        stored = sum(meter.run(partial(until_refused, text, foreign)).values()) / _SHARE
        while is_stored(text, foreign):
            pass
        one = sum(meter.run(partial(refuse, text, foreign)).values()) / _REFUSALS
        refused = _REQUESTS * (one + _ACCESS_LOG_BYTES * bill.PRICES["Logs"])
        gateway = _REQUESTS * bill.PRICES["API Gateway"]
        parts = f"stored ${stored:.2f}, refused ${refused:.2f}, of which the gateway ${gateway:.2f}"
        yield f"A day's flood of {title}", f"${stored + refused:.2f}", parts
        postfach.clock.sleep(86_400)
