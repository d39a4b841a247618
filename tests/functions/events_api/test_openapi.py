"""`docs/openapi.json` says what the code does."""

import json

from jsonschema import Draft202012Validator

from functions.events_api import openapi
from tests.harness.data.example import SHOP, VISITOR
from tests.harness.stack.template import ROOT

DOCUMENT = json.loads((ROOT / "docs" / "openapi.json").read_text())


def fits(value, content):
    schema = content["content"]["application/json"]["schema"]
    return Draft202012Validator({**schema, "components": DOCUMENT["components"]}).is_valid(value)


def test_it_lists_the_routes_types_and_data_of_the_code(postfach):
    for path, methods in DOCUMENT["paths"].items():
        served = {
            one for one in ("get", "post", "patch", "delete") if postfach.request(one.upper(), path).status != 404
        }
        # As far as these two know, "batch" is an id.
        assert served == set(methods) | ({"get", "patch"} if path == "/emails/batch" else set())
    assert json.loads(json.dumps(openapi.document())) == DOCUMENT, "Run `make openapi`."


def test_real_answers_fit_it(postfach):
    sending = DOCUMENT["paths"]["/v1/events"]["post"]
    example = sending["requestBody"]["content"]["application/json"]["example"]
    assert fits(example, sending["requestBody"])
    assert not fits({**example, "data": {}}, sending["requestBody"])
    accepted = postfach.api("POST", "events", example, idempotency_key="k")
    postfach.run()
    answers = [
        ("/v1/events", 202, accepted),
        ("/v1/events", 409, postfach.api("POST", "events", {**example, "locale": "en"}, idempotency_key="k")),
        ("/v1/events", 422, postfach.api("POST", "events", {**example, "data": {}})),
        ("/v1/events", 401, postfach.api("POST", "events", example, "wrong")),
        ("/v1/events/{id}", 200, postfach.api("GET", f"events/{accepted.json['id']}")),
        ("/v1/events/{id}", 404, postfach.api("GET", "events/unknown")),
        ("/v1/accounts", 200, postfach.api("GET", f"accounts?email={VISITOR}")),
        ("/v1/accounts", 422, postfach.api("GET", "accounts")),
    ]
    for path, status, answer in answers:
        (operation,) = DOCUMENT["paths"][path].values()
        assert answer.status == status, answer.body
        assert fits(answer.json, operation["responses"][str(status)]) is True, answer.body


def test_the_answers_about_composed_mail_fit_it(postfach):
    postfach.configure(SHOP)
    mail = postfach.compose(scheduled_at="in 1 hour")
    for path, methods in DOCUMENT["paths"].items():
        for method, operation in methods.items() if path.startswith("/emails") else ():
            example = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("example")
            for key, status in ((None, 200), ("wrong", 403)):
                answer = postfach.emails(example, path.removeprefix("/emails").format(id=mail), method.upper(), key)
                assert answer.status == status, path
                assert fits(answer.json, operation["responses"][str(status)]) is True, path
