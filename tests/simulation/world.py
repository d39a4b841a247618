"""AWS at its worst. The table is the emulator's; the queues, SES, SNS and a webhook's receiver are played here."""

import base64
import contextlib
import importlib.util
import json
import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from types import SimpleNamespace
from unittest import mock

from botocore.awsrequest import AWSResponse
from botocore.exceptions import ConnectionClosedError, ReadTimeoutError

from postfach.foundation import topology
from postfach.foundation.topology import DISPATCHER, FEEDBACK, HANDLER, PREPARER
from postfach.local import payloads
from postfach.runtime.entry import Crashed
from postfach.store.mail import messages
from postfach.transport import webhook_client
from tests.harness.data.messages import Received
from tests.harness.servers import ses
from tests.harness.stack import faults, shortcut
from tests.harness.stack.faults import Crash

WRITES = {"PutItem", "DeleteItem", "UpdateItem", "TransactWriteItems", "BatchWriteItem"}
_WRITES = WRITES - {"BatchWriteItem"}
# What SES does with a try, and how often.
_OUTCOMES = {
    "accept": 60,
    "drop": 8,
    "unreachable": 10,
    "throttle": 8,
    "500": 4,
    "timeout": 3,
    "reject": 3,
    "unverified": 2,
}


def second_instance(function):
    """Its handler with module state of its own, as a second Lambda instance has."""
    spec = importlib.util.find_spec(function.handler.rpartition(".")[0])
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.lambda_handler


@dataclass
class Try:
    at: datetime
    outcome: str
    # Whether Postfach had been told of an earlier acceptance when this try was claimed.
    knew: bool


class World:
    def __init__(self, postfach, seed):
        self.postfach, self.clock, self.random = postfach, postfach.clock, random.Random(seed)
        self.tries, self.told, self.alerts, self.injected = defaultdict(list), set(), [], Counter()
        # Each is (when it arrives, what): a message, or an event from SES.
        self.queue, self.events = [], []
        self.taken, self.call_queue, self.called = {}, [], defaultdict(set)
        self.poisoned, self.stormy, self.stream_dead, self.paused_until = {}, True, False, self.clock.now()
        self._stale, self._worker, self._rival, self._nested = {}, None, second_instance(DISPATCHER), False
        postfach.errors_expected = True
        session = postfach.own_session()
        postfach.interceptors.append(self._before)
        session.register("after-call", self._after)
        session.register("before-send.sesv2.SendEmail", self._ses)

    def chance(self, name, probability):
        happens = self.stormy and self.postfach.function is not None and self.random.random() < probability
        self.injected[name] += happens
        return happens

    def insist(self, request):
        """Like a visitor or an application, it repeats itself until it hears of success. Gives the event's id."""
        while True:
            with contextlib.suppress(Crash):
                if (answer := request()).status != 503:
                    return answer.json["id"]

    def turn(self, seconds, schedule):
        self.clock.sleep(seconds)
        if schedule:
            self.invoke(HANDLER, payloads.SCHEDULE)
            self.invoke(PREPARER, payloads.SCHEDULE)
        # Once for the events, and once for the mails that they bring.
        self._stream()
        self._stream()
        arrived = iter(self._arrived(self.queue))
        while batch := list(islice(arrived, self.random.randint(1, topology.QUEUE_BATCH))):
            self._dispatch(batch)
        for mail, kind in self._arrived(self.events):
            self._feedback(mail, kind)
        for call in self._arrived(self.call_queue):
            with mock.patch.object(webhook_client, "post", self._receiver):
                self.invoke(topology.WEBHOOK, payloads.queue([{"MessageId": call, "Body": call}]))
        self.postfach.calls.clear()

    def _receiver(self, url, headers, body, *_, **__):
        if self.chance("receiver down", 0.2):
            return webhook_client.Response(503, "HTTP 503")
        self.called[headers["webhook-id"]].add(body)
        return webhook_client.Response(
            *((None, "No answer.") if self.chance("receiver silent", 0.1) else (200, "HTTP 200"))
        )

    def _send(self, queue, job, delay):
        for copy in range(0 if self.chance("lost message", 0.08) else 2 if self.chance("doubled message", 0.2) else 1):
            late = self.random.uniform(0, 200) if copy or self.chance("late message", 0.1) else 0
            queue.append((self._in(delay + late), job))

    def _stream(self):
        records = self.postfach.changes()
        self.injected["dead stream"] += self.stream_dead and bool(records)
        for function in () if self.stream_dead else (HANDLER, PREPARER):
            for batch in payloads.stream(function, records):
                self.invoke(function, batch)

    def _arrived(self, waiting):
        ready = [one for one in waiting if one[0] <= self.clock.now()]
        waiting[:] = [one for one in waiting if one[0] > self.clock.now()]
        self.random.shuffle(ready)
        return [what for _, what in ready]

    def invoke(self, function, payload, **how):
        """Gives its answer, or None if it crashed."""
        with contextlib.suppress(Crash, Crashed):
            return self.postfach.invoke(function, payload, **how) or {}
        return None

    def _dispatch(self, mails, **how):
        outer, self._worker = self._worker, SimpleNamespace(mails=mails, knew=set(), accepted=set())
        answer = self.invoke(DISPATCHER, payloads.queue([{"MessageId": mail, "Body": mail} for mail in mails]), **how)
        failed = mails if answer is None else [one["itemIdentifier"] for one in answer["batchItemFailures"]]
        self.queue += [(self._in(topology.VISIBILITY_SECONDS), mail) for mail in failed]
        self.told |= self._worker.accepted - set(failed)
        self._worker = outer

    def _feedback(self, tags, kind):
        mail, round_ = tags
        if self.invoke(FEEDBACK, payloads.ses_event(mail, round_, kind)) is not None:
            self.told.add(mail)

    def _in(self, seconds):
        return self.clock.now() + timedelta(seconds=seconds)

    def _before(self, call, **hook):
        if call.function == "dispatcher" and call.operation in _WRITES:
            # The last write before a send is its claim.
            self._worker.knew = self.told | self._worker.accepted
        if call.operation == "SendMessageBatch":
            for entry in call.parameters["Entries"]:
                self._send(self.queue, entry["MessageBody"], entry["DelaySeconds"])
            return faults.answering(200, {})
        if call.operation == "SendMessage":
            self._send(self.call_queue, call.parameters["MessageBody"], 0)
            return faults.answering(200, {})
        if call.operation == "Publish":
            if self.chance("SNS down", 0.2):
                raise faults.UNREACHABLE
            self.alerts.append((self.clock.now(), call.parameters["Message"]))
            return faults.answering(200, {})
        if call.operation == "TransactWriteItems" and any(
            self.poisoned.get(event, "") == call.function for event in _events_in(call)
        ):
            self.injected["poison"] += 1
            raise Crash
        if call.operation in _WRITES and self.chance("conflict", 0.02):
            return faults.conflict(call)
        if call.operation in _WRITES and self.chance("repeated write", 0.02):
            # The write goes through, its answer is lost, and the SDK makes it again.
            shortcut.answer(**hook)
        return None

    def _after(self, context, parsed, **_):
        call = context["call"]
        if call.parameters.get("IndexName") == topology.DUE.name and "Limit" in call.parameters:
            stage = str(call.parameters["ExpressionAttributeValues"][":0"]), call.parameters["Limit"]
            fresh = parsed["Items"]
            if self.chance("stale index", 0.15):
                parsed.update(Items=self._stale.get(stage, []), Count=len(self._stale.get(stage, [])))
            self._stale[stage] = fresh
        if self.chance("crash", 0.012):
            raise Crash
        if call.operation in _WRITES and self.chance("lost answer", 0.008):
            raise ReadTimeoutError(endpoint_url="")
        if not self._nested and call.function in ("dispatcher", "preparer", "handler") and self.chance("race", 0.05):
            self._race(call)

    def _race(self, call):
        """Another worker gets in between two calls of this one."""
        self._nested = True
        try:
            if call.function != "dispatcher":
                self.invoke(HANDLER if call.function == "handler" else PREPARER, payloads.SCHEDULE)
            for mail, kind in self._arrived(self.events):
                self._feedback(mail, kind)
            if call.function == "dispatcher":
                self._dispatch([self.random.choice(self._worker.mails)], handler=self._rival)
        finally:
            self._nested = False

    def _ses(self, request, **_):
        asked = json.loads(request.body)
        mail, _ = tags = [tag["Value"] for tag in asked["EmailTags"]]
        outcome = self.random.choices(list(_OUTCOMES), _OUTCOMES.values())[0] if self.stormy else "accept"
        outcome = "paused" if self.clock.now() < self.paused_until else outcome
        self.injected[f"SES {outcome}"] += 1
        self.tries[mail].append(Try(self.clock.now(), outcome, mail in self._worker.knew))
        self._worker.accepted |= {mail} if outcome == "accept" else set()
        if outcome in ("accept", "drop"):
            self.taken[mail] = Received(None, base64.b64decode(asked["Content"]["Raw"]["Data"]))
        if outcome in ("accept", "drop") and not self.chance("lost events", 0.15):
            delay = self.random.uniform(100, 900) if self.chance("late events", 0.2) else 0
            self.events += [(self._in(delay), (tags, kind)) for kind in ("Send", "Delivery")]
        errors = {
            "unreachable": faults.UNREACHABLE,
            "drop": ConnectionClosedError(endpoint_url=""),
            "timeout": ReadTimeoutError(endpoint_url=""),
        }
        if outcome in errors:
            raise errors[outcome]
        refusals = {
            "throttle": ses.THROTTLE,
            "500": ses.ERROR_500,
            "reject": ses.REJECT,
            "paused": ses.PAUSED,
            "unverified": ses.unverified("x@example.org"),
        }
        status, code, message = refusals.get(outcome, (200, None, ""))
        body = json.dumps({"message": message, "MessageId": "id"}).encode()
        return AWSResponse(
            "", status, {"x-amzn-errortype": code} if code else {}, SimpleNamespace(stream=lambda: [body])
        )


def _events_in(call):
    """The events for which a transaction stores the result of the worker's own work: a handling or a rendering."""
    items = [write["Put"]["Item"] for write in call.parameters["TransactItems"] if "Put" in write]
    result = topology.MAIL_KEY_PREFIX if call.function == "handler" else messages.KEY_PREFIX
    return (item["pk"]["S"].removeprefix("event#") for item in items if item["sk"]["S"].startswith(result))
