"""A backlog, with codes and another tenant's posts arriving. Time passes as in AWS: by calls and pauses."""

import heapq
import itertools
from datetime import timedelta

from postfach import topology
from postfach.local import payloads
from postfach.topology import DISPATCHER, HANDLER, PREPARER
from tests.harness import faults
from tests.harness.example import SHOP

SEND_RATE = 14
# What a call to DynamoDB or SQS, a call to SES, and a look at the stream are taken to cost.
_CALL, _SEND, _POLL = 0.008, 0.08, 0.25
_MINUTE = timedelta(minutes=1)


class Backlog:
    """Each worker has a time of its own, and the one that is furthest behind goes next."""

    def __init__(self, postfach, paused_seconds=0):
        self.postfach, self.clock = postfach, postfach.clock
        self.queues, self.streams = {False: [], True: []}, {HANDLER: [], PREPARER: []}
        self.deepest, self.sent, self.codes, self.posts = 0, {}, {}, {}
        self.resumed = self.clock.now() + timedelta(seconds=paused_seconds)
        self._order = itertools.count()
        postfach.redeploy(send_rate=SEND_RATE)
        postfach.interceptors.append(self._aws)

    def drain(self, mails, seconds, scheduled=False):
        """Gives the seconds of each code and each post, the queue's greatest depth, and the ordinary mails' rate."""
        start = self._book(mails) if scheduled else self._send_at_once(mails)
        workers = [
            *(self._streaming(function) for function in self.streams),
            *(self._scheduled(function) for function in self.streams),
            *(self._dispatching(express) for express in (False, True) for _ in range(topology.dispatchers(SEND_RATE))),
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
            heapq.heappush(turns, (self.clock.time, number, worker, self.postfach.wiring.built))
        codes, posts = (
            [(self.sent[event] - at).total_seconds() for event, at in kind.items()] for kind in (self.codes, self.posts)
        )
        return (
            codes,
            posts,
            self.deepest,
            (mails + len(posts))
            / (max(self.sent.values()) - max(start, sorted(self.sent.values())[1])).total_seconds(),
        )

    def _send_at_once(self, mails):
        start = self.clock.now()
        for number in range(mails):
            self.postfach.send("password.changed", account=number, email=f"person{number}@example.org")
            self.clock.time = start
            self._read_stream()
        return start

    def _book(self, mails):
        """One by one, so that no API sees a burst. They are all due at the first run of the schedules."""
        self.postfach.configure(SHOP)
        start = self.clock.now() + timedelta(days=1)
        for number in range(mails):
            self.postfach.compose(to=f"person{number}@example.org", scheduled_at=(start + _MINUTE).isoformat())
            self.postfach.prepare()
            self.clock.sleep(10)
        self.clock.time = start
        return start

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
                self.postfach.invoke(function, {"Records": batch})
            self.clock.sleep(0 if batch else _POLL)
            yield

    def _scheduled(self, function):
        while True:
            began = self.clock.now() + _MINUTE
            self.clock.time = began
            yield
            self.postfach.invoke(function, payloads.SCHEDULE)
            self.clock.time = began

    def _dispatching(self, express):
        while True:
            mails = self._take(self.queues[express], topology.EXPRESS_BATCH if express else topology.QUEUE_BATCH)
            if mails:
                self.postfach.invoke(DISPATCHER, payloads.queue({"MessageId": mail, "Body": mail} for mail in mails))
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
        self.clock.sleep(_SEND if call.operation == "SendEmail" else _CALL)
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
            event = call.parameters["EmailTags"][0]["Value"][:26]
            assert event not in self.sent, "A mail went out twice."
            self.sent[event] = self.clock.now()
            return faults.answering(200, {"MessageId": "id"})
        return None
