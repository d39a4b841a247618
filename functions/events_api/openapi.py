"""Prints `docs/openapi.json`. `make openapi` writes it."""

import json
from typing import Any

import msgspec

from functions.events_api import schema

_ERRORS = {
    401: "The key is missing, wrong or revoked.",
    503: "Nothing is promised. Repeat the request, with the same Idempotency-Key.",
}
_EXAMPLE = {
    "type": "login.code_issued",
    "account": "u-17",
    "email": "ada@example.org",
    "locale": "de",
    "data": {"code": "482913"},
}


def document() -> dict[str, Any]:
    bodies = (schema.AnyNewEvent, schema.Accepted, schema.EventStatus, schema.Accounts, schema.Error)
    (new_event, accepted, event, accounts, error), components = msgspec.json.schema_components(
        bodies, ref_template="#/components/schemas/{name}"
    )

    def responses(status: int, meaning: str, body: object, errors: dict[int, str]) -> dict[str, Any]:
        described = {status: (meaning, body)} | {code: (text, error) for code, text in (_ERRORS | errors).items()}
        return {
            str(code): {"description": text, "content": {"application/json": {"schema": shape}}}
            for code, (text, shape) in sorted(described.items())
        }

    refusals = {
        404: "The key's site no longer exists.",
        409: "The Idempotency-Key was used with another body.",
        413: "It is over 128 KB, or nested more than 10 deep.",
        422: "The error names what is missing, unknown or wrong.",
        429: "The site has used up mails_per_day.",
    }
    send_event = {
        "operationId": "sendEvent",
        "summary": "Store an event, and mail what it deserves",
        "parameters": [
            _parameter("Idempotency-Key", "header") | {"required": False, "description": "Holds for 24 hours."}
        ],
        "requestBody": {"required": True, "content": {"application/json": {"schema": new_event, "example": _EXAMPLE}}},
        "responses": responses(202, "It is stored.", accepted, refusals),
    }
    get_event = {
        "operationId": "getEvent",
        "summary": "See what became of an event",
        "parameters": [_parameter("id", "path")],
        "responses": responses(
            200, "The event and its mails.", event, {404: "It is unknown, expired, or another site's."}
        ),
    }
    find_accounts = {
        "operationId": "findAccounts",
        "summary": "Find this site's accounts by address",
        "parameters": [_parameter("email", "query")],
        "responses": responses(200, "Their ids.", accounts, {422: "It is not an address."}),
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Postfach events", "version": "1", "license": {"name": "MIT", "identifier": "MIT"}},
        "security": [{"key": []}],
        "paths": {
            "/v1/events": {"post": send_event},
            "/v1/events/{id}": {"get": get_event},
            "/v1/accounts": {"get": find_accounts},
        },
        "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}, "schemas": components},
    }


def _parameter(name: str, place: str) -> dict[str, Any]:
    return {"name": name, "in": place, "required": True, "schema": {"type": "string"}}


if __name__ == "__main__":
    print(json.dumps(document(), indent=1))
