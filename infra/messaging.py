"""The queues, the alert topic, and the topic and configuration set through which SES reports on mail."""

from aws_cdk import Duration, Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_ses as ses
from aws_cdk import aws_sns as sns
from aws_cdk import aws_sns_subscriptions as subscriptions
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from infra.nag_suppressions import accept
from postfach.domain.tenancy.config import Stage
from postfach.foundation import topology

# Without a list, CDK adds opens and clicks, which turns tracking on.
_EVENTS = ("SEND", "DELIVERY", "DELIVERY_DELAY", "BOUNCE", "COMPLAINT", "REJECT")


class Messaging(Construct):
    def __init__(self, scope: Construct, name: str, stage: Stage) -> None:
        super().__init__(scope, name)
        # Dead letters are kept longer than other messages, as retention counts from a message's first enqueue.
        self.dead_letters = sqs.Queue(self, "DeadLetters", retention_period=Duration.days(14), enforce_ssl=True)
        self.queue, self.express_queue = self._queue("Ordinary"), self._queue("Express")

        self.call_queue = sqs.Queue(
            self,
            "Calls",
            fifo=True,
            visibility_timeout=Duration.seconds(topology.CALL_VISIBILITY_SECONDS),
            enforce_ssl=True,
        )
        accept(
            self.call_queue,
            "SQS3",
            "A message only names a job, which counts its own attempts. Its function fails none.",
        )

        # Neither topic is encrypted: CloudWatch and SES cannot publish under the key that AWS manages for SNS.
        self.alerts = sns.Topic(self, "Alerts", enforce_ssl=True)
        self.alerts.add_subscription(subscriptions.EmailSubscription(stage.alert_email))
        # `enforce_ssl` replaces the default policy with a single Deny, so CloudWatch must be allowed explicitly.
        self.alerts.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("cloudwatch.amazonaws.com")],
                actions=["sns:Publish"],
                resources=[self.alerts.topic_arn],
                conditions={"StringEquals": {"aws:SourceAccount": Stack.of(self).account}},
            )
        )

        self.ses_events = sns.Topic(self, "SesEvents", enforce_ssl=True)
        # SES's suppression list applies to all tenants, so it takes only bounces. A complaint is about one tenant.
        self.configuration_set = ses.ConfigurationSet(
            self,
            "Sending",
            suppression_reasons=ses.SuppressionReasons.BOUNCES_ONLY,
            # The account's Auto Validation may refuse honest addresses, and reports that as a permanent bounce.
            disable_auto_validation=True,
            # Left unset, this follows the account, whose deliverability manager adds a pixel and rewrites links.
            vdm_options=ses.VdmOptions(engagement_metrics=False),
        )
        self.configuration_set.add_event_destination(
            "Feedback",
            destination=ses.EventDestination.sns_topic(self.ses_events),
            events=[ses.EmailSendingEvent[event] for event in _EVENTS],
        )

    def _queue(self, name: str) -> sqs.Queue:
        return sqs.Queue(
            self,
            name,
            visibility_timeout=Duration.seconds(topology.VISIBILITY_SECONDS),
            retention_period=Duration.days(4),
            dead_letter_queue=sqs.DeadLetterQueue(queue=self.dead_letters, max_receive_count=topology.MAX_RECEIVES),
            enforce_ssl=True,
        )
