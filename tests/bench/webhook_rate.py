"""How fast the worker gets through one `json` webhook's backlog, by the real clock."""

import time
from datetime import UTC, datetime
from urllib.request import urlopen

from functions.webhook.backlog import MAX_BATCH
from infra import bundles
from postfach.foundation import topology
from postfach.local import payloads
from postfach.store.webhooks import calls
from tests.bench import sample
from tests.bench.cold_start import first_invocation
from tests.bench.figures import CALL_SECONDS, ONE_CORE_MB
from tests.harness.servers.receiver import Receiver

_CALLS, _PLAIN_CALLS, _RECEIVER_SECONDS = 200, 8, 0.25
# The assumed wait for a call's claim and its outcome.
_WRITES_SECONDS = 2 * CALL_SECONDS


def calls_a_second(postfach):
    built, arrivals = bundles.build(for_this_machine=True), []

    def answer_slowly(connection):
        arrivals.append(time.monotonic())
        time.sleep(_RECEIVER_SECONDS)
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")

    def rate():
        return len(arrivals) / (arrivals[-1] + _RECEIVER_SECONDS - arrivals[0])

    def work(call):
        return first_invocation(postfach, "webhook", payloads.queue([{"MessageId": call, "Body": call}]), built)

    def backlog(size):
        posts = [postfach.submit(sample.enquiry()) for _ in range(size)]
        postfach.prepare()
        return calls.of_event(posts[0])[0].id

    postfach.clock.time = datetime.now(UTC)
    postfach.configure(**sample.UNLIMITED)
    with Receiver() as receiver:
        receiver.answers = [answer_slowly] * (_PLAIN_CALLS + 1 + _CALLS)
        for _ in range(_PLAIN_CALLS):
            urlopen(receiver.url, b"{}").close()
        baseline = f"{rate():.1f} a second one after another"
        postfach.cli("webhooks", "add", "acme", receiver.url)
        start_seconds = work(backlog(1))["seconds"]
        first = backlog(_CALLS)
        arrivals.clear()
        cpu_seconds = (work(first)["seconds"] - start_seconds) / (_CALLS - 1)
    assert len(arrivals) == _CALLS
    yield f"Calls to a receiver that takes {_RECEIVER_SECONDS} s", f"{rate():.1f} a second", baseline
    own_seconds = cpu_seconds * ONE_CORE_MB / topology.WEBHOOK.memory_mb + _WRITES_SECONDS
    yield (
        f"The same, modelled at {topology.WEBHOOK.memory_mb} MB",
        f"{1 / (own_seconds + _RECEIVER_SECONDS / MAX_BATCH):.1f} a second",
        f"{cpu_seconds * 1000:.1f} ms of CPU a call",
    )
