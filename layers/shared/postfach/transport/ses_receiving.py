"""SES's receipt rules, which only its older API knows."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from postfach.foundation.topology import REPLY_MAILBOX, Environment
from postfach.transport.aws import Clients

if TYPE_CHECKING:
    from types_boto3_ses import SESClient


class SesReceiving:
    def __init__(self, clients: Clients, environment: Environment) -> None:
        self._clients, self.rule_set = clients, environment.reply_rule_set
        self._recipient, self._bucket = f"{REPLY_MAILBOX}@{environment.reply_domain}", environment.bucket

    @cached_property
    def _client(self) -> "SESClient":
        return cast("SESClient", self._clients.create("ses"))

    def active_rule_set(self) -> str | None:
        return self._client.describe_active_receipt_rule_set().get("Metadata", {}).get("Name")

    def activate(self) -> None:
        self._client.set_active_receipt_rule_set(RuleSetName=self.rule_set)

    def is_enabled(self) -> bool | None:
        """Whether the stack's own rule is enabled, or None if it is gone."""
        return bool(rule.get("Enabled")) if (rule := self._own_rule()) else None

    def enable(self, is_enabled: bool) -> None:
        if rule := self._own_rule():
            self._client.update_receipt_rule(RuleSetName=self.rule_set, Rule=rule | {"Enabled": is_enabled})

    def _own_rule(self) -> Any:
        try:
            rules = self._client.describe_receipt_rule_set(RuleSetName=self.rule_set).get("Rules", [])
        except self._client.exceptions.RuleSetDoesNotExistException:
            return None
        for rule in rules:
            buckets = [action["S3Action"]["BucketName"] for action in rule.get("Actions", []) if "S3Action" in action]
            if self._recipient in rule.get("Recipients", []) and self._bucket in buckets:
                return rule
        return None
