"""Lowering `retention_days`."""

import re
from datetime import datetime, timedelta

import pytest

from postfach.foundation import topology
from tests.bench.scale import store_submissions
from tests.harness.data.example import OWNER, SHOP
from tests.harness.servers import ses
from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person

DAY = 86400


@pytest.fixture
def stored(postfach, hook):
    """Stores a post and a mail that are 40 days old, and a post that is 10 days old. Gives the last."""
    postfach.configure(SHOP)
    hook("acme")
    postfach.submit({"message": "OLD"})
    postfach.submit({"message": "THEIRS"}, "other")
    postfach.send("password.changed")
    postfach.run()
    postfach.clock.sleep(30 * DAY)
    recent = postfach.submit({"message": "RECENT"})
    postfach.run()
    postfach.clock.sleep(10 * DAY)
    return recent


def test_apply_says_how_much_is_older_and_the_command_shortens_it(postfach, stored, tmp_path):
    (file := tmp_path / "file.toml").write_text(f'[tenants.acme]\nnotify = ["{OWNER}"]\nretention_days = 30')
    told = postfach.printed("apply", file)
    assert "older than that: 2." in told
    assert "privacy apply-retention acme" in told
    assert postfach.cli("privacy", "apply-retention", "acme", "--dry-run") == {
        "deleted": 2,
        "shortened": 1,
        "unannounced": 0,
    }
    with pytest.raises(Refused, match="--yes"):
        postfach.cli("privacy", "apply-retention", "acme")
    assert postfach.cli("privacy", "apply-retention", "system", "--yes") == {
        "deleted": 2,
        "shortened": 1,
        "unannounced": 0,
    }
    assert "OLD" not in postfach.dump()
    assert postfach.cli("privacy", "apply-retention", "system") == {"deleted": 0, "shortened": 0, "unannounced": 0}

    postfach.clock.sleep(19 * DAY)
    assert [mail["event"] for mail in postfach.mails("acme")] == [stored]
    postfach.clock.sleep(DAY)
    assert postfach.mails("acme") + postfach.cli("submissions", "list", "acme") == []
    postfach.schedule(topology.CLEANUP)
    assert [word for word in ("RECENT", "THEIRS") if word in postfach.dump()] == ["THEIRS"]


def test_each_form_has_its_own_retention_and_none_is_lengthened(postfach, stored):
    postfach.configure({"retention_days": 30}, retention_days=365)
    expiry = postfach.stored(stored)["expires_at"]
    assert postfach.cli("privacy", "apply-retention", "acme", "--yes") == {
        "deleted": 1,
        "shortened": 0,
        "unannounced": 0,
    }
    assert postfach.stored(stored)["expires_at"] == expiry


def test_a_scheduled_mails_retention_counts_from_its_time(postfach):
    postfach.configure(SHOP)
    postfach.compose(scheduled_at="in 20 days")
    postfach.wait(10 * DAY)
    postfach.configure(SHOP | {"retention_days": 1})
    assert postfach.cli("privacy", "apply-retention", "acme", "--yes") == {
        "deleted": 0,
        "shortened": 1,
        "unannounced": 0,
    }
    assert len(postfach.wait(10 * DAY)) == 1


def test_the_admin_says_how_much_is_older_and_applies_it(postfach, stored):
    agency = Person.invited(postfach, scope="system")
    assert "older than that: at least 2." in agency.follow(
        agency.open("/admin/settings?scope=acme").save(retention_days=30)
    )
    assert "Deleted: 2." in agency.follow(agency.post("/admin/settings/retention?scope=acme"))


def test_events_share_their_round_trips_and_one_that_changes_meanwhile_is_shortened_too(postfach):
    store_submissions(postfach, 120)
    changing = postfach.submit()
    postfach.run()
    postfach.configure({"retention_days": 30})
    trips = []
    postfach.own_session().register("after-call.dynamodb", lambda **_: trips.append(None))
    postfach.cli("privacy", "apply-retention", "acme", "--dry-run")
    reading = len(trips)
    postfach.fail(
        lambda call: call.operation == "TransactWriteItems" and changing in str(call.parameters),
        lambda: postfach.cli("submissions", "done", changing) and None,
    )
    assert postfach.cli("privacy", "apply-retention", "acme", "--yes")["shortened"] == 121
    assert len(trips) < 3 * reading + 70
    postfach.clock.sleep(31 * DAY)
    assert postfach.mails("acme") + postfach.cli("submissions", "list", "acme") == []


def test_an_enquiry_that_nobody_was_told_of_is_deleted_only_by_force(postfach):
    postfach.ses.script = [ses.REJECT]
    unheard = postfach.submit()
    postfach.run()
    postfach.submit({"message": "Announced"})
    postfach.wait(2 * DAY)
    postfach.clock.sleep(DAY)
    postfach.configure({"retention_days": 1})
    agency = Person.invited(postfach, scope="system")
    assert "nobody was told of them: 1." in agency.follow(agency.post("/admin/settings/retention?scope=acme"))
    assert postfach.cli("privacy", "apply-retention", "acme", "--yes") == {
        "deleted": 0,
        "shortened": 0,
        "unannounced": 1,
    }
    assert [row["id"] for row in postfach.cli("submissions", "list", "acme")] == [unheard]
    assert postfach.cli("privacy", "apply-retention", "acme", "--force")["deleted"] == 1


def test_the_button_keeps_its_place_between_requests_and_starts_anew_for_other_days(postfach):
    store_submissions(postfach, 250, read=True)
    postfach.clock.sleep(3 * DAY)
    agency = Person.invited(postfach, scope="system")
    postfach.interceptors.append(lambda call, **_: postfach.clock.sleep(7 * (call.operation == "TransactWriteItems")))

    def click():
        return agency.follow(agency.post("/admin/settings/retention?scope=acme"))

    postfach.configure({"retention_days": 30})
    assert "Deleted so far: 0." in click()
    postfach.configure({"retention_days": 365})
    newer = postfach.submit()
    postfach.configure({"retention_days": 30})
    click()
    assert datetime.fromisoformat(postfach.stored(newer)["expires_at"]) < postfach.clock.now() + timedelta(days=31)
    postfach.cli("submissions", "delete", newer)
    postfach.configure({"retention_days": 1})
    assert [re.search(r"Deleted( so far)?: (\d+)", click())[2] for _ in range(4)] == ["100", "200", "250", "250"]
    assert "Apply it now" in agency.get("/admin/settings?scope=acme").text
    assert postfach.cli("submissions", "list", "acme") == []
