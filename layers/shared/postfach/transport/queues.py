"""The SQS queues: the ordinary one, the express one and that of the calls. A queue message is only a job's id."""

from collections.abc import Mapping
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, cast
from uuid import uuid4

from postfach.domain.webhooks.call import CallJob
from postfach.foundation.topology import Environment
from postfach.transport.aws import Clients

if TYPE_CHECKING:
    from types_boto3_sqs import SQSClient

MAX_BATCH = 10


class Queues:
    def __init__(self, clients: Clients, environment: Environment) -> None:
        self._clients, self._environment = clients, environment

    @cached_property
    def _client(self) -> "SQSClient":
        return cast("SQSClient", self._clients.create_lean("sqs"))

    def enqueue(self, delays: Mapping[str, int], express: bool) -> None:
        """Queues jobs, each with its delay in seconds.

        The schedule queues again what SQS fails to take.
        """
        remaining = iter(enumerate(delays))
        while batch := list(islice(remaining, MAX_BATCH)):
            self._client.send_message_batch(
                QueueUrl=self._environment.express_queue if express else self._environment.queue,
                Entries=[{"Id": str(n), "MessageBody": job, "DelaySeconds": delays[job]} for n, job in batch],
            )

    def enqueue_call(self, job: CallJob) -> None:
        """Wakes the worker of a call's tenant.

        Each tenant is a message group, of which SQS hands out one message at a time, so a tenant has only one worker.
        """
        self._client.send_message(
            QueueUrl=self._environment.call_queue,
            MessageBody=job.id,
            MessageGroupId=job.payload.tenant,
            # A new id each time: the schedule may queue the same call each minute, and SQS drops a repeated id for
            # five.
            MessageDeduplicationId=uuid4().hex,
        )

    def depth(self) -> int:
        return self._depth(self._environment.queue)

    def dead_letters(self) -> int:
        return self._depth(self._environment.dead_letter_queue)

    def clear_dead_letters(self) -> None:
        self._client.purge_queue(QueueUrl=self._environment.dead_letter_queue)

    def _depth(self, queue: str) -> int:
        answer = self._client.get_queue_attributes(
            QueueUrl=queue, AttributeNames=["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesDelayed"]
        )
        return sum(map(int, answer["Attributes"].values()))
