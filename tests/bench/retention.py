"""The longest request of the admin's retention button, which goes on until all of a large inbox is deleted."""

import time

from tests.bench.figures import CALL_SECONDS
from tests.bench.scale import store_submissions
from tests.harness.stack import shortcut
from tests.harness.users.admin import Person

_ENQUIRIES = 50_000


def longest_request(postfach):
    store_submissions(postfach, _ENQUIRIES, read=True)
    postfach.clock.sleep(2 * 86400)
    postfach.configure({"retention_days": 1})
    agency, requests, is_finished, cpu = Person.invited(postfach, scope="system"), [], False, 0

    def answer(**hook):
        """Lets the fake clock pass by the assumed wait and by Postfach's own CPU, without the emulator's."""
        nonlocal cpu
        postfach.clock.sleep(CALL_SECONDS + time.thread_time() - cpu)
        answered = shortcut.answer(**hook)
        cpu = time.thread_time()
        return answered

    postfach.interceptors.append(answer)
    while not is_finished:
        began, cpu = postfach.clock.seconds(), time.thread_time()
        is_finished = "retention_applied" in agency.post("/admin/settings/retention?scope=acme").headers["Location"]
        requests.append(postfach.clock.seconds() - began)
        postfach.calls.clear()
    figure = f"{max(requests):.1f} s of {len(requests)} requests"
    yield f"Longest request of a retention, {_ENQUIRIES:,} enquiries", figure, "at most 10 s"
