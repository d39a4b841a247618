"""Things that go wrong with a call to AWS, for `Deployment.fail`."""

from types import SimpleNamespace

from botocore.exceptions import EndpointConnectionError


class Crash(BaseException):
    """The process is gone: nothing can catch this."""


UNREACHABLE = EndpointConnectionError(endpoint_url="http://127.0.0.1")


def calling(operation, function=None):
    return lambda call: call.operation == operation and function in (None, call.function)


def answering(status, parsed):
    """In the shape with which a hook answers for botocore."""
    return SimpleNamespace(status_code=status, headers={}), {"ResponseMetadata": {"HTTPStatusCode": status}, **parsed}


def conflict(call=None):
    items = call.parameters.get("TransactItems") if call else [None]
    if not items:
        return answering(400, {"Error": {"Code": "TransactionConflictException", "Message": ""}})
    reasons = [{"Code": "TransactionConflict"}, *({"Code": "None"} for _ in items[1:])]
    return answering(
        400, {"Error": {"Code": "TransactionCanceledException", "Message": ""}, "CancellationReasons": reasons}
    )
