"""The AWS bill, from counted calls, item sizes and the list prices of us-east-1, in dollars."""

import math
from collections import Counter

from postfach.foundation import topology
from tests.bench import cpu, sample
from tests.bench.figures import CALL_SECONDS, ONE_CORE_MB, SEND_SECONDS
from tests.harness.data.example import SHOP

_MILLION, _GIGABYTE = 1e6, 1e9
PRICES = {
    "SES": 0.10 / 1000,
    "DynamoDB writes": 0.625 / _MILLION,
    "DynamoDB reads": 0.125 / _MILLION,
    "Lambda time": 0.0000133334,
    "Lambda requests": 0.20 / _MILLION,
    "API Gateway": 1.00 / _MILLION,
    "SQS": 0.40 / _MILLION,
    "SNS": 0.50 / _MILLION,
    "Logs": 0.50 / _GIGABYTE,
    # Table and point-in-time recovery, for 90 days.
    "Storage": 3 * (0.25 + 0.20) / _GIGABYTE,
}
# What Lambda logs by itself for each request.
_PLATFORM_LOG_BYTES = 350
_MINUTES_A_MONTH = 43_200
_SUBMISSIONS = 50


def size(item):
    return sum(
        len(name) + len(raw if isinstance(raw, bytes) else raw.encode())
        for name, value in item.items()
        for raw in value.values()
    )


class Meter:
    def __init__(self, postfach):
        self.postfach, self.used, self._items = postfach, Counter(), {}
        postfach.own_session().register("after-call.dynamodb", self._read)

    def run(self, work):
        """Gives the dollars for each line of the bill."""
        postfach, invoke = self.postfach, self.postfach.invoke
        postfach.calls.clear()
        self.used.clear()
        logged = postfach.log.tell()
        postfach.invoke = lambda function, *rest, **more: (
            self.used.update({"Lambda requests": 1}) or invoke(function, *rest, **more)
        )
        with cpu.metered(postfach) as seconds:
            work()
        for call in postfach.calls:
            self._count(call)
        for function in topology.FUNCTIONS:
            waited = sum(
                SEND_SECONDS if call.service == "sesv2" else CALL_SECONDS
                for call in postfach.calls
                if call.function == function.name
            )
            computed = seconds[function.name] * max(1, ONE_CORE_MB / function.memory_mb)
            self.used["Lambda time"] += (computed + waited) * function.memory_mb / 1024
        self.used["Logs"] = postfach.log.tell() - logged + _PLATFORM_LOG_BYTES * self.used["Lambda requests"]
        return {line: amount * PRICES[line] for line, amount in self.used.items()}

    def _count(self, call):
        asked = call.parameters
        if call.operation == "TransactWriteItems":
            for ((kind, write),) in (one.items() for one in asked["TransactItems"]):
                self._write(write.get("Item") or write["Key"], kind == "Delete", factor=2)
        elif call.operation == "BatchWriteItem":
            for one in asked["RequestItems"][self.postfach.name]:
                self._write(one["DeleteRequest"]["Key"], deleted=True)
        elif call.operation in ("PutItem", "UpdateItem", "DeleteItem"):
            self._write(asked.get("Item") or asked["Key"], call.operation == "DeleteItem")
        elif call.service == "sqs":
            # Lambda receives and deletes each message.
            self.used["SQS"] += 1 + 2 * len(asked.get("Entries", ()))
        elif call.service == "sesv2":
            self.used.update({"SES": 1, "SNS": 2})

    def _write(self, item, deleted, factor=1):
        key = item["pk"]["S"], item["sk"]["S"]
        old, new = self._items.get(key, {}), {} if deleted else item
        self._items[key] = new
        self.used["DynamoDB writes"] += factor * max(1, math.ceil(max(size(old), size(new)) / 1024))
        for index in topology.INDEXES:
            before, after = (
                index.partition_key in one and (one[index.partition_key], one[index.sort_key]) for one in (old, new)
            )
            self.used["DynamoDB writes"] += (bool(before) + bool(after)) * (before != after)
        if deleted and old:
            # Each item and each of its index entries is billed with 100 bytes more.
            self.used["Storage"] += size(old) + 100 + 300 * ("owner" in old) * 2

    def _read(self, parsed, context, **_):
        call = context["call"]
        if call.function and call.operation == "BatchGetItem":
            self.used["DynamoDB reads"] += len(call.parameters["RequestItems"][self.postfach.name]["Keys"])
        elif call.function and call.operation in ("GetItem", "Query"):
            units = max(1, math.ceil(sum(map(size, parsed.get("Items") or [parsed.get("Item", {})])) / 4096))
            self.used["DynamoDB reads"] += units / (2 if "IndexName" in call.parameters else 1)


def bills(postfach):
    postfach.configure(send_confirmation=True, **sample.UNLIMITED)
    postfach.redeploy(form_cache_seconds=30, send_rate=14)
    meter = Meter(postfach)

    def deliver(count):
        for _ in range(count):
            postfach.clock.sleep(60)
            sent = len(postfach.ses.accepted)
            postfach.submit(sample.enquiry(), user_agent=sample.BROWSER)
            for mail in postfach.run(topology.QUEUE_BATCH)[sent:]:
                postfach.clock.sleep(1)
                postfach.report(mail, "Send")
                postfach.report(mail, "Delivery", delivery={"smtpResponse": "250 2.0.0 Ok: queued as 4711"})
        meter.used["API Gateway"] += count

    def expire():
        postfach.clock.sleep(91 * 86400)
        postfach.schedule(topology.CLEANUP)

    lines, ses = Counter(), 2000 * PRICES["SES"]
    deliver(1)
    expire()
    for title, work in (
        ("Bill for 1,000 submissions with both mails", lambda: deliver(_SUBMISSIONS)),
        ("The same with 90 days' storage and the cleanup", expire),
    ):
        lines.update({line: dollars * 1000 / _SUBMISSIONS for line, dollars in meter.run(work).items()})
        yield title, f"${lines.total():.3f}, {lines.total() / ses:.2f}×", f"${ses:.2f} for SES"
        yield "  Write units a submission", f"{lines['DynamoDB writes'] / PRICES['DynamoDB writes'] / 1000:.1f}", ""
    for line, dollars in sorted(lines.items(), key=lambda pair: -pair[1])[1:]:
        yield f"  {line}", f"${dollars:.4f}", ""

    postfach.schedule()
    minute = sum(meter.run(lambda: [postfach.schedule() for _ in range(20)]).values()) / 20
    # Five pollers ask each of three queues three times a minute. The first million requests are always free.
    polling = max(0, 5 * 3 * 3 * _MINUTES_A_MONTH - _MILLION) * PRICES["SQS"]
    idle = 0.40 + polling + minute * _MINUTES_A_MONTH
    yield (
        "Idle bill for a month",
        f"${idle:.2f}",
        f"the secret $0.40, queues ${polling:.2f}, schedules ${minute * _MINUTES_A_MONTH:.2f}",
    )


def batches(postfach):
    postfach.configure(SHOP)
    postfach.redeploy(form_cache_seconds=30, send_rate=14)
    meter = Meter(postfach)

    def deliver():
        sent = len(postfach.ses.accepted)
        for mail in cpu.deliver_batch(postfach)[sent:]:
            postfach.report(mail, "Send")
            postfach.report(mail, "Delivery", delivery={"smtpResponse": "250 2.0.0 Ok: queued as 4711"})
        assert len(postfach.ses.accepted) == sent + 100
        meter.used["API Gateway"] += 1

    meter.run(deliver)
    lines, ses = Counter(meter.run(deliver)), 100 * PRICES["SES"]
    # The meter bills each deleted item for 90 days, but these messages were wiped within seconds.
    del lines["Storage"]
    calls = Counter(call.function for call in postfach.calls if call.function != "feedback" and call.service != "sesv2")
    shares = ", ".join(f"{function} {amount / 100:.1f}" for function, amount in calls.items())
    yield "Calls for each mail in batches of 100", f"{calls.total() / 100:.1f}", shares
    yield (
        "Bill for 1,000 such mails",
        f"${10 * lines.total():.3f}, {lines.total() / ses:.2f}×",
        f"${10 * ses:.2f} for SES",
    )
    yield "  Write units a mail", f"{meter.used['DynamoDB writes'] / 100:.1f}", ""
    for line, dollars in lines.most_common()[1:]:
        yield f"  {line}", f"${10 * dollars:.4f}", ""
