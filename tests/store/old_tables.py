"""Loading what an earlier release stored, and comparing with what it showed."""

import base64


def put_items(postfach, items):
    for item in items:
        binary = {"packed": {"B": base64.b64decode(item["packed"]["B"])}} if "packed" in item else {}
        postfach.resources.dynamodb.put_item(TableName=postfach.name, Item=item | binary)


def within(new, then):
    """What `new` says of all that `then` said."""
    if isinstance(then, dict):
        return {name: within(new[name], value) for name, value in then.items()}
    return [within(*pair) for pair in zip(new, then, strict=True)] if isinstance(then, list) else new
