"""A backlog, with codes and another tenant's posts arriving. Time passes as in AWS: by calls, pauses and CPU."""

import base64
import heapq
import itertools
import random
import time
from datetime import timedelta
from typing import NamedTuple

from postfach.foundation import topology
from postfach.foundation.topology import DISPATCHER, HANDLER, PREPARER
from postfach.local import payloads
from tests.bench import sample
from tests.bench.figures import CALL_SECONDS, ONE_CORE_MB, SEND_SECONDS
from tests.harness.data.example import SHOP
from tests.harness.stack import faults

SEND_RATE = 14
# The seconds between two looks at the stream, and how fast a function is taken to upload.
_POLL, _BYTES_A_SECOND = 0.25, 70e6
_MINUTE = timedelta(minutes=1)


class Drained(NamedTuple):
    # The seconds from each code's or post's request to its mail.
    codes: list
    posts: list
    # The most messages that were in the ordinary queue at once.
    deepest: int
    # Ordinary mails a second.
    rate: float


def events(postfach, mails):
    """An application's events, each rendered from a template. This and the next ones yield after each request."""
    for number in range(mails):
        yield postfach.send("password.changed", account=number, email=f"person{number}@example.org")


def batches(postfach, mails):
    postfach.configure(SHOP | {"mails_per_day": 2 * mails})
    for _ in range(mails // 100):
        assert postfach.emails(sample.batch(), "/batch").status == 200
        yield


def large_copies(postfach, mails):
    """Mails to 50 recipients, with a file of 4 MB."""
    postfach.configure(SHOP)
    for number in range(mails // 50):
        file = {"filename": "catalogue.pdf", "content": base64.b64encode(random.randbytes(4_000_000)).decode()}
        yield postfach.compose(to=[f"person{number}.{n}@example.org" for n in range(50)], attachments=[file])


def reminders(postfach, mails):
    """Booked one by one, so that no API sees a burst. They are all due at the first run of the schedules."""
    postfach.configure(SHOP)
    start = postfach.clock.now() + timedelta(days=1)
    for number in range(mails):
        postfach.compose(to=f"person{number}@example.org", scheduled_at=(start + _MINUTE).isoformat())
        postfach.prepare()
        postfach.clock.sleep(10)
    postfach.clock.time = start
    yield


class Backlog:
    """Each worker has a time of its own, and the one that is furthest behind goes next.

    With `counts_cpu`, this thread's CPU passes too, slowed down to the share of a core that the function's size gets.
    """

    def __init__(self, postfach, send_rate=SEND_RATE, paused_seconds=0, counts_cpu=False):
        self.postfach, self.clock, self.send_rate = postfach, postfach.clock, send_rate
        self.queues, self.streams = {False: [], True: []}, {HANDLER: [], PREPARER: []}
        self.deepest, self.sent, self.codes, self.posts = 0, {}, {}, {}
        self.resumed = self.clock.now() + timedelta(seconds=paused_seconds)
        self._order, self._counts_cpu, self._slowdown, self._cpu_counted = itertools.count(), counts_cpu, 0, 0
        if counts_cpu:
            self._warm_up()
        postfach.redeploy(send_rate=send_rate)
        postfach.interceptors.append(self._aws)

    def drain(self, mails, seconds, source=events):
        """Sends the source's mails, and at each of `seconds` a code and a post."""
        start = self._load(source(self.postfach, mails))
        dispatchers = range(topology.dispatchers(self.send_rate))
        workers = [
            *(self._streaming(function) for function in self.streams),
            *(self._scheduled(function) for function in self.streams),
            *(self._dispatching(express) for express in (False, True) for _ in dispatchers),
            self._arriving(
                start, seconds, self.codes, lambda: self.postfach.send("login.code_issued", {"code": "482913"})
            ),
            self._arriving(start, seconds, self.posts, lambda: self.postfach.submit(form="other")),
        ]
        turns = [(start, number, worker, {}) for number, worker in enumerate(workers)]
        while len(self.sent) < mails + 2 * len(seconds):
            self.clock.time, number, worker, self.postfach.wiring.built = heapq.heappop(turns)
            assert self.clock.time < start + timedelta(hours=1), "The backlog does not drain."
            next(worker)
            self._read_stream()
            self.postfach.calls.clear()
            self.postfach.ses.reset(self.clock)
            heapq.heappush(turns, (self.clock.time, number, worker, self.postfach.wiring.built))
        by_event = {mail[:26]: at for mail, at in self.sent.items()}
        codes, posts = (
            [(by_event[event] - at).total_seconds() for event, at in kind.items()] for kind in (self.codes, self.posts)
        )
        backlog = sorted(at for mail, at in self.sent.items() if mail[:26] not in self.codes | self.posts)
        meanwhile = sum(backlog[0] <= by_event[post] <= backlog[-1] for post in self.posts)
        rate = (mails + meanwhile) / (backlog[-1] - max(start, backlog[1])).total_seconds()
        return Drained(codes, posts, self.deepest, rate)

    def _warm_up(self):
        """Imports and clients are a cold start's cost, which the benchmark measures."""
        self.postfach.submit()
        self.postfach.send("password.changed")
        self.postfach.run()

    def _load(self, requests):
        """Makes all requests at one moment, and returns that moment."""
        start = None
        for _ in requests:
            self.clock.time = start = start or self.clock.now()
            self._read_stream()
        return start

    def _invoke(self, function, payload):
        self._slowdown, self._cpu_counted = self._counts_cpu * ONE_CORE_MB / function.memory_mb, time.thread_time()
        self.postfach.invoke(function, payload)
        self._let_cpu_pass()
        self._slowdown = 0

    def _let_cpu_pass(self):
        before, self._cpu_counted = self._cpu_counted, time.thread_time()
        self.clock.sleep((self._cpu_counted - before) * self._slowdown)

    def _arriving(self, start, seconds, issued_at, request):
        for second in seconds:
            self.clock.time = start + timedelta(seconds=second)
            yield
            issued = self.clock.now()
            issued_at[request()] = issued
            yield
        self.clock.sleep(86400)
        yield

    def _streaming(self, function):
        while True:
            batch = self._take(self.streams[function], topology.STREAM_BATCH)
            if batch:
                self._invoke(function, {"Records": batch})
            self.clock.sleep(0 if batch else _POLL)
            yield

    def _scheduled(self, function):
        while True:
            began = self.clock.now() + _MINUTE
            self.clock.time = began
            yield
            self._invoke(function, payloads.SCHEDULE)
            self.clock.time = began

    def _dispatching(self, express):
        while True:
            mails = self._take(self.queues[express], topology.EXPRESS_BATCH if express else topology.QUEUE_BATCH)
            if mails:
                self._invoke(DISPATCHER, payloads.queue({"MessageId": mail, "Body": mail} for mail in mails))
            self.clock.sleep(0 if mails else 0.05)
            yield

    def _take(self, waiting, most):
        taken = []
        while waiting and waiting[0][0] <= self.clock.now() and len(taken) < most:
            taken.append(heapq.heappop(waiting)[-1])
        return taken

    def _read_stream(self):
        records = self.postfach.changes() if self.postfach.calls else []
        for function, waiting in self.streams.items():
            for record in (record for batch in payloads.stream(function, records) for record in batch["Records"]):
                heapq.heappush(waiting, (self.clock.now(), next(self._order), record))

    def _aws(self, call, **_):
        self._let_cpu_pass()
        self.clock.sleep(SEND_SECONDS if call.operation == "SendEmail" else CALL_SECONDS)
        if call.operation == "SendMessageBatch":
            express = call.parameters["QueueUrl"] == self.postfach.environment.express_queue
            for entry in call.parameters["Entries"]:
                heapq.heappush(
                    self.queues[express],
                    (
                        self.clock.now() + timedelta(seconds=entry["DelaySeconds"]),
                        next(self._order),
                        entry["MessageBody"],
                    ),
                )
            self.deepest = max(self.deepest, len(self.queues[False]))
            return faults.answering(200, {})
        if call.operation == "GetQueueAttributes":
            return faults.answering(200, {"Attributes": {"ApproximateNumberOfMessages": str(len(self.queues[False]))}})
        if call.operation == "SendEmail":
            if self.clock.now() < self.resumed:
                return faults.answering(400, {"Error": {"Code": "SendingPausedException"}})
            # The request has the mail in base64.
            self.clock.sleep(len(call.parameters["Content"]["Raw"]["Data"]) * 4 / 3 / _BYTES_A_SECOND)
            mail = call.parameters["EmailTags"][0]["Value"]
            assert mail not in self.sent, "A mail went out twice."
            self.sent[mail] = self.clock.now()
            # Signing and writing the request take CPU, so then it is really made.
            return None if self._counts_cpu else faults.answering(200, {"MessageId": "id"})
        return None
