"""`docs/openapi.json` says what the code does."""

import json

from jsonschema import Draft202012Validator

from functions.events_api import openapi
from tests.harness.deployment import VISITOR
from tests.harness.template import ROOT

DOCUMENT = json.loads((ROOT / "docs" / "openapi.json").read_text())


def fits(value, content):
    schema = content["content"]["application/json"]["schema"]
    return Draft202012Validator({**schema, "components": DOCUMENT["components"]}).is_valid(value)


def test_it_lists_the_routes_types_and_data_of_the_code(postfach):
    for path, methods in DOCUMENT["paths"].items():
        served = [one for one in ("get", "post", "delete") if postfach.request(one.upper(), path).status != 404]
        assert served == list(methods)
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
        assert (answer.status, fits(answer.json, operation["responses"][str(status)])) == (status, True), answer.body
