"""A table that 0.1.0 left behind, with mail in every state. Its file never changes."""

import json
from collections import Counter
from datetime import datetime
from pathlib import Path

import pytest

from postfach.foundation import topology
from postfach.store.dynamo import listing
from tests.harness.data.example import OWNER, VISITOR
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import UNREACHABLE, Crash, calling
from tests.harness.users.admin import Person
from tests.store.old_tables import put_items, stack_is, stored_event, within

TABLE = json.loads((Path(__file__).parents[1] / "fixtures" / "format-1-table.json").read_text())
EVENTS = TABLE["events"]


@pytest.fixture
def old(postfach):
    put_items(postfach, TABLE["items"])
    for key, content in TABLE["files"].items():
        postfach.resources.s3.put_object(Bucket=postfach.name, Key=key, Body=content.encode())
    postfach.clock.time, postfach.key = datetime.fromisoformat(TABLE["now"]), TABLE["api_key"]
    postfach.changes()
    return postfach


def listed(postfach, scope):
    return [one["id"] for one in postfach.cli("submissions", "list", scope)]


def inbox_keys(postfach):
    return {item["id"]["S"]: item["standing"]["S"] for item in postfach.items() if "ip_hash" in item}


def test_a_table_of_format_1_opens_whole(old):
    mails = [old.cli("mails", "show", mail["id"]) for mail in old.mails()]
    # A claimed mail's `not_before` is now the end of its claim.
    mails = [mail | {"not_before": None} if mail["status"] == "sending" else mail for mail in mails]
    assert within(mails, TABLE["mails"]) == TABLE["mails"]
    assert within(old.cli("submissions", "list", "system"), TABLE["submissions"]) == TABLE["submissions"]
    assert old.cli("stats", "acme") == [
        week | {"tags": {}, "confirmations_left_out": 0, "bounced": 0, "misjudged": {}} for week in TABLE["stats"]
    ]
    assert old.cli("suppressions", "list")[0]["address"] == "gone@example.org"
    assert old.cli("templates", "history", "acme", "invoice")[0]["subject"] == "Invoice"
    assert len(old.cli("users", "list")) == 1


def test_its_mail_in_flight_goes_out_once(old):
    for _ in range(6):
        sent = old.wait()
    names = {event: name for name, event in EVENTS.items()}
    in_flight = ["retrying", "sending", "held", "queued", "code queued", "requested", "custom requested"]
    expected = [*in_flight, "summarised", "received", "code received"]
    assert Counter(names[mail.tags[topology.MAIL_TAG][:26]] for mail in sent) == Counter(expected)
    assert [any(text in mail.text for mail in sent) for text in ("QX7-4ZK", "771204", "12 EUR Cheers")] == [True] * 3
    assert [code for code in ("QX7-4ZK", "771204") if code in old.dump()] == []


def test_its_people_get_what_later_releases_promise(old):
    export = json.dumps(old.cli("privacy", "export", "acme", VISITOR))
    assert "Gladly" in export
    assert "11 EUR" not in export
    assert "bea@" not in export
    assert "Grüße" not in str(old.cli("privacy", "export", "acme", "bea@example.org"))
    assert old.cli("privacy", "export", "acme", "cleo@example.org")["mentions"] == [EVENTS["unnamed address"]]
    (moved,) = [mail["id"] for mail in old.mails() if mail["event"] == EVENTS["account moved"]]
    with pytest.raises(Refused, match="has left that address"):
        old.cli("mails", "retry", moved)
    assert [mail["to"] for mail in old.cli("mails", "retry", "--all-failed", "acme")] == [OWNER]


def test_its_submissions_migrate_by_themselves_also_after_a_crash(old):
    everything = listed(old, "system")
    old.cli("submissions", "release", EVENTS["summarised"])
    old.fail(lambda call: calling("PutItem", "handler")(call) and EVENTS["refused"] in str(call.parameters), Crash())
    with pytest.raises(Crash):
        old.schedule(topology.HANDLER)
    assert {key.partition("#")[0] for key in inbox_keys(old).values()} == {"submission", "inbox"}
    assert listed(old, "system") == listed(old, "acme") == everything
    old.schedule(topology.HANDLER)
    keys = inbox_keys(old)
    assert keys.pop(EVENTS["answered"]) == "inbox#done"
    assert keys.pop(EVENTS["spam"]) == "inbox#spam"
    assert set(keys.values()) == {"inbox#open"}
    assert listed(old, "acme") == everything


@pytest.mark.parametrize(
    "status", ["UPDATE_IN_PROGRESS", "UPDATE_FAILED", "UPDATE_ROLLBACK_IN_PROGRESS", "UPDATE_ROLLBACK_FAILED"]
)
def test_no_submission_migrates_while_the_update_can_be_rolled_back(old, status):
    everything, as_stored = listed(old, "system"), stored_event(old, EVENTS["answered"])
    stack_is(old, status)
    old.schedule(topology.HANDLER)
    assert stored_event(old, EVENTS["answered"]) == as_stored
    assert listed(old, "system") == everything
    assert listed(old, "acme") == everything
    stack_is(old, "UPDATE_COMPLETE")
    old.schedule(topology.HANDLER)
    assert inbox_keys(old)[EVENTS["answered"]] == "inbox#done"


def test_no_submission_migrates_while_cloudformation_does_not_answer(old):
    as_stored = stored_event(old, EVENTS["answered"])
    old.redeploy(stage="prod")
    old.fail(calling("DescribeStacks"), UNREACHABLE)
    old.schedule(topology.HANDLER)
    assert stored_event(old, EVENTS["answered"]) == as_stored


def test_cloudformation_is_not_asked_when_there_is_nothing_to_migrate(postfach):
    postfach.redeploy(stage="prod")
    postfach.submit()
    postfach.wait()
    assert list(filter(calling("DescribeStacks"), postfach.calls)) == []


def in_threes(read):
    return lambda *given, **named: read(*given, **named | {"limit": named["limit"] and 3})


@pytest.mark.parametrize("scope", ["system", "acme/www"])
@pytest.mark.parametrize("query", [2, 5, 6, 8])
def test_a_list_misses_nothing_that_migrates_while_it_is_read(old, monkeypatch, scope, query):
    everything, queries = listed(old, scope), iter(range(1, 99))
    monkeypatch.setattr(listing, "PAGE", 3)
    monkeypatch.setattr(listing.table, "index_page", in_threes(listing.table.index_page))
    is_listing = lambda call: not call.function and "IndexName" in call.parameters  # noqa: E731
    old.fail(lambda call: is_listing(call) and next(queries) == query, lambda: old.schedule(topology.HANDLER))
    assert listed(old, scope) == everything


def test_a_reply_moves_a_submission_to_the_keys_of_those_that_are_done(postfach):
    submission = postfach.submit()
    Person.invited(postfach).post(f"/admin/inbox/{submission}/reply", message="Gladly")
    assert inbox_keys(postfach) == {submission: "inbox#done"}
