"""What Resend's routes take, refuse and answer."""

import pytest
from msgspec.structs import replace

from postfach.domain.event import IdempotencyRecord
from postfach.store import idempotency
from tests.harness.data.example import COMPOSED, SHOP, VISITOR
from tests.harness.stack.faults import UNREACHABLE

INVALID, MISSING, ATTACHMENT = "validation_error", "missing_required_field", "invalid_attachment"
REFUSED = [
    ({"to": None}, MISSING, "`to`"),
    ({"from": None}, MISSING, "`from`"),
    ({"subject": None}, MISSING, "`subject`"),
    ({"html": ""}, MISSING, "`html`"),
    ({"to": "a@example.org, B <b@example.org>"}, INVALID, "as a list"),
    ({"cc": ["A <nobody>"]}, INVALID, "`cc`"),
    *(
        ({"to": f"{name} <{VISITOR}>"}, INVALID, "encoded word")
        for name in ("=?utf-7?q?+2AA-?=", "=?unicode_escape?q?=5Cud800?=", "=?a\0?q?a?=", "=?hex?q?a?=")
    ),
    ({"bcc": [f"{n}@example.org" for n in range(50)]}, INVALID, "50 addresses"),
    ({"subject": "x" * 901}, INVALID, "`subject`"),
    ({"topic_id": "t"}, INVALID, "topic_id"),
    ({"tags": [{"name": "a b", "value": "c"}]}, INVALID, "tags[0].name"),
    *(
        ({"headers": {name: "x"}}, INVALID, name)
        for name in ("bcc", "FROM", "X-SES-CONFIGURATION-SET", "Content-Type", "Bcc: a\r\nX")
    ),
    ({"headers": {"X-A": "a\r\nBcc: b@example.org"}}, INVALID, "X-A"),
    ({"headers": {"X-A": "a" * 999}}, INVALID, "needs a blank"),
    ({"headers": {"X-A": "a " * 9_000}}, INVALID, "X-A may have 8,000 bytes"),
    ({"headers": {"X-A": "山" * 2_000}}, INVALID, "X-A may have 8,000 bytes"),
    ({"headers": {"X-A": "a" + " " * 1_000_000}}, INVALID, "X-A may have 8,000 bytes"),
    ({"to": [f"{'山' * 60} <{n}@example.org>" for n in range(50)]}, INVALID, "To may have 8,000 bytes"),
    ({"headers": {f"X-{n}": "a " * 200 for n in range(50)}}, INVALID, "16,000 bytes"),
    ({"headers": {"References": "<a@example.org>", "references": "<b@example.org>"}}, INVALID, "twice"),
    *(
        ({"scheduled_at": at}, INVALID, "scheduled_at")
        for at in ("in 31 days", "Friday", "2041-03-07T10:00:00", "9999-12-31T23:59:59-10:00")
    ),
    ({"attachments": [{"filename": "a.pdf", "path": "https://www.example.com/a.pdf"}]}, ATTACHMENT, "`path`"),
    *(
        ({"attachments": [{"filename": name, "content": ""}]}, ATTACHMENT, "a.EXE")
        for name in ("a.EXE", "a.E\0XE", "a.EXE\n")
    ),
    *(
        ({"attachments": [{"filename": "a.txt", "content": one}]}, ATTACHMENT, "content")
        for one in ("no base64!", "ü", [256], None)
    ),
    ({"attachments": [{"content": "", "content_type": "a/b\r\nX: y"}]}, ATTACHMENT, "content_type"),
    ({"template": {"id": "offer"}}, INVALID, "not both"),
    ({"html": None, "template": {"id": "welcome"}}, INVALID, "no custom template"),
]


@pytest.fixture(autouse=True)
def shop(postfach):
    postfach.configure(SHOP)


def error(answer):
    assert answer.json["statusCode"] == answer.status
    return answer.status, answer.json["name"]


def batch(size):
    return [COMPOSED | {"to": f"{number % 70}@example.org", "subject": str(number)} for number in range(size)]


def test_what_cannot_be_honoured_is_refused_by_name_and_nothing_is_stored(postfach):
    assert postfach.key
    before = postfach.items()
    for fields, name, cause in REFUSED:
        answer = postfach.emails(COMPOSED | fields)
        assert error(answer) == (422, name), answer.body
        assert cause.partition("\r")[0] in answer.json["message"], answer.body
    assert error(postfach.emails(COMPOSED | {"text": "x" * 5_900_000})) == (413, INVALID)
    assert [
        postfach.emails(body, path).status for body, path in (([], ""), ({}, "/batch"), (batch(101), "/batch"))
    ] == [422] * 3
    assert [item for item in postfach.items() if item["pk"]["S"] != "symptoms"] == before


def test_fifty_named_recipients_and_the_longest_subject_fit_into_the_headers(postfach):
    recipients = [f"Dr. Jörg Müller-Lüdenscheidt <joerg.mueller-luedenscheidt.{n}@example.org>" for n in range(50)]
    assert postfach.emails(COMPOSED | {"to": recipients, "subject": "😀" * 900}).status == 200


def test_laravels_empty_values_are_no_values(postfach):
    postfach.compose(
        headers=[], cc=[], bcc=[], reply_to=[], attachments=[], html=None, text="Hello", tags=None, topic_id=None
    )
    assert postfach.run()[0].text == "Hello"


def test_keys_and_other_routes_are_answered_in_resends_shape(postfach):
    mail, other = postfach.compose(scheduled_at="in 1 day"), postfach.cli("api-keys", "create", "acme/shop")["key"]
    assert error(postfach.emails(COMPOSED, authorization=None)) == (401, "missing_api_key")
    assert error(postfach.emails(COMPOSED, key="re_wrong")) == (403, "invalid_api_key")
    for path, method in ((f"/{mail}", "GET"), (f"/{mail}", "PATCH"), (f"/{mail}/cancel", "POST"), ("", "GET")):
        assert error(postfach.emails({"scheduled_at": "in 1 hour"}, path, method, other)) == (404, "not_found")
    assert (
        error(postfach.request("GET", "/domains"))
        == error(postfach.emails(path=f"/{postfach.submit()}", method="GET"))
        == (404, "not_found")
    )


def test_a_key_sends_only_as_its_site_and_never_composes_as_the_shared_sender(postfach, set_template):
    postfach.configure({"sender": "Post@example.net", "sender_domains": ["example.com"]})
    statuses = {
        sender: postfach.emails(COMPOSED | {"from": sender}).status
        for sender in (
            "post@example.net",
            "a@example.com",
            "b@example.net",
            "a@sub.example.com",
            "POSTFACH@example.com",
        )
    }
    assert list(statuses.values()) == [200, 200, 403, 403, 403]
    postfach.configure()
    postfach.run().clear()
    set_template("acme", "shipped", '<p>{{ t("common.greeting") }} {{ number }}</p>', subject="Parcel {{ number }}")
    template = {
        "to": VISITOR,
        "template": {"id": "shipped", "variables": {"number": 17}},
        "tags": [{"name": "locale", "value": "de"}],
    }
    assert postfach.emails(template | {"from": "Your Bank <postfach@example.com>"}).status == 200
    (mail,) = postfach.run()
    assert mail.mailbox("From") == ("Acme", "postfach@example.com")
    assert mail.subject == "Parcel 17"
    assert mail.language == "de"
    assert "number" in postfach.emails(template | {"template": {"id": "shipped"}}).json["message"]


def test_a_repetition_gets_the_first_answer_even_after_its_sender_was_withdrawn(postfach):
    first = postfach.emails(COMPOSED | {"scheduled_at": "in 1 minute"}, idempotency_key="k").json
    postfach.configure()
    postfach.clock.sleep(60)
    assert postfach.emails({"scheduled_at": "in 1 minute"} | COMPOSED, idempotency_key="k").json == first
    assert error(postfach.emails(COMPOSED, idempotency_key="k")) == (409, "invalid_idempotent_request")
    postfach.configure(SHOP)
    assert len(postfach.wait()) == 1


def test_a_batch_takes_few_round_trips_and_its_key_completes_it_after_a_503(postfach):
    postfach.configure(SHOP | {"mails_per_day": 200})
    postfach.emails(batch(100), "/batch", idempotency_key="first")
    assert len([call for call in postfach.calls if call.function]) <= 10
    postfach.fail(lambda call: call.operation == "TransactWriteItems", lambda: None)
    postfach.fail(lambda call: call.operation == "TransactWriteItems", UNREACHABLE)
    assert error(postfach.emails(batch(40), "/batch", idempotency_key="k")) == (503, "internal_server_error")
    ids = [postfach.emails(batch(40), "/batch", idempotency_key="k").json["data"] for _ in range(2)]
    assert ids[0] == ids[1]
    assert len(ids[0]) == 40
    assert len([item for item in postfach.items() if item["sk"]["S"] == "event"]) == 140
    assert error(postfach.emails(batch(100), "/batch")) == (429, "daily_quota_exceeded")


def test_one_bad_mail_stops_a_batch_unless_it_is_permissive(postfach):
    mails = [COMPOSED | {"to": "nobody"}, *batch(2)]
    assert postfach.emails(mails, "/batch").json["message"].startswith("emails[0]: Invalid `to`")
    first, again = (
        postfach.emails(mails, "/batch", x_batch_validation="permissive", idempotency_key="k").json for _ in range(2)
    )
    assert first == again
    assert len(first["data"]) == 2
    assert [one["index"] for one in first["errors"]] == [0]
    assert len(postfach.run()) == 2


def test_a_batch_without_a_valid_mail_uses_its_key_up_too(postfach):
    headers = {"x_batch_validation": "permissive", "idempotency_key": "k"}
    assert postfach.emails([COMPOSED | {"to": "nobody"}], "/batch", **headers).json["data"] == []
    assert postfach.emails(batch(1), "/batch", **headers).status == 409


def test_a_request_that_0_2_0_completed_mails_nobody_again_who_was_erased_since(postfach):
    first = postfach.emails(COMPOSED, idempotency_key="k").json
    (name,) = [item["pk"]["S"].removeprefix("receipt#") for item in postfach.items() if item["sk"]["S"] == "receipt"]
    record = idempotency.save(replace(idempotency.get(name), stored=(), is_complete=False))
    idempotency.save(IdempotencyRecord(f"{name}#done", record.event, record.expires_at, "0"))
    postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")
    assert postfach.emails(COMPOSED, idempotency_key="k").json == first
    assert postfach.run() == []
