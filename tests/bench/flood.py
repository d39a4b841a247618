"""A day of one bot at the gateway's throttle, on one form with the default limits."""

import itertools
import random
import string

from postfach import topology
from postfach.domain.settings import Settings
from tests.bench import bill

_REQUESTS = 100 * 86_400
# The run has this share of the default allowance, and is scaled up. That overcounts the mails, whose limits stay.
_SHARE = 0.04
_REFUSALS = 300
_ACCESS_LOG_BYTES = 140


def flood(postfach):
    postfach.redeploy(form_cache_seconds=30, send_rate=14)
    numbers, meter = itertools.count(), bill.Meter(postfach)
    postfach.configure(send_confirmation=True, posts_per_day=int(_SHARE * Settings().posts_per_day))

    def post(text):
        number = next(numbers)
        postfach.clock.sleep(0.01)
        meter.used["API Gateway"] += 1
        return postfach.post({"email": f"p{number}@example.org", "message": text}, ip=f"2001:db8:{number:x}::1")

    def until_refused(text):
        while post(text).status == 200:
            postfach.run()
        postfach.wait(3700)
        postfach.clock.sleep(91 * 86_400)
        postfach.schedule(topology.CLEANUP)

    for title, size in (("short posts", 200), ("posts of 128 KB", 130_000)):
        # Random letters, which storing hardly compresses.
        text = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=size))
        stored = sum(meter.run(lambda text=text: until_refused(text)).values()) / _SHARE
        while post(text).status == 200:
            pass
        one = sum(meter.run(lambda text=text: [post(text) for _ in range(_REFUSALS)]).values()) / _REFUSALS
        refused = _REQUESTS * (one + _ACCESS_LOG_BYTES * bill.PRICES["Logs"])
        gateway = _REQUESTS * bill.PRICES["API Gateway"]
        parts = f"stored ${stored:.2f}, refused ${refused:.2f}, of which the gateway ${gateway:.2f}"
        yield f"A day's flood of {title}", f"${stored + refused:.2f}", parts
        postfach.clock.sleep(86_400)
