"""Statistics, spam forensics and the CSV export."""

import csv
import io

import pytest

from postfach.foundation import topology
from tests.harness.servers import ses

DAY = 86400


def test_submissions_are_counted_by_week_form_and_category(postfach):
    postfach.configure(category_field="topic")
    postfach.ses.script = [ses.REJECT]
    for number, topic in enumerate(["bug", "bug", "feedback", "ada@example.org", "0171 2345678"]):
        postfach.submit({"topic": topic, "n": number})
    spam = postfach.submit({"topic": "bug", "_gotcha": "x"})
    postfach.post({"email": "nobody"}, origin="https://wrong.example.com")
    postfach.run()
    # It is still Sunday in UTC, and Monday at the site.
    postfach.clock.sleep(4 * DAY + 14.5 * 3600)
    postfach.submit()
    postfach.run()
    first, second = postfach.cli("stats", "acme")
    assert first == {
        "tags": {},
        "week": "2041-03-04",
        "scope": "acme/www/contact",
        "form": "contact",
        "submissions": 5,
        "spam": 1,
        "sent": 4,
        "failed": 1,
        "categories": {"bug": 2, "feedback": 1},
        "refused": {"BLOCKED": 1},
        "confirmations_left_out": 0,
        "bounced": 0,
        "misjudged": {},
    }
    assert second["week"] == "2041-03-11"
    assert second["submissions"] == 1
    assert postfach.cli("stats", "other") == []

    postfach.cli("submissions", "release", spam)
    postfach.cli("mails", "retry", "--all-failed", "acme")
    postfach.wait()
    postfach.clock.sleep(91 * DAY)
    postfach.schedule(topology.CLEANUP)
    after, week_of_sending = postfach.cli("stats", "acme/www/contact")
    assert after == first | {"submissions": 6, "spam": 0, "failed": 0, "categories": {"bug": 3}}
    assert week_of_sending["sent"] == second["sent"] + 2


def test_forensics_rank_networks_agents_and_hours_within_a_window(postfach):
    postfach.submit(user_agent="Long ago")
    postfach.clock.sleep(8 * DAY)
    bots = [postfach.submit({"n": n, "_gotcha": "x"}, ip="203.0.113.9", user_agent="Bot") for n in range(3)]
    postfach.submit(user_agent="Firefox")
    found = postfach.cli("spam", "acme")
    assert found["user_agents"] == [
        {"value": "Bot", "posts": 3, "spam": 3},
        {"value": "Firefox", "posts": 1, "spam": 0},
    ]
    assert found["hours"] == [{"value": "2041-03-14 10:00 CET", "posts": 4, "spam": 3}]
    listed = postfach.cli("submissions", "list", "system", "--ip-hash", found["ip_hashes"][0]["value"])
    assert {one["id"] for one in listed} == set(bots)


def exported(postfach, delimiter=","):
    text = postfach.printed("submissions", "export", "acme", "--delimiter", delimiter)
    assert text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(text[1:], newline=""), delimiter=delimiter))


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_the_export_has_every_rows_columns_and_loses_no_character(postfach, delimiter):
    typed = 'Köln; "a", b\tc\nd \u2028 😀'
    older = postfach.submit([("a", typed), ("_id", "theirs"), ("tag", "x"), ("tag", "y")])
    postfach.clock.sleep(60 * DAY)
    postfach.submit({"b": "2"})
    new, old = exported(postfach, delimiter)
    assert old["a"] == typed
    assert old["b"] == ""
    assert old["tag"] == "x, y"
    assert old["_id (field)"] == "theirs"
    assert old["_id"] == older
    assert new["a"] == ""
    assert new["b"] == "2"
    assert old["_created_at"] == "2041-03-06T10:00:00+01:00"
    assert new["_created_at"] == "2041-05-05T11:00:00+02:00"


def test_nothing_in_the_export_is_evaluated(postfach):
    formulas = ["=1+1", "+49 30", "-2", "@SUM(A1)", "\t=1", " =1", "\n=1", "＝1"]
    postfach.submit({formula: formula for formula in formulas})
    (row,) = exported(postfach)
    assert [row[f"'{formula}"] for formula in formulas] == [f"'{formula}" for formula in formulas]
