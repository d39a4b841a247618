"""What is stored outlives the release that stored it, in both directions."""

import json
from datetime import UTC, datetime

import pytest

from postfach.domain.forms.submission import Submission
from postfach.domain.jobs.holds import Holds
from postfach.domain.jobs.job import Job
from postfach.store.dynamo import codec, upgrades
from tests.harness.data.example import OWNER
from tests.harness.stack.doors import Refused
from tests.store import shapes
from tests.store.old_tables import store, stored


@pytest.mark.parametrize("name", shapes.kinds())
def test_a_records_shape_changes_only_with_a_new_version_and_its_upgrade(name):
    kind = shapes.kinds()[name]
    assert shapes.shape(kind) == shapes.recorded()[f"{name} {kind.VERSION}"].split(", ")
    assert len(upgrades._STEPS.get(name, [])) == kind.VERSION - 1


def test_no_default_is_left_out_but_a_submissions_empty_ones(postfach):
    postfach.submit()
    event = stored(postfach, "event")[1]
    assert (event["bulk"], "released" in event["payload"]) == (False, False)
    assert stored(postfach, "form#contact")[1]["settings"]["retention_days"] == 90
    assert not any(Submission.__struct_defaults__)
    assert Submission((), "").done is False


def test_what_a_newer_release_added_survives_a_rewrite_at_any_depth(postfach):
    postfach.submit()
    postfach.run()
    item, job = stored(postfach, "mail#")
    job["cost"], job["payload"]["tags"], job["attempts"][0]["region"] = 3, ["a"], "eu"
    store(postfach, item, job, version=Job.VERSION + 1)
    postfach.cli("mails", "retry", job["id"])
    assert [mail.to for mail in postfach.wait()] == [OWNER, OWNER]
    item, job = stored(postfach, "mail#")
    assert job["cost"] == 3
    assert job["payload"]["tags"] == ["a"]
    assert [one.get("region") for one in job["attempts"]] == ["eu", None]
    assert item["version"] == {"N": str(Job.VERSION)}


@pytest.mark.parametrize(
    ("change", "numbers"), [({"status": "paused"}, {"version": Job.VERSION + 1}), ({}, {"format": 3})]
)
def test_what_this_release_cannot_understand_is_refused_and_left_as_it_is(postfach, change, numbers):
    postfach.errors_expected = True
    postfach.submit()
    postfach.prepare()
    item, job = stored(postfach, "mail#")
    store(postfach, item, job | change, **numbers)
    before = stored(postfach, "mail#")
    assert postfach.wait(600) == []
    assert stored(postfach, "mail#") == before
    with pytest.raises(Refused, match="newer Postfach"):
        postfach.mails()


def test_the_holds_and_pauses_of_version_2_keep_their_meaning():
    hold = {"next_probe": "2027-01-01T00:00:00Z", "lifted": False, "last_probed": None}
    by_key = dict.fromkeys(["*", "a#b@example.org", "@example.org", "single#acme", "paused#acme/www"], hold)
    by_key["paused#acme/shop"] = hold | {"lifted": True}
    holds = codec.decode(json.dumps({"by_key": by_key, "paused_sites": ["acme/shop"]}).encode(), Holds, 2)
    assert list(map(str, holds.waiting(datetime(2026, 1, 1, tzinfo=UTC)))) == [
        "all mail",
        "mail from a#b@example.org",
        "mail from @example.org",
        "single mails of acme",
        "the application mail of acme/www, until `sites resume`",
    ]
    assert [one.reach.key for one in holds.by_key.values()] + [pause.key for pause in holds.paused] == [
        *(key for key in by_key if key != "paused#acme/www"),
        "paused#acme/www",
    ]
