"""The emulator's busiest services, called in this process. It spares each call its signing and its socket."""

import base64
import json
import re
from functools import cache
from urllib.parse import urlencode

from botocore.parsers import create_parser
from ministack.services import dynamodb, dynamodb_streams, secretsmanager, sns, sqs

from postfach.local.resources import Resources
from tests.harness.stack.faults import answering

_SERVICES = {
    "dynamodb": dynamodb,
    "dynamodbstreams": dynamodb_streams,
    "secretsmanager": secretsmanager,
    "sns": sns,
    "sqs": sqs,
}
_parser = cache(create_parser)
# The emulator parses a condition anew for each item that it looks at.
dynamodb._tokenize = cache(dynamodb._tokenize)
dynamodb._condition_syntax_error = cache(dynamodb._condition_syntax_error)


def answer(model, params, **_):
    """A hook for botocore's `before-call`."""
    service = _SERVICES.get(model.service_model.service_name)
    if not service:
        return None
    if model.name == "ExecuteStatement":
        as_query = {"headers": params["headers"] | {"X-Amz-Target": "DynamoDB_20120810.Query"}}
        return _ten_keys_a_page(
            json.loads(params["body"]), lambda asked: _called(service, model, as_query, json.dumps(asked).encode())[1]
        )
    return _called(service, model, params, params["body"])


def _ten_keys_a_page(asked, query):
    """Answers the store's one PartiQL statement in pages, as AWS's guide describes `IN`.

    The emulator would give all at once, and scan the whole table for it.
    """
    table = re.fullmatch(r'SELECT \* FROM "(.+)" WHERE pk IN \[\?(?:, \?){0,49}\] AND sk >= \?', asked["Statement"])[1]
    (*keys, first_key), start, items = asked["Parameters"], int(asked.get("NextToken", 0)), []
    for key in keys[start : start + 10]:
        rest = {}
        while rest is not None:
            values = {"ExpressionAttributeValues": {":pk": key, ":sk": first_key}}
            page = query({"TableName": table, "KeyConditionExpression": "pk = :pk AND sk >= :sk"} | values | rest)
            items += page["Items"]
            rest = {"ExclusiveStartKey": page["LastEvaluatedKey"]} if "LastEvaluatedKey" in page else None
    return answering(200, {"Items": items} | ({"NextToken": str(start + 10)} if keys[start + 10 :] else {}))


def _called(service, model, params, body):
    headers = {name.lower(): value for name, value in params["headers"].items()}
    sent = urlencode(body).encode() if isinstance(body, dict) else body
    try:
        # It never waits for anything.
        service.handle_request("POST", "/", headers, sent, {}).send(None)
    except StopIteration as done:
        status, _, body = done.value
    if service is dynamodb and status == 200:
        return answering(status, json.loads(body, object_hook=_with_bytes))
    parser = _parser(model.service_model.resolved_protocol)
    parsed = parser.parse({"status_code": status, "headers": {}, "body": body}, model.output_shape)
    if status >= 300 and (shape := model.service_model.shape_for_error_code(parsed["Error"]["Code"])):
        parsed |= parser.parse({"status_code": 200, "headers": {}, "body": body}, shape)
    return answering(status, parsed)


def _with_bytes(value):
    """Nothing else sets DynamoDB's JSON apart from what the SDK's slower parser makes of it."""
    return {"B": base64.b64decode(value["B"])} if isinstance(value.get("B"), str) else value


def skip_endpoint_rules(client):
    if client.meta.service_model.service_name in _SERVICES:
        client._ruleset_resolver = None


class NearResources(Resources):
    shortcut = staticmethod(answer)

    def __init__(self, endpoint):
        super().__init__(endpoint)
        self._last_login = None
        for client in (self.dynamodb, self.streams, self.secrets, self.sns, self.sqs):
            client.meta.events.register("before-call", answer)
            skip_endpoint_rules(client)

    def _login(self, name, url):
        """A user pool serves the next test too, unless someone was invited to it."""
        if not self._last_login or self.cognito.list_users(UserPoolId=self._last_login["user_pool"])["Users"]:
            self._last_login = super()._login(name, url)
        return self._last_login
