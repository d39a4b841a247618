"""What `cdk deploy` would create, made in the emulator. Whatever exists already is kept."""

import contextlib
import json
import secrets
from functools import partial
from typing import Any

from botocore.config import Config

from postfach.domain.address import Address
from postfach.foundation import topology
from postfach.foundation.topology import Environment, Index
from postfach.local.emulator import REGION
from postfach.transport.aws import Clients

SENDER = Address("postfach@example.com")


class Resources:
    def __init__(self, endpoint: str) -> None:
        self._endpoint = endpoint
        client = partial(Clients().create, config=Config())
        self.dynamodb, self.streams = client("dynamodb"), client("dynamodbstreams")
        self.sqs, self.sns, self.s3 = client("sqs"), client("sns"), client("s3")
        self.secrets, self.cognito = client("secretsmanager"), client("cognito-idp")

    def provide(self, name: str, url: str, **more: Any) -> Environment:
        with contextlib.suppress(self.dynamodb.exceptions.ResourceInUseException):
            self.dynamodb.create_table(TableName=name, **table_definition())
        with contextlib.suppress(self.s3.exceptions.BucketAlreadyOwnedByYou):
            self.s3.create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": REGION})
        with contextlib.suppress(self.secrets.exceptions.ResourceExistsException):
            self.secrets.create_secret(Name=name, SecretString=secrets.token_hex(32))
        dead = self._queue(f"{name}-dead")
        redrive = json.dumps({"deadLetterTargetArn": self._arn(dead), "maxReceiveCount": topology.MAX_RECEIVES})
        queue, express = (
            self._queue(f"{name}-{kind}", RedrivePolicy=redrive, VisibilityTimeout=str(topology.VISIBILITY_SECONDS))
            for kind in ("ordinary", "express")
        )
        topic = self.sns.create_topic(Name=name)["TopicArn"]
        self.sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=self._arn(self.alert_queue(name)))
        settings = {
            "stage": topology.LOCAL_STAGE,
            "sender": SENDER,
            "form_cache_seconds": 0,
            **self._login(name, url),
            **more,
        }
        return Environment(
            url=url,
            table=name,
            queue=queue,
            express_queue=express,
            call_queue=self._queue(
                f"{name}-calls.fifo", FifoQueue="true", VisibilityTimeout=str(topology.CALL_VISIBILITY_SECONDS)
            ),
            dead_letter_queue=dead,
            alert_topic=topic,
            bucket=name,
            secret=name,
            **settings,
        )

    def alert_queue(self, name: str) -> str:
        """The URL of the queue that receives alerts in place of the operator's mailbox."""
        return self._queue(f"{name}-alerts")

    def _queue(self, name: str, **attributes: str) -> str:
        return str(self.sqs.create_queue(QueueName=name, Attributes=attributes)["QueueUrl"])

    def _arn(self, queue: str) -> str:
        return str(self.sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"])

    def _login(self, name: str, url: str) -> dict[str, str]:
        pools = [pool for pool in self.cognito.list_user_pools(MaxResults=60)["UserPools"] if pool["Name"] == name]
        pool = (
            pools[0]
            if pools
            else self.cognito.create_user_pool(PoolName=name, UsernameAttributes=["email"])["UserPool"]
        )["Id"]
        # Each run creates a new Cognito client, as the port in its URLs may have changed.
        client = self.cognito.create_user_pool_client(
            UserPoolId=pool,
            ClientName="admin",
            CallbackURLs=[url + topology.LOGIN_CALLBACK],
            LogoutURLs=[url + topology.LOGGED_OUT],
            AllowedOAuthFlows=["code"],
            AllowedOAuthScopes=["openid", "email"],
            AllowedOAuthFlowsUserPoolClient=True,
            SupportedIdentityProviders=["COGNITO"],
        )
        return {
            "user_pool": pool,
            "login_client": client["UserPoolClient"]["ClientId"],
            "login_url": self._endpoint,
            "login_issuer": f"https://cognito-idp.{REGION}.amazonaws.com/{pool}",
            "login_keys_url": f"{self._endpoint}/{pool}/.well-known/jwks.json",
        }


def table_definition() -> dict[str, Any]:
    types = {"pk": "S", "sk": "S"}
    for index in topology.INDEXES:
        types |= {index.partition_key: "S", index.sort_key: index.sort_type}
    return {
        "KeySchema": _schema("pk", "sk"),
        "AttributeDefinitions": [{"AttributeName": name, "AttributeType": kind} for name, kind in types.items()],
        "GlobalSecondaryIndexes": [_index(index) for index in topology.INDEXES],
        "BillingMode": "PAY_PER_REQUEST",
        "StreamSpecification": {"StreamEnabled": True, "StreamViewType": "KEYS_ONLY"},
    }


def _index(index: Index) -> dict[str, Any]:
    included = {"ProjectionType": "INCLUDE", "NonKeyAttributes": list(index.projected)}
    projection = included if index.projected else {"ProjectionType": "KEYS_ONLY"}
    return {
        "IndexName": index.name,
        "KeySchema": _schema(index.partition_key, index.sort_key),
        "Projection": projection,
    }


def _schema(partition_key: str, sort_key: str) -> list[dict[str, str]]:
    return [{"AttributeName": partition_key, "KeyType": "HASH"}, {"AttributeName": sort_key, "KeyType": "RANGE"}]
