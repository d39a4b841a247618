"""A table and a backup that 0.2.0 left behind, with mail in every state. Their files never change."""

import base64
import json
import zlib
from datetime import datetime
from pathlib import Path

import pytest

from postfach.domain import event_lifecycle
from postfach.foundation import topology
from postfach.store import events
from postfach.store.dynamo import upgrades
from tests.harness.stack.deployment import Deployment
from tests.harness.stack.faults import answering
from tests.store.old_tables import put_items, stack_is, stored_event, within

FIXTURES = Path(__file__).parents[1] / "fixtures"
TABLE = json.loads((FIXTURES / "format-2-table.json").read_text())
EVENTS = TABLE["events"]
DAY = 24 * 3600
INVOICE = ("Rechnung.pdf", b"%PDF invoice")


@pytest.fixture
def old(postfach):
    put_items(postfach, TABLE["items"])
    for key, packed in TABLE["files"].items():
        postfach.resources.s3.put_object(Bucket=postfach.name, Key=key, Body=zlib.decompress(base64.b64decode(packed)))
    postfach.clock.time, postfach.key = datetime.fromisoformat(TABLE["now"]), TABLE["api_key"]
    postfach.changes()
    return postfach


def last_event(postfach, name):
    return postfach.emails(path=f"/{EVENTS[name]}", method="GET").json["last_event"]


def sent_to(mails, name):
    return [mail for mail in mails if mail.to == f"{name}@example.org"]


def test_a_table_of_format_2_opens_whole(old):
    assert within([old.cli("mails", "show", mail["id"]) for mail in old.mails()], TABLE["mails"]) == TABLE["mails"]
    states = {name: last_event(old, name) for name in ("tagged", "refused", "scheduled", "canceled", "received")}
    assert list(states.values()) == ["sent", "failed", "scheduled", "canceled", "queued"]


def test_the_mail_that_0_2_0_had_in_flight_goes_out_once_and_whole(old):
    for _ in range(6):
        sent = old.wait()
    names = ["ada", "held", "large", "office", "office", "received-post", "received", "retried", "retrying", "template"]
    assert sorted(mail.to.partition("@")[0] for mail in sent) == sorted(names)
    (composed,) = sent_to(sent, "retrying")
    assert composed.mailbox("To") == ("Rita", "retrying@example.org")
    assert composed.message["Reply-To"] == "desk@example.com"
    assert composed.message["X-Order"] == "17"
    assert composed.files == sent_to(sent, "received")[0].files == [INVOICE]
    assert [part.get_content() for part in composed.message.walk() if part["Content-ID"] == "<logo>"] == [b"\1\2"]
    assert [mail.files for mail in sent if mail.to == "office@example.com"] == [[("cv.pdf", b"%PDF cv")]] * 2
    assert len(sent_to(sent, "large")[0].html) > 300_000
    assert "QX7-4ZK" in sent_to(sent, "template")[0].text
    assert "QX7-4ZK" not in old.dump()
    old.cli("sites", "resume", "acme/shop")
    assert len(sent_to(old.wait(), "paused")) == 1


def test_the_mail_that_0_2_0_scheduled_is_listed_and_leaves_at_its_time(old):
    old.wait()
    scheduled = {mail["to"] for mail in old.cli("mails", "list", "acme", "--status", "scheduled")}
    assert scheduled >= {"scheduled@example.org", "copy@example.org"}
    assert sent_to(old.wait(2 * DAY - 100), "scheduled") == []
    assert sent_to(old.wait(100), "scheduled")[0].files == [INVOICE]


def test_scheduled_mail_stays_as_0_2_0_stored_it_while_the_update_can_be_rolled_back(old):
    as_stored = stored_event(old, EVENTS["scheduled"])
    stack_is(old, "UPDATE_IN_PROGRESS")
    old.wait()
    assert stored_event(old, EVENTS["scheduled"]) == as_stored
    assert last_event(old, "scheduled") == "scheduled"


def test_scheduled_mail_leaves_at_its_time_although_the_update_is_stuck(old):
    old.redeploy(stage="prod")
    stuck = {"Stacks": [{"StackStatus": "UPDATE_ROLLBACK_FAILED"}]}
    old.interceptors.append(lambda call, **_: call.operation == "DescribeStacks" and answering(200, stuck))
    assert sent_to(old.wait(2 * DAY), "scheduled")[0].files == [INVOICE]


def test_a_backup_of_format_2_lists_its_scheduled_mail_as_stopped(resources, ses):
    restored = Deployment(resources, ses, with_tenants=False)
    restored.clock.time = datetime.fromisoformat(TABLE["now"])
    stopped = restored.cli("restore", FIXTURES / "format-2.age", "--identity", FIXTURES / "format-2.key")
    for mail in stopped["stopped_mails"]:
        if mail.startswith((EVENTS["scheduled"], EVENTS["retrying"])):
            restored.cli("mails", "retry", mail)
    assert [mail.files for mail in restored.wait()] == [[INVOICE]]
    assert sent_to(restored.wait(2 * DAY), "scheduled")[0].files == [INVOICE]


def test_the_cleanup_takes_the_names_off_the_rare_tags_that_0_2_0_counted(old):
    old.schedule(topology.CLEANUP)
    assert old.cli("stats", "acme/www")[0]["tags"] == {"kind=receipt": 50, "category=invoice": 3}
    assert [item for item in old.items() if "lovelace" in item["sk"]["S"]] == []


def test_no_copy_goes_out_of_a_mail_whose_addressee_0_2_0_has_erased(old):
    old.wait()
    assert sent_to(old.wait(DAY), "archive") == []
    assert last_event(old, "addressee erased") == "canceled"
    assert [key for key in old.files() if key.startswith(EVENTS["addressee erased"])] == []


def test_scheduled_mail_that_a_restore_of_0_2_0_has_stopped_is_listed_before_its_time(old):
    events.save(event_lifecycle.stop(events.get(EVENTS["scheduled"])))
    old.wait()
    assert [mail["reason"] for mail in old.cli("mails", "show", EVENTS["scheduled"])["mails"]] == ["restored"] * 2


def test_a_bounce_that_0_2_0_noted_within_an_answer_is_read_apart():
    attempt = {"answer": "250 OK Then bounced. Permanent (General) 550"}
    (read,) = upgrades.apply("Job", 4, {"payload": {"kind": "mail"}, "attempts": [attempt]})["attempts"]
    assert read == {"addressed_by": "", "answer": "250 OK", "delivery": "bounced", "detail": "Permanent (General) 550"}
