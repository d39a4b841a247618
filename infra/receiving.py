"""The receipt rule with which SES takes the mail for `reply_domain`. No rule set is activated or deactivated here."""

from aws_cdk import Annotations, Duration, RemovalPolicy
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_s3 as s3
from aws_cdk import aws_ses as ses
from aws_cdk import aws_ses_actions as actions
from constructs import Construct

from postfach.domain.tenancy.config import Stage
from postfach.foundation import topology


class Receiving(Construct):
    def __init__(self, scope: Construct, name: str, stage: Stage) -> None:
        super().__init__(scope, name)
        self._recipient = f"{topology.REPLY_MAILBOX}@{stage.reply_domain}"
        if stage.region not in topology.RECEIVING_REGIONS:
            Annotations.of(self).add_error(f"SES receives no mail in {stage.region}. Take reply_domain out.")
        if stage.reply_rule_set:
            self.rule_set = ses.ReceiptRuleSet.from_receipt_rule_set_name(self, "Rules", stage.reply_rule_set)
        else:
            self.rule_set = own = ses.ReceiptRuleSet(self, "Rules")
            # An active set cannot be deleted, which would make `cdk destroy` fail. It stays behind, empty.
            own.apply_removal_policy(RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE)

    def deliver_to(self, bucket: s3.Bucket, function: lambda_.Alias) -> None:
        # S3 counts from the next midnight, so a mail that is not filed is gone within two days.
        bucket.add_lifecycle_rule(prefix=topology.INCOMING_PREFIX, expiration=Duration.days(1))
        self.rule_set.add_rule(
            "Replies",
            recipients=[self._recipient],
            scan_enabled=True,
            actions=[
                actions.S3(bucket=bucket, object_key_prefix=topology.INCOMING_PREFIX),
                actions.Lambda(function=function, invocation_type=actions.LambdaInvocationType.EVENT),
            ],
        )
