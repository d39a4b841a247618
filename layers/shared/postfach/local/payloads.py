"""The events with which AWS would invoke the functions."""

import base64
import contextlib
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import parse_qsl

from postfach.domain.mail.mail import MailJob
from postfach.foundation import topology
from postfach.foundation.topology import Function
from postfach.runtime.entry import Payload

SCHEDULE: Payload = {"source": "aws.events", "detail-type": "Scheduled Event"}


def route(path: str) -> Function | None:
    """The function that serves a path, as API Gateway would choose it: a full match, or else the longest greedy one."""
    patterns = {key.partition(" ")[2]: function for function in topology.FUNCTIONS for key in function.routes}

    def matches(pattern: str) -> bool:
        return bool(re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", pattern.replace("{proxy+}", ".*")), path))

    return patterns.get(max(filter(matches, patterns), key=lambda one: ("+" not in one, len(one)), default=""))


def http(method: str, target: str, headers: Iterable[tuple[str, str]], body: bytes, source_ip: str) -> Payload:
    path, _, query = target.partition("?")
    named = {name.lower(): value for name, value in headers}
    cookies = [cookie.strip() for cookie in named.pop("cookie", "").split(";") if cookie.strip()]
    parameters: dict[str, str] = {}
    for name, value in parse_qsl(query, keep_blank_values=True):
        parameters[name] = f"{parameters[name]},{value}" if name in parameters else value
    return {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": query,
        "queryStringParameters": parameters,
        "headers": named,
        "cookies": cookies,
        "requestContext": {"stage": "$default", "http": {"method": method, "path": path, "sourceIp": source_ip}},
        **_body(body, named.get("content-type", "")),
    }


def _body(body: bytes, content_type: str) -> Payload:
    """A request body as the gateway passes it on: JSON as text, so more of it fits, and all else as base64."""
    with contextlib.suppress(UnicodeDecodeError):
        if content_type.startswith("application/json"):
            return {"body": body.decode(), "isBase64Encoded": False}
    return {"body": base64.b64encode(body).decode(), "isBase64Encoded": True}


def http_answer(answer: Payload) -> tuple[int, list[tuple[str, str]], bytes]:
    body = answer.get("body") or ""
    headers = [*answer.get("headers", {}).items(), *(("Set-Cookie", cookie) for cookie in answer.get("cookies", []))]
    return answer["statusCode"], headers, base64.b64decode(body) if answer.get("isBase64Encoded") else body.encode()


def stream(function: Function, records: Iterable[Mapping[str, Any]]) -> list[Payload]:
    """The stream records that pass the function's filter, as one payload for each batch."""
    inserted = [record["dynamodb"] for record in records if record["eventName"] == "INSERT"]
    passed = [
        {
            "dynamodb": {
                "Keys": change["Keys"],
                "ApproximateCreationDateTime": change["ApproximateCreationDateTime"].timestamp(),
            }
        }
        for change in inserted
        if change["Keys"]["sk"]["S"].startswith(function.stream_prefixes)
    ]
    size = topology.STREAM_BATCH
    return [{"Records": passed[start : start + size]} for start in range(0, len(passed), size)]


def queue(messages: Iterable[Mapping[str, Any]]) -> Payload:
    return {"Records": [{"messageId": message["MessageId"], "body": message["Body"]} for message in messages]}


def ses_event(mail: str, round_: int, kind: str, to: str = "", **details: Any) -> Payload:
    tags = {topology.MAIL_TAG: [mail], topology.ROUND_TAG: [str(round_)]}
    event = {"eventType": kind, "mail": {"tags": tags, "destination": [to] if to else []}, **details}
    return {"Records": [{"Sns": {"Message": json.dumps(event)}}]}


def simulated(mail: MailJob) -> list[Payload]:
    """What SES reports for a mail to its mailbox simulator."""
    name, _, domain = mail.payload.to.lower().partition("@")
    if domain != "simulator.amazonses.com":
        return []

    def report(kind: str, **details: Any) -> Payload:
        return ses_event(mail.id, mail.round, kind, mail.payload.to, **details)

    unknown = [{"diagnosticCode": "smtp; 550 5.1.1 user unknown"}]
    bounce = report(
        "Bounce", bounce={"bounceType": "Permanent", "bounceSubType": "General", "bouncedRecipients": unknown}
    )
    return {
        "bounce": [bounce],
        "suppressionlist": [report("Bounce", bounce={"bounceType": "Permanent", "bounceSubType": "Suppressed"})],
        "complaint": [report("Delivery"), report("Complaint", complaint={"complaintFeedbackType": "abuse"})],
        "ooto": [report("Delivery"), report("Bounce", bounce={"bounceType": "Transient", "bounceSubType": "General"})],
    }.get(name.partition("+")[0], [report("Delivery")])
