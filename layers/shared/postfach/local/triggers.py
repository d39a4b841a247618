"""Stands in for EventBridge, the stream and SQS's event sources."""

import contextlib
import json
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from postfach.domain.jobs.job import Status
from postfach.foundation import telemetry, topology
from postfach.local import payloads
from postfach.local.resources import Resources
from postfach.local.worker import Failed, Worker
from postfach.store.mail import mails

_STREAM_PAUSE = 0.05
# The cleanup runs once a day in AWS. Here a day rarely passes, so it runs every so many ticks.
_TICKS_PER_CLEANUP = 60


class Stream:
    """Reads new records from the emulated table's stream, which has one shard."""

    def __init__(self, resources: Resources, table: str) -> None:
        self._client = resources.streams
        arn = resources.dynamodb.describe_table(TableName=table)["Table"]["LatestStreamArn"]
        shard = self._client.describe_stream(StreamArn=arn)["StreamDescription"]["Shards"][-1]["ShardId"]
        self._position = self._client.get_shard_iterator(StreamArn=arn, ShardId=shard, ShardIteratorType="LATEST")[
            "ShardIterator"
        ]

    def read(self) -> list[Any]:
        answer = self._client.get_records(ShardIterator=self._position)
        self._position = answer["NextShardIterator"]
        return list(answer["Records"])


class Triggers:
    """Feeds the workers from schedules, streams and queues. Each loop runs in a thread until `stopping` is set."""

    def __init__(self, resources: Resources, workers: Mapping[str, Worker], stopping: threading.Event) -> None:
        self._resources, self._workers, self._stopping = resources, workers, stopping

    def schedule(self, worker: Worker, tick: float) -> None:
        pause = tick * _TICKS_PER_CLEANUP if worker.function is topology.CLEANUP else tick
        self._loop(lambda: worker.invoke(payloads.SCHEDULE), pause, first_pause=tick)

    def stream(self, worker: Worker, table: str) -> None:
        stream = Stream(self._resources, table)

        def feed() -> None:
            for batch in payloads.stream(worker.function, stream.read()):
                worker.invoke(batch)

        self._loop(feed, _STREAM_PAUSE)

    def queue(self, worker: Worker, url: str, size: int) -> None:
        def feed(messages: list[Any]) -> set[str]:
            failures = worker.invoke(payloads.queue(messages))["batchItemFailures"]
            for message in messages:
                self._simulate_ses(message["Body"])
            return {failure["itemIdentifier"] for failure in failures}

        self._receive(url, size, feed)

    def alerts(self, url: str, show: Callable[[str, str], None]) -> None:
        def feed(messages: list[Any]) -> set[str]:
            for alert in (json.loads(message["Body"]) for message in messages):
                show(alert["Subject"], alert["Message"])
            return set()

        self._receive(url, 10, feed)

    def _simulate_ses(self, mail_id: str) -> None:
        mail = mails.get(mail_id)
        if mail and mail.status is Status.SENT and not mail.payload.delivery:
            for payload in payloads.simulated(mail):
                self._workers[topology.FEEDBACK.name].invoke(payload)

    def _receive(self, url: str, size: int, feed: Callable[[list[Any]], set[str]]) -> None:
        sqs = self._resources.sqs

        def once() -> None:
            messages = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=size, WaitTimeSeconds=1).get(
                "Messages", []
            )
            failed = feed(messages) if messages else set()
            for message in messages:
                if message["MessageId"] not in failed:
                    sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])

        self._loop(once, 0)

    def _loop(self, step: Callable[[], object], pause: float, first_pause: float = 0) -> None:
        def run() -> None:
            self._stopping.wait(first_pause)
            while not self._stopping.is_set():
                try:
                    # A function's failure is ignored: its worker has logged it, and the schedule makes up for it.
                    with contextlib.suppress(Failed):
                        step()
                except Exception as error:
                    if not self._stopping.wait(1):
                        telemetry.report(error)
                time.sleep(pause)

        threading.Thread(target=run, daemon=True).start()
