"""The SNS topic that the operator's mailbox subscribes to."""

from functools import cached_property
from typing import TYPE_CHECKING, cast

from postfach.transport.aws import Clients

if TYPE_CHECKING:
    from types_boto3_sns import SNSClient


class AlertTopic:
    def __init__(self, clients: Clients, arn: str) -> None:
        self._clients, self._arn = clients, arn

    @cached_property
    def _client(self) -> "SNSClient":
        return cast("SNSClient", self._clients.create("sns"))

    def publish(self, subject: str, message: str) -> None:
        self._client.publish(TopicArn=self._arn, Subject=subject[:99], Message=message)

    def subscriptions(self) -> list[bool]:
        """For each, whether it is confirmed."""
        found = self._client.list_subscriptions_by_topic(TopicArn=self._arn)["Subscriptions"]
        return [one["SubscriptionArn"].startswith("arn:") for one in found]
