"""Whatever is withheld from a form's owner is announced."""

import re

import pytest

from postfach.foundation import topology
from tests.harness.data.example import OWNER, URL, VISITOR
from tests.harness.servers import ses

HOUR = 3600
# From the clock's start, at ten in Berlin.
UNTIL_THE_DIGEST, UNTIL_MORNING = HOUR + 90, 21 * HOUR


@pytest.fixture
def flooded(postfach):
    """The form has used up its one notification of this hour."""
    postfach.configure(notifications_per_hour=1, posts_per_10_minutes=1000)
    postfach.submit({"message": "The first"})
    postfach.run()
    postfach.ses.accepted.clear()


def withheld(postfach, **fields):
    submission = postfach.submit({"email": VISITOR, "message": "PRIVATE", **fields})
    postfach.run()
    return submission


@pytest.mark.slow
def test_when_the_hour_ends_one_mail_lists_what_was_withheld_and_a_bot_crowds_nobody_out(postfach, flooded):
    for number in range(105):
        postfach.submit({"message": f"Buy {number}"}, ip="203.0.113.9")
    real = withheld(postfach, name="Ada", message="Could you send a quote?")
    assert postfach.wait(HOUR - 1) == []
    (digest,) = postfach.wait(91)
    assert "Enquiries without an email: 106\n\nAda · ada@example.org · 10:00" in digest.text
    assert f"Could you send a quote?\nRead the enquiry: {URL}/admin/inbox/{real}" in digest.text
    assert digest.text.count("Read the enquiry") == 100
    assert "Not listed here: 6" in digest.text
    assert len(postfach.wait(2 * HOUR)) == 1
    assert postfach.alerts == []


def test_a_visitors_links_are_defused(postfach, flooded):
    text = "See https://evil.example/a, www.evil.example or 203.0.113.9/x for 3.50 EUR."
    withheld(postfach, name="evil.example", email="evil.example/a?@example.org", message=text)
    (digest,) = postfach.wait(UNTIL_THE_DIGEST)
    assert "https[:]//evil[.]example/a, www[.]evil[.]example or 203[.]0[.]113[.]9/x for 3.50 EUR." in digest.text
    assert "evil.example" not in digest.text + digest.html


def test_deleted_and_released_posts_leave_the_digest_and_take_no_other_with_them(postfach, flooded):
    deleted, released, kept = (withheld(postfach, n=number) for number in range(3))
    postfach.cli("submissions", "delete", deleted)
    postfach.cli("submissions", "release", released)
    postfach.wait()
    _, digest = postfach.wait(UNTIL_THE_DIGEST)
    assert re.findall(r"inbox/(\w+)", digest.text) == [kept]
    assert "without an email: 1\n" in digest.text


def test_only_posts_that_arrive_in_an_hour_count_towards_it(postfach):
    postfach.configure(notifications_per_hour=1)
    spam = postfach.submit({"_gotcha": "x"})
    postfach.run()
    postfach.cli("submissions", "release", spam)
    postfach.wait()
    for _ in range(3):
        postfach.submit()
        postfach.clock.sleep(HOUR)
    assert [mail.subject for mail in postfach.wait()] == ["New enquiry via Acme"] * 4


def test_a_post_that_is_handled_after_its_hours_digest_is_in_the_next(postfach, flooded):
    withheld(postfach)
    late = postfach.submit()
    postfach.clock.sleep(3 * HOUR)
    postfach.wait(0)
    assert [late in digest.text for digest in postfach.wait(UNTIL_THE_DIGEST)] == [False, True]


def test_a_flood_that_lasts_alerts_the_operator_once_a_day(postfach, flooded):
    alerts = []
    for hour in range(4):
        for number in range(2):
            withheld(postfach, n=f"{hour} {number}")
        postfach.wait(HOUR)
        alerts.append(len(postfach.alerts))
    assert alerts == [0, 1, 1, 1]
    assert "spam acme/www/contact --since 1d" in postfach.alerts[0]


def test_each_morning_the_owner_hears_who_was_suspected_and_nothing_else_that_was_typed(postfach):
    for number in range(2):
        withheld(postfach, name="PRIVATE", _gotcha="PRIVATE", n=number)
    withheld(postfach, email="", _gotcha="x")
    # Past midnight in Berlin, and not in UTC.
    postfach.clock.sleep(14.5 * HOUR)
    withheld(postfach, email="tomorrow@example.org", _gotcha="x")
    assert postfach.wait(6.5 * HOUR - 10) == []
    (digest,) = postfach.wait(10)
    assert "on March 6, 2041: 3\n\n" in digest.text
    assert [digest.text.count(f"{who} · 10:00") for who in (VISITOR, "An enquiry")] == [2, 1]
    assert digest.to == OWNER
    assert b"PRIVATE" not in digest.raw
    assert f"{URL}/admin/inbox?form=contact&show=spam" in digest.text
    assert "tomorrow@example.org" in postfach.wait(24 * HOUR)[1].text
    assert len(postfach.wait(48 * HOUR)) == 2


def test_the_spam_digest_can_be_switched_off_and_comes_before_a_short_retention_ends(postfach):
    postfach.configure(spam_digest=False)
    withheld(postfach, _gotcha="x")
    assert postfach.wait(UNTIL_MORNING) == []
    postfach.configure(retention_days=1)
    withheld(postfach, _gotcha="y")
    assert [VISITOR in digest.text for digest in postfach.wait(UNTIL_THE_DIGEST)] == [True]


@pytest.mark.parametrize("fields", [{}, {"_gotcha": "x"}], ids=["flood", "spam"])
def test_a_digest_is_wiped_once_finished_and_is_rendered_anew_for_a_retry(postfach, flooded, fields):
    def bodies():
        return sum(item["sk"]["S"].startswith("body#") for item in postfach.items())

    withheld(postfach, **fields)
    postfach.ses.script = [ses.REJECT]
    before = bodies()
    assert postfach.wait(UNTIL_MORNING) == []
    assert bodies() == before
    postfach.cli("mails", "retry", "--all-failed", "acme")
    assert [VISITOR in digest.text for digest in postfach.wait()] == [True]
    assert bodies() == before


def test_an_erasure_reaches_a_digest_that_is_waiting(postfach, flooded):
    withheld(postfach)
    withheld(postfach, email="bea@example.org", message="Stays")
    postfach.clock.sleep(UNTIL_THE_DIGEST)
    postfach.schedule(topology.HANDLER, topology.PREPARER)
    postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")
    assert VISITOR not in postfach.dump()
    postfach.run()
    (digest,) = postfach.wait()
    assert "PRIVATE" not in digest.text
    assert "Stays" in digest.text


def test_a_complaint_about_a_digest_stops_only_digests(postfach):
    withheld(postfach, _gotcha="x")
    (digest,) = postfach.wait(UNTIL_MORNING)
    postfach.report(digest, "Complaint", complaint={})
    withheld(postfach, _gotcha="y")
    withheld(postfach)
    _, notification = postfach.wait(24 * HOUR)
    assert notification.subject == "New enquiry via Acme"
    assert len(postfach.alerts) == 1
    postfach.bounce(notification)
    postfach.report(digest, "Complaint", complaint={})
    assert [one.get("only_digests", False) for one in postfach.cli("suppressions", "list")] == [False]
