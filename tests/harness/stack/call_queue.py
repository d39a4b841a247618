"""The FIFO queue of the calls with one worker, and receivers that take their time, all by the fake clock."""

from collections import defaultdict, deque
from unittest import mock

from postfach.foundation import topology
from postfach.local import payloads
from postfach.transport import webhook_client
from tests.harness.stack import faults

_DEDUPLICATION_SECONDS = 300


class CallQueue:
    """The stream and each minute's schedule go on while the worker waits for a receiver."""

    def __init__(self, postfach):
        self._postfach, self._clock = postfach, postfach.clock
        self.waiting, self.sent, self._sent_at = deque(), 0, {}
        # By a webhook's id: when each of its calls arrived. And how long each invocation of the worker took.
        self.arrivals, self.invocations = defaultdict(list), []
        # What the receivers answer first. After that, they accept.
        self.answers = []
        self._receivers, self._timers = {}, []
        self.after(60, self._schedule)
        postfach.interceptors.append(self._take)

    def webhook(self, scope, seconds, *options):
        """Adds a webhook whose receiver accepts each call after so many seconds. Gives its id."""
        url = f"http://127.0.0.1:1/{len(self._receivers)}"
        added = self._postfach.cli("webhooks", "add", scope, url, *options)["id"]
        self._receivers[url] = added, seconds
        return added

    def after(self, seconds, action):
        self._timers.append((self._clock.seconds() + seconds, action))

    def run(self, seconds):
        end = self._clock.seconds() + seconds
        self._postfach.run()
        with mock.patch.object(webhook_client, "post", self._receive):
            while (began := self._clock.seconds()) < end:
                if not self.waiting:
                    self._pass(min(end, *(at for at, _ in self._timers)) - began)
                    continue
                body = self.waiting.popleft()
                self._postfach.invoke(topology.WEBHOOK, payloads.queue([{"MessageId": body, "Body": body}]))
                self.invocations.append(self._clock.seconds() - began)

    def _take(self, call, **_):
        if call.operation != "SendMessage":
            return None
        identifier, now = call.parameters["MessageDeduplicationId"], self._clock.seconds()
        self.sent += 1
        if now - self._sent_at.get(identifier, 0) >= _DEDUPLICATION_SECONDS:
            self._sent_at[identifier] = now
            self.waiting.append(call.parameters["MessageBody"])
        return faults.answering(200, {})

    def _receive(self, url, *_, **__):
        webhook, seconds = self._receivers[url]
        self.arrivals[webhook].append(self._clock.seconds())
        self._pass(seconds)
        return self.answers.pop(0) if self.answers else webhook_client.Response(200, "HTTP 200")

    def _schedule(self):
        self.after(60, self._schedule)
        self._postfach.schedule()

    def _pass(self, seconds):
        end = self._clock.seconds() + seconds
        while (timer := min(self._timers, key=lambda one: one[0]))[0] <= end:
            self._timers.remove(timer)
            at, action = timer
            self._clock.sleep(max(0, at - self._clock.seconds()))
            action()
            self._postfach.run()
        self._clock.sleep(max(0, end - self._clock.seconds()))
