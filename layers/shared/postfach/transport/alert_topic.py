"""The SNS topic that the operator's mailbox subscribes to."""

from functools import cached_property
from typing import TYPE_CHECKING, cast

from postfach.domain.values import Value
from postfach.transport.aws import Clients

if TYPE_CHECKING:
    from types_boto3_sns import SNSClient


class Subscription(Value):
    arn: str
    confirmed: bool
    # Whether anyone who follows the unsubscribe link in an alert can end the subscription.
    open_to_unsubscribe: bool


class AlertTopic:
    def __init__(self, clients: Clients, arn: str) -> None:
        self._clients, self._arn = clients, arn

    @cached_property
    def _client(self) -> "SNSClient":
        return cast("SNSClient", self._clients.create("sns"))

    def publish(self, subject: str, message: str) -> None:
        self._client.publish(TopicArn=self._arn, Subject=subject[:99], Message=message)

    def subscriptions(self) -> list[Subscription]:
        found = self._client.list_subscriptions_by_topic(TopicArn=self._arn)["Subscriptions"]
        return [self._subscription(one["SubscriptionArn"], one.get("Protocol", "")) for one in found]

    def _subscription(self, arn: str, protocol: str) -> Subscription:
        confirmed = arn.startswith("arn:")
        if not (confirmed and protocol.startswith("email")):
            return Subscription(arn, confirmed, False)
        # SNS does not report `AuthenticateOnUnsubscribe`, only whether the confirmation was signed, which that option
        # needs.
        attributes = self._client.get_subscription_attributes(SubscriptionArn=arn)["Attributes"]
        return Subscription(arn, confirmed, attributes.get("ConfirmationWasAuthenticated") != "true")
