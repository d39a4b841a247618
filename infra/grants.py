"""Each function's IAM permissions, beside logging and reading its trigger. Tests check every AWS call against them."""

from typing import Any

from aws_cdk import ArnFormat, Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_secretsmanager as secrets

from infra.functions import Functions
from infra.login import Login
from infra.messaging import Messaging
from infra.nag_suppressions import accept
from infra.storage import Storage
from postfach.domain.tenancy.config import Stage
from postfach.foundation import topology
from postfach.foundation.topology import (
    ADMIN,
    CLEANUP,
    CONTACT_API,
    DISPATCHER,
    EVENTS_API,
    FEEDBACK,
    HANDLER,
    INBOUND,
    PREPARER,
    WEBHOOK,
    Function,
)

_SETTING_UP_DOMAINS = (
    "ses:CreateEmailIdentity ses:GetEmailIdentity ses:PutEmailIdentityDkimSigningAttributes "
    "ses:PutEmailIdentityFeedbackAttributes ses:PutEmailIdentityMailFromAttributes"
)


def give(
    functions: Functions, storage: Storage, messaging: Messaging, login: Login, stage_name: str, stage: Stage
) -> None:
    stack = Stack.of(functions)

    def allow(who: list[Function], actions: str, *resources: str, wildcard: str = "", partition: str = "") -> None:
        conditions = {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [partition]}} if partition else None
        for function in filter(set(functions).__contains__, who):
            functions[function].add_to_role_policy(
                iam.PolicyStatement(actions=actions.split(), resources=list(resources), conditions=conditions)
            )
            for resource in resources if wildcard else ():
                accept(
                    functions[function].role or functions,
                    f"IAM5[Resource::{_spelt(stack.resolve(resource))}]",
                    wildcard,
                )

    everyone, table = list(functions), storage.table.table_arn
    allow(everyone, "dynamodb:GetItem dynamodb:PutItem dynamodb:UpdateItem dynamodb:DeleteItem", table)
    allow(everyone, "dynamodb:BatchGetItem", table)
    allow([each for each in everyone if each not in (CONTACT_API, WEBHOOK)], "dynamodb:Query", table)
    allow([CONTACT_API], "dynamodb:Query", table, partition=topology.CONFIG_PARTITION)
    allow([ADMIN, CLEANUP], "dynamodb:PartiQLSelect", table)
    allow([ADMIN, PREPARER, CLEANUP], "dynamodb:BatchWriteItem", table)
    allow([ADMIN, HANDLER, PREPARER, CLEANUP], "dynamodb:Query", f"{table}/index/{topology.DUE.name}")
    allow([ADMIN, EVENTS_API, PREPARER, WEBHOOK, CLEANUP], "dynamodb:Query", f"{table}/index/{topology.BY_OWNER.name}")
    allow([ADMIN, HANDLER], "dynamodb:Query", f"{table}/index/{topology.BY_STATUS.name}")

    files = storage.bucket.arn_for_objects("*")
    any_file = "A file's key is its event's id, which is not known beforehand."
    incoming = storage.bucket.arn_for_objects(f"{topology.INCOMING_PREFIX}*")
    allow([INBOUND], "s3:GetObject", incoming, wildcard="A key holds SES's id for a mail.")
    allow([CONTACT_API, EVENTS_API, ADMIN, INBOUND], "s3:PutObject", files, wildcard=any_file)
    allow([CONTACT_API, EVENTS_API, ADMIN, DISPATCHER], "s3:GetObject", files, wildcard=any_file)
    unclaimed = storage.bucket.arn_for_objects(f"{topology.UNCLAIMED_PREFIX}*")
    allow([CONTACT_API], "s3:DeleteObject", unclaimed, wildcard="A key holds its grant's id.")
    # Whichever function sees a composed mail's last job finish wipes its files.
    erasing = [ADMIN, PREPARER, DISPATCHER, FEEDBACK, CLEANUP, INBOUND]
    allow(erasing, "s3:DeleteObject", files, wildcard=any_file)
    # Without ListBucket, S3 answers a request for a missing file with 403 and not 404.
    allow([CONTACT_API, EVENTS_API, *erasing], "s3:ListBucket", storage.bucket.bucket_arn)

    signing = [CONTACT_API, EVENTS_API, ADMIN, PREPARER, WEBHOOK, INBOUND]
    allow(signing, "secretsmanager:GetSecretValue", storage.secret.secret_arn)
    allow([PREPARER, DISPATCHER], "sqs:SendMessage", messaging.queue.queue_arn, messaging.express_queue.queue_arn)
    allow([PREPARER], "sqs:SendMessage", messaging.call_queue.queue_arn)
    allow([PREPARER], "sqs:GetQueueAttributes", messaging.queue.queue_arn)
    allow([HANDLER, PREPARER, DISPATCHER, FEEDBACK], "sns:Publish", messaging.alerts.topic_arn)
    allow([ADMIN], "cognito-idp:AdminCreateUser cognito-idp:AdminGetUser cognito-idp:AdminDeleteUser", login.pool_arn)
    itself = f"{CLEANUP.deployed_name(stage_name)}:{topology.ALIAS}"
    allow([CLEANUP], "lambda:InvokeFunction", _arn(stack, "lambda", "function", itself, ArnFormat.COLON_RESOURCE_NAME))
    allow([HANDLER], "cloudformation:DescribeStacks", stack.stack_id)

    if stage.smtp_secret:
        name = stage.smtp_secret
        find = (
            secrets.Secret.from_secret_complete_arn if name.startswith("arn:") else secrets.Secret.from_secret_name_v2
        )
        find(functions, "SmtpSecret", name).grant_read(functions[DISPATCHER])
    else:
        sending = "ses:SendEmail ses:SendRawEmail"
        identities = "Clients' senders are verified after the deployment, and in the sandbox recipients count too."
        allow([DISPATCHER], sending, _arn(stack, "ses", "identity", "*"), wildcard=identities)
        allow([ADMIN], _SETTING_UP_DOMAINS, _arn(stack, "ses", "identity", "*"), wildcard=identities)
        whole_account = "SES's suppression list belongs to the account, and has no ARN."
        suppressing = "ses:ListSuppressedDestinations ses:GetSuppressedDestination ses:DeleteSuppressedDestination"
        allow([ADMIN], suppressing, "*", wildcard=whole_account)
        allow(
            [DISPATCHER],
            sending,
            _arn(stack, "ses", "configuration-set", messaging.configuration_set.configuration_set_name),
        )


def _arn(stack: Stack, service: str, kind: str, name: str, form: ArnFormat = ArnFormat.SLASH_RESOURCE_NAME) -> str:
    return stack.format_arn(service=service, resource=kind, resource_name=name, arn_format=form)


def _spelt(resolved: Any) -> str:
    """Formats a resolved CloudFormation value the way cdk-nag writes it in a finding."""
    match resolved:
        case {"Fn::Join": [_, pieces]}:
            return "".join(map(_spelt, pieces))
        case {"Fn::GetAtt": [name, attribute]}:
            return f"<{name}.{attribute}>"
        case {"Ref": name}:
            return f"<{name}>"
    return str(resolved)
