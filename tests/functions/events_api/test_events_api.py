"""Keys, idempotency, accounts, and the errors at intake."""

import json

from postfach.foundation import topology
from postfach.local import payloads
from tests.harness.data.example import VISITOR
from tests.harness.stack.faults import UNREACHABLE, calling
from tests.simulation.world import second_instance

CHANGED = {"type": "password.changed", "account": "u-1", "email": VISITOR}
CODE = {**CHANGED, "type": "login.code_issued"}
CUSTOM = {"type": "mail.requested", "email": VISITOR, "template": "offer"}
BAD = [
    ({}, "REQUIRED_FIELD_MISSING", "type"),
    ({**CHANGED, "type": "form.submitted"}, "UNKNOWN_TYPE", "type"),
    ({**CHANGED, "type": ["x"]}, "INVALID_FIELD", "type"),
    ({**CHANGED, "account": None}, "REQUIRED_FIELD_MISSING", "account"),
    ({**CHANGED, "account": "x" * 201}, "INVALID_FIELD", "account"),
    ({**CHANGED, "email": None}, "UNKNOWN_ACCOUNT", "account"),
    ({**CHANGED, "email": "x"}, "TYPE_EMAIL", "email"),
    ({**CHANGED, "emial": VISITOR}, "UNKNOWN_FIELD", "emial"),
    ({**CHANGED, "locale": "german"}, "INVALID_FIELD", "locale"),
    ({**CHANGED, "data": [1]}, "INVALID_FIELD", "data"),
    (CODE, "REQUIRED_FIELD_MISSING", "data.code"),
    ({**CODE, "data": {"code": " "}}, "REQUIRED_FIELD_EMPTY", "data.code"),
    ({**CODE, "data": {"code": {"a": 1}}}, "INVALID_FIELD", "data.code"),
    *(
        ({**CODE, "data": {"code": "1", "expires_at": moment}}, "INVALID_FIELD", "data.expires_at")
        for moment in ("soon", "2041-03-06T10:00:00", 2246173500000, 600, True, [])
    ),
    ({**CHANGED, "type": "account.created", "data": {"login_url": "javascript:x"}}, "INVALID_FIELD", "data.login_url"),
    ({**CUSTOM, "template": "nowhere"}, "UNKNOWN_TEMPLATE", "template"),
    ({**CUSTOM, "template": "two_factor_code"}, "UNKNOWN_TEMPLATE", "template"),
    ({**CUSTOM, "email": None}, "REQUIRED_FIELD_MISSING", "email"),
    (CUSTOM, "REQUIRED_FIELD_MISSING", "data.item"),
    ({**CUSTOM, "data": {"item": "x", "site": "y"}}, "INVALID_FIELD", "data.site"),
    (b'{"type":', "UNREADABLE", None),
    (b'{"type":"\xff"}', "UNREADABLE", None),
    (b"[]", "UNREADABLE", None),
]


def accounts(postfach, address, key=None):
    return postfach.api("GET", f"accounts?email={address}", key=key).json["accounts"]


def test_a_bad_event_gets_a_422_that_names_its_fault_and_stores_nothing(postfach, set_template):
    set_template("acme", "offer", "{{ item }}{% if note %}{{ note }}{% endif %}")
    for body, code, field in BAD:
        answer = postfach.api("POST", "events", body)
        assert answer.status == 422, body
        assert answer.errors == [(code, field)], body
    assert VISITOR not in postfach.dump()
    assert postfach.api("POST", "events", {**CUSTOM, "data": {"item": "x"}}).status == 202


def test_an_oversized_event_gets_413(postfach):
    for body in (
        {**CHANGED, "data": {"a": "x" * 131_072}},
        b'{"data":' + b"[" * 11 + b"]" * 11 + b"}",
        b'{"a":' * 20_000,
    ):
        assert postfach.api("POST", "events", body).status == 413


def test_a_key_is_stored_hashed_sees_only_its_site_and_can_be_revoked(postfach):
    event, submission = postfach.send("password.changed"), postfach.submit()
    shop = postfach.cli("api-keys", "create", "acme/shop")
    assert shop["key"].rpartition("_")[2] not in postfach.dump() + str(postfach.cli("api-keys", "list"))
    keys = [postfach.key, shop["key"], postfach.key[:-1] + "x", "wrong", "pf_ü_", "pf_" + "x" * 5000]
    assert [postfach.api("GET", f"events/{event}", key=key).status for key in keys] == [200, 404, 401, 401, 401, 401]
    assert [postfach.api("GET", f"events/{other}").status for other in (submission, "x" * 3000)] == [404, 404]
    assert postfach.request("POST", "/v1/events").status == 401
    postfach.cli("api-keys", "revoke", shop["id"])
    assert postfach.api("POST", "events", CHANGED, shop["key"]).status == 401


def test_an_idempotency_key_holds_for_its_site_and_for_a_day(postfach):
    def send(body, key=None):
        return postfach.api("POST", "events", body, key, idempotency_key="k")

    first = send(CHANGED).json
    postfach.clock.sleep(86399)
    assert send(json.dumps(dict(reversed(CHANGED.items())), indent=2).encode()).json == first
    assert send({**CHANGED, "account": "u-2"}).status == 409
    assert send(CHANGED, postfach.cli("api-keys", "create", "acme/shop")["key"]).json != first
    postfach.clock.sleep(1)
    assert first != send(CHANGED).json == send(CHANGED).json
    assert len(postfach.run()) == 3


def test_an_event_that_could_not_be_stored_gets_503_and_its_key_stays_usable(postfach):
    assert postfach.key
    postfach.fail(calling("TransactWriteItems"), UNREACHABLE)
    assert [postfach.api("POST", "events", CHANGED, idempotency_key="k").status for _ in range(2)] == [503, 202]


def test_address_and_language_are_remembered_from_the_first_event_and_changed_only_by_an_update(postfach):
    def next_mail(**more):
        postfach.send("password.changed", **{"email": None, **more})
        mail = postfach.run()[-1]
        return mail.to, mail.language

    assert next_mail(email=VISITOR, locale="de") == (VISITOR, "de")
    assert next_mail(email="once@example.org", locale="en") == ("once@example.org", "en")
    assert next_mail() == (VISITOR, "de")
    postfach.send("account.updated", email="new+1@example.org")
    assert next_mail() == ("new+1@example.org", "de")
    postfach.send("account.updated", email=None, locale="en")
    assert next_mail() == ("new+1@example.org", "en")
    assert accounts(postfach, VISITOR) == []
    assert accounts(postfach, "NEW+1@example.org") == ["u-1"]
    postfach.send("account.deleted", email=None)
    assert postfach.api("POST", "events", {**CHANGED, "email": None}).errors == [("UNKNOWN_ACCOUNT", "account")]


def test_a_tenant_stores_an_address_once_and_an_account_has_no_address_field(postfach):
    shop = postfach.cli("api-keys", "create", "acme/shop")["key"]
    for key, account in ((None, 1), (None, "a#b"), (shop, "7")):
        postfach.send("account.updated", key=key, account=account)
    assert postfach.dump().count(VISITOR) == 1
    assert accounts(postfach, VISITOR) == ["1", "a#b"]
    assert accounts(postfach, VISITOR, shop) == ["7"]


def test_two_updates_at_once_leave_one_relation(postfach):
    postfach.send("account.updated")
    body = json.dumps({**CHANGED, "type": "account.updated", "email": "rival@example.org"}).encode()
    payload = payloads.http("POST", "/v1/events", [("Authorization", f"Bearer {postfach.key}")], body, "203.0.113.7")
    rival = second_instance(topology.EVENTS_API)
    postfach.fail(
        calling("TransactWriteItems"), lambda: postfach.invoke(topology.EVENTS_API, payload, handler=rival) and None
    )
    postfach.send("account.updated", email="last@example.org")
    postfach.run()
    assert [name for name in (VISITOR, "rival@example.org", "last@example.org") if name in postfach.dump()] == [
        "last@example.org"
    ]


def test_a_form_post_does_not_respell_an_accounts_address(postfach):
    postfach.send("account.updated", email="Ada@example.org")
    postfach.submit({"email": "aDA@example.org"})
    postfach.send("password.changed", email=None)
    assert "Ada@example.org" in [mail.to for mail in postfach.run()]
