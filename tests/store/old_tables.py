"""Loading what an earlier release stored, and comparing with what it showed."""

import base64
import json
import zlib

from tests.harness.stack.faults import answering, calling


def put_items(postfach, items):
    for item in items:
        binary = {"packed": {"B": base64.b64decode(item["packed"]["B"])}} if "packed" in item else {}
        postfach.resources.dynamodb.put_item(TableName=postfach.name, Item=item | binary)


def within(new, then):
    """What `new` says of all that `then` said."""
    if isinstance(then, dict):
        return {name: within(new[name], value) for name, value in then.items()}
    return [within(*pair) for pair in zip(new, then, strict=True)] if isinstance(then, list) else new


def stack_is(postfach, status):
    """Makes this a deployed stage, for which CloudFormation gives this status when it is next asked."""
    postfach.redeploy(stage="prod")
    postfach.fail(calling("DescribeStacks", "handler"), lambda: answering(200, {"Stacks": [{"StackStatus": status}]}))


def stored_event(postfach, event):
    return [item for item in postfach.items() if item["pk"]["S"] == f"event#{event}"]


def stored(postfach, sort_key):
    (item,) = [item for item in postfach.items() if item["sk"]["S"].startswith(sort_key)]
    return item, json.loads(item["data"]["S"] if "data" in item else zlib.decompress(item["packed"]["B"]))


def store(postfach, item, record, **numbers):
    changed = {name: value for name, value in item.items() if name != "packed"} | {"data": {"S": json.dumps(record)}}
    changed |= {name: {"N": str(number)} for name, number in numbers.items()}
    postfach.resources.dynamodb.put_item(TableName=postfach.name, Item=changed)
