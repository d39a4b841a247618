"""The stack, which creates the constructs and connects them."""

import aws_cdk as cdk
from constructs import Construct
from msgspec.structs import replace

from infra import example_guard, grants, triggers
from infra.alarms import Alarms
from infra.api import Api
from infra.bundles import Bundles
from infra.functions import Functions
from infra.login import Login
from infra.messaging import Messaging
from infra.receiving import Receiving
from infra.storage import Storage
from postfach.domain.tenancy.config import Stage
from postfach.foundation import topology
from postfach.foundation.topology import Environment


class PostfachStack(cdk.Stack):
    def __init__(self, scope: Construct, name: str, stage: Stage, bundles: Bundles, emulated: bool = False) -> None:
        super().__init__(scope, topology.stack_name(name), env=cdk.Environment(region=stage.region))
        example_guard.refuse_examples(self, stage)
        storage = Storage(self, "Storage")
        messaging = Messaging(self, "Messaging", stage)
        api = Api(self, "Api", stage)
        login = Login(self, "Login", api.url, emulated)
        receiving = Receiving(self, "Receiving", stage) if stage.reply_domain else None

        environment = Environment(
            stage=name,
            url=api.url,
            table=storage.table.table_name,
            bucket=storage.bucket.bucket_name,
            secret=storage.secret.secret_arn,
            queue=messaging.queue.queue_url,
            express_queue=messaging.express_queue.queue_url,
            call_queue=messaging.call_queue.queue_url,
            dead_letter_queue=messaging.dead_letters.queue_url,
            alert_topic=messaging.alerts.topic_arn,
            configuration_set=messaging.configuration_set.configuration_set_name,
            sender=stage.sender,
            send_rate=stage.send_rate,
            smtp_secret=stage.smtp_secret or "",
            redirect_all_to=stage.redirect_all_to,
            reply_domain=stage.reply_domain or "",
            reply_rule_set=receiving.rule_set.receipt_rule_set_name if receiving else "",
        )
        own = {topology.ADMIN: replace(environment, **login.settings)}
        functions = Functions(
            self, "Functions", bundles, {each: own.get(each, environment) for each in environment.functions}
        )

        grants.give(functions, storage, messaging, login, name, stage)
        triggers.connect(functions, storage, messaging, name, stage)
        api.route_to(functions)
        if receiving:
            receiving.deliver_to(storage.bucket, functions.alias(topology.INBOUND))
        Alarms(self, "Alarms", functions, messaging, api, environment)

        cdk.CfnOutput(self, "ApiUrl", value=api.url)
        cdk.CfnOutput(self, "FormUrl", value=f"{api.url}/f/", description="Add a form's id")
        upload_url = f"https://{storage.bucket.bucket_regional_domain_name}"
        cdk.CfnOutput(self, "UploadUrl", value=upload_url, description="For the connect-src of a website's CSP")
        cdk.CfnOutput(self, "AdminUrl", value=f"{api.url}/admin")
        if api.dns_target:
            cdk.CfnOutput(
                self, "ApiDomainTarget", value=api.dns_target, description="Point a CNAME for api_domain here"
            )
