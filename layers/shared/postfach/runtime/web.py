"""Requests and answers of the HTTP API. Errors have the shape that Formspree's clients expect."""

import base64
import json
from collections.abc import Mapping
from typing import Any

from aws_lambda_powertools import event_handler
from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2

from postfach.domain.values import Value, plain

Request = APIGatewayProxyEventV2
Response = event_handler.Response[Any]


class Problem(Value):
    code: str
    message: str
    field: str | None = None


class HttpError(Exception):
    def __init__(self, status: int, *problems: Problem, headers: Mapping[str, str] | None = None) -> None:
        self.status, self.problems, self.headers = status, problems, dict(headers or {})

    def as_json(self) -> Response:
        sentence = " ".join(problem.message for problem in self.problems)
        return json_response(self.status, {"error": sentence, "errors": self.problems}, self.headers)


def http_error(status: int, code: str, message: str, field: str | None = None) -> HttpError:
    return HttpError(status, Problem(code, message, field))


def unavailable() -> HttpError:
    problem = Problem("UNAVAILABLE", "The request could not be completed. Try again in a moment.")
    return HttpError(503, problem, headers={"Retry-After": "5"})


def body_of(request: Request) -> bytes:
    text = request.body or ""
    return base64.b64decode(text) if request.is_base64_encoded else text.encode(errors="surrogatepass")


def json_response(status: int, value: object, headers: Mapping[str, str] | None = None) -> Response:
    return response(status, "application/json", json.dumps(plain(value)), headers)


def redirect(location: str, headers: Mapping[str, str] | None = None) -> Response:
    return response(303, None, "", {"Location": location, **(headers or {})})


def response(status: int, kind: str | None, body: str | bytes, headers: Mapping[str, str] | None = None) -> Response:
    always = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return event_handler.Response(status, kind, body, {**always, **(headers or {})})
