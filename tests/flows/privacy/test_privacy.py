"""Retention, access and erasure."""

import base64
import hashlib
import json

import pytest

from postfach.domain.address import Address
from postfach.foundation import topology
from postfach.local import payloads
from postfach.local.worker import Context
from tests.harness.data.example import COMPOSED, OWNER, SHOP, VISITOR
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import UNREACHABLE, Crash, answering, calling
from tests.harness.users.admin import Person

DAY = 86400
DIGEST = hashlib.sha256(VISITOR.encode()).hexdigest()
TRACES = (VISITOR, DIGEST, "Lovelace", "PRIVATE", "Probe/1.0")


def enquire(postfach, **settings):
    postfach.configure(send_confirmation=True, uploads=True, category_field="topic", **settings)
    fields = [("name", "Ada Lovelace"), ("email", VISITOR), ("message", "PRIVATE " * 200), ("topic", "Lovelace")]
    body = multipart(fields, [("cv", "Lovelace.pdf", b"PRIVATE file")])
    return postfach.submit(body, content_type=MULTIPART, user_agent="Probe/1.0")


def left(postfach, apart_from=None):
    """`apart_from` is the beginning of a partition's key."""
    dump = postfach.dump().replace(f"{apart_from}{Address(VISITOR).hash}", "")
    return [trace for trace in TRACES if trace in dump]


def test_an_expired_event_is_unreadable_at_once_and_gone_after_the_cleanup(postfach):
    submission = enquire(postfach, retention_days=30)
    postfach.run()
    postfach.configure(retention_days=365)
    postfach.clock.sleep(30 * DAY - 1)
    postfach.schedule(topology.CLEANUP)
    assert postfach.stored(submission)["id"] == submission
    postfach.clock.sleep(1)
    assert postfach.cli("submissions", "list", "acme") == postfach.mails() == []
    assert postfach.cli("privacy", "export", "acme", VISITOR)["submissions"] == []
    with pytest.raises(Refused, match="no submission"):
        postfach.stored(submission)
    assert left(postfach) == list(TRACES)
    postfach.schedule(topology.CLEANUP)
    assert left(postfach) == []
    assert [(week["submissions"], week["sent"]) for week in postfach.cli("stats", "acme")] == [(1, 2)]


def test_an_address_stays_for_as_long_as_its_account(postfach):
    event = postfach.send("password.changed")
    postfach.run()
    postfach.clock.sleep(90 * DAY)
    assert postfach.api("GET", f"events/{event}").status == 404
    postfach.schedule(topology.CLEANUP)
    assert postfach.dump().count(VISITOR) == 1
    postfach.send("account.deleted", email=None)
    postfach.run()
    assert postfach.dump().count(VISITOR) == 0


def test_a_cleanup_that_runs_out_of_time_calls_itself_and_loses_nothing(postfach):
    for _ in range(3):
        postfach.submit()
    postfach.run()
    postfach.clock.sleep(90 * DAY)
    postfach.fail(calling("BatchWriteItem"), lambda: postfach.clock.sleep(895))
    postfach.fail(calling("Invoke"), lambda: answering(202, {}))
    postfach.invoke(topology.CLEANUP, payloads.SCHEDULE, Context(topology.CLEANUP, postfach.clock.seconds))
    assert postfach.faults == []
    assert sum(item["sk"]["S"] == "event" for item in postfach.items()) == 2
    postfach.invoke(topology.CLEANUP, json.loads(postfach.calls[-1].parameters["Payload"]))
    assert left(postfach) == []


def test_a_cleanup_that_never_finishes_stops_calling_itself_within_a_day(postfach):
    def take_all_the_time(call, **_):
        postfach.clock.sleep(900 * ("IndexName" in call.parameters))
        return answering(202, {}) if call.operation == "Invoke" else None

    postfach.submit()
    postfach.run()
    postfach.clock.sleep(90 * DAY)
    postfach.interceptors.append(take_all_the_time)
    began, payload = postfach.clock.seconds(), payloads.SCHEDULE
    while payload:
        postfach.invoke(topology.CLEANUP, payload)
        payload = json.loads(postfach.calls[-1].parameters.get("Payload", "{}"))
        assert postfach.clock.seconds() - began < DAY
    assert postfach.clock.seconds() - began > DAY / 2


def test_files_whose_post_was_never_stored_are_cleaned_up(postfach):
    postfach.fail(calling("TransactWriteItems", "contact_api"), UNREACHABLE)
    with pytest.raises(AssertionError, match="UNAVAILABLE"):
        enquire(postfach)
    postfach.clock.sleep(DAY)
    postfach.schedule(topology.CLEANUP)
    assert left(postfach) == []


def test_an_export_holds_everything_within_its_scope(postfach):
    enquire(postfach)
    postfach.send("account.deactivated", {"reason": "Unpaid"}, locale="de")
    postfach.submit({"email": VISITOR, "message": "For another client"}, "other")
    postfach.submit({"email": "someone@example.org", "message": "By another person"})
    postfach.run()
    export = postfach.cli("privacy", "export", "acme", VISITOR.upper())
    (submission,) = export["submissions"]
    assert base64.b64decode(submission["files"][0]["base64"]) == b"PRIVATE file"
    assert [mail["subject"] for mail in submission["mails"]] == ["We have received your enquiry"]
    assert [event["data"] for event in export["events"]] == [{"reason": "Unpaid"}]
    assert export["accounts"] == [{"site": "acme/www", "id": "u-1", "locale": "de"}]
    assert len(postfach.cli("privacy", "export", "system", VISITOR)["submissions"]) == 2
    assert postfach.cli("privacy", "export", "acme/shop", VISITOR)["submissions"] == []


def test_erasure_asks_first_and_then_leaves_nothing(postfach):
    enquire(postfach)
    postfach.send("password.changed")
    postfach.bounce(next(mail for mail in postfach.run() if mail.to == VISITOR))
    held = {"submissions": 1, "events": 1, "mails": 0, "accounts": 1, "suppressions": 1}
    held |= {
        "mentions": [],
        "searched_since": None,
        "notified_by": [],
        "suppressed_in": [],
        "blocked_in": [],
        "blocks": 0,
        "known_spam": 0,
        "received": 0,
        "notes": 0,
        "is_user": False,
        "shared_mails": [],
    }
    assert postfach.cli("privacy", "erase", "acme", VISITOR, "--dry-run") == held
    with pytest.raises(Refused, match="--yes"):
        postfach.cli("privacy", "erase", "acme", VISITOR)
    assert postfach.cli("privacy", "erase", "acme", VISITOR, "--yes") == held
    assert left(postfach, apart_from="confirmations#") == []


@pytest.mark.parametrize(
    ("function", "operation"),
    [
        ("handler", "PutItem"),
        ("handler", "TransactWriteItems"),
        ("preparer", "TransactWriteItems"),
        ("preparer", "SendMessageBatch"),
        ("dispatcher", "PutItem"),
        ("dispatcher", "SendEmail"),
    ],
)
def test_erasure_while_the_mail_is_in_flight_leaves_nothing(postfach, function, operation):
    def erase():
        postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")

    enquire(postfach)
    postfach.fail(calling(operation, function), erase)
    # Only the schedule counts a try before it works.
    for mail in postfach.wait() if operation == "PutItem" else postfach.run():
        postfach.bounce(mail)
    postfach.wait(3600)
    assert postfach.faults == []
    assert left(postfach, apart_from="confirmations#") == []
    assert postfach.alerts == []


def test_an_erasure_that_is_cut_off_hides_the_event_sends_nothing_and_is_finished_by_the_cleanup(postfach):
    submission = enquire(postfach)
    postfach.prepare()
    postfach.fail(calling("DeleteObjects"), Crash())
    with pytest.raises(Crash):
        postfach.cli("submissions", "delete", submission)
    assert postfach.cli("submissions", "list", "acme") == postfach.run() == []
    postfach.clock.sleep(DAY)
    postfach.schedule(topology.CLEANUP)
    assert left(postfach) == []


def test_erasure_spares_other_tenants_and_the_enquiries_that_staff_were_notified_of(postfach):
    ours, theirs = postfach.submit(), postfach.submit(form="other")
    postfach.run()
    postfach.cli("privacy", "erase", "acme", OWNER, "--yes")
    assert postfach.stored(ours)["id"] == ours
    postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")
    assert [one["id"] for one in postfach.cli("submissions", "list", "system")] == [theirs]


def test_a_mail_retried_to_another_address_is_found_under_that_one(postfach):
    postfach.send("password.changed", email="typo@example.org")
    postfach.run()
    postfach.cli("mails", "retry", postfach.mails()[0]["id"], "--to", VISITOR)
    postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")
    assert left(postfach) == []


def test_a_suppression_outlives_its_event_without_the_address(postfach):
    enquire(postfach)
    postfach.bounce(next(mail for mail in postfach.run() if mail.to == VISITOR))
    postfach.clock.sleep(90 * DAY)
    postfach.schedule(topology.CLEANUP)
    assert left(postfach) == [DIGEST]
    assert postfach.cli("suppressions", "remove", "acme", VISITOR)["lists"] == ["acme"]


def test_a_deleted_post_can_be_sent_again(postfach):
    first = postfach.submit({"message": "Hello"})
    postfach.cli("submissions", "delete", first)
    assert postfach.stored(postfach.submit({"message": "Hello"}))["id"] != first


def test_a_tenant_is_deleted_whole_after_asking(postfach, set_template):
    postfach.cli("submissions", "done", enquire(postfach))
    postfach.send("password.changed")
    postfach.wait()
    postfach.bounce(postfach.run()[0])
    set_template("acme/www", "welcome", "x")
    postfach.cli("users", "invite", "editor@example.com", "--scope", "acme/www", "--role", "editor")
    theirs = postfach.submit(form="other")
    with pytest.raises(Refused, match="2 sites, 3 forms, 2 events, 1 account, 1 API key, 1 user, 1 template"):
        postfach.cli("tenants", "delete", "acme")
    postfach.cli("tenants", "delete", "acme", "--yes")
    # Counters hold no content, and their TTL removes them.
    logged, *usage = [
        item for item in postfach.items() if "acme" in str(item) and not item["pk"]["S"].startswith("counter#")
    ]
    assert "tenant.delete" in str(logged)
    assert {item["pk"]["S"] for item in usage} == {"usage"}
    assert postfach.files() == {}
    assert postfach.cli("users", "list") == []
    assert postfach.post({"a": "b"}).status == 404
    assert postfach.stored(theirs)["email"] == VISITOR


def test_a_bounce_that_races_an_erasure_leaves_no_suppression(postfach):
    def erase():
        postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")

    postfach.send("password.changed")
    (mail,) = postfach.run()
    postfach.fail(lambda call: call.function == "feedback" and call.operation != "GetItem", erase)
    postfach.bounce(mail)
    assert postfach.faults == []
    assert left(postfach) == []


def test_an_erasure_says_that_it_took_the_mails_too(postfach):
    postfach.submit()
    postfach.run()
    said = [postfach.printed("privacy", "erase", "acme", VISITOR, "--yes") for _ in range(2)]
    assert said == ["Erased 1 submission, mails included.\n", "Erased nothing.\n"]


@pytest.mark.slow
def test_erasing_a_person_with_many_mails_shares_its_round_trips(postfach):
    postfach.configure(SHOP | {"keep_content": True})
    for _ in range(2):
        mails = [COMPOSED | {"attachments": [{"filename": "a.txt", "content": [1]}]}] * 45
        assert postfach.emails(mails, "/batch").status == 200
    postfach.wait(600)
    agency = Person.invited(postfach, scope="system")
    postfach.calls.clear()
    agency.post("/admin/privacy/erase?scope=acme", email=VISITOR)
    assert len(postfach.calls) < 90
    assert (VISITOR in postfach.dump(), postfach.files()) == (False, {})
