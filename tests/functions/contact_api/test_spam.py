"""Spam and floods cost nothing, and no real message is lost to the measures against them."""

import pytest

from postfach.foundation import topology
from postfach.local import payloads
from tests.harness.data.example import OWNER, URLENCODED, VISITOR
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import calling
from tests.harness.users.captcha import solved
from tests.simulation.world import second_instance


def reason(postfach, fields, form="contact"):
    postfach.clock.sleep(0.01)
    answer = postfach.post(fields, form)
    if answer.status == 200:
        return postfach.stored(answer.json["id"])["spam_reason"]
    assert answer.status == 422
    assert answer.errors == [("CAPTCHA", None)]
    return postfach.cli("submissions", "list", "system")[0]["spam_reason"]


@pytest.mark.parametrize("honeypot", ["_gotcha", "_honey", "botcheck", "bot-field"])
def test_suspected_spam_is_kept_mails_nobody_and_can_be_released_once(postfach, honeypot):
    postfach.configure(send_confirmation=True)
    submission = postfach.submit({"email": VISITOR, honeypot: "Bayern"})
    assert postfach.run() == []
    assert postfach.stored(submission)["spam_reason"] == "honeypot"
    postfach.cli("submissions", "release", submission)
    assert sorted(mail.to for mail in postfach.wait()) == [VISITOR, OWNER]
    with pytest.raises(Refused, match="Nothing is withheld"):
        postfach.cli("submissions", "release", submission)


def test_a_site_can_name_its_own_honeypot(postfach):
    postfach.configure(honeypot_field="website")
    assert [reason(postfach, {"a": "b", name: "x"}) for name in ("website", "_gotcha")] == ["honeypot"] * 2
    assert postfach.stored(postfach.submit({"a": "b", "website": ""}))["fields"] == [["a", "b"]]
    assert reason(postfach, {"website": "x"}, "other") is None


def test_the_same_post_from_the_same_visitor_is_one_submission_for_ten_minutes(postfach):
    first = postfach.submit({"a": "b"})
    postfach.clock.sleep(599)
    assert postfach.submit({"a": "b"}) == first
    assert postfach.submit({"a": "b"}, ip="203.0.113.9") != first
    postfach.clock.sleep(1)
    later = postfach.submit({"a": "b"})
    assert first != later == postfach.submit({"a": "b"})
    assert len(postfach.run()) == 3


def test_a_double_click_that_races_itself_is_one_submission(postfach):
    click = payloads.http("POST", "/f/contact", [("Content-Type", URLENCODED)], b"a=b", "198.51.100.23")
    rival = second_instance(topology.CONTACT_API)
    postfach.fail(
        calling("TransactWriteItems"), lambda: postfach.invoke(topology.CONTACT_API, click, handler=rival) and None
    )
    submission = postfach.submit({"a": "b"})
    assert [one["id"] for one in postfach.cli("submissions", "list", "acme")] == [submission]


def test_the_limit_is_per_network_and_form_and_ignores_a_claimed_address(postfach):
    postfach.configure(posts_per_10_minutes=2)
    postfach.clock.sleep(100)
    first, _, _ = (postfach.submit({"n": 1}, ip="2001:db8::1") for _ in range(3))
    postfach.submit({"n": 2}, ip="[2001:db8::2]:443")
    answer = postfach.post({"n": 3}, ip="2001:db8::ffff:3", x_forwarded_for="203.0.113.1")
    assert answer.status == 429
    assert answer.headers["Retry-After"] == "500"
    assert postfach.submit({"n": 1}, ip="2001:db8::1") == first
    postfach.submit({"n": 3}, ip="2001:db8:0:1::1")
    postfach.submit({"n": 3}, "other", ip="2001:db8::1")
    postfach.clock.sleep(500)
    postfach.submit({"n": 3}, ip="2001:db8::1")


def test_one_visitor_has_one_hash_however_the_gateway_spells_the_address(postfach):
    spellings = ("203.0.113.7", "203.0.113.7:4711", "::ffff:203.0.113.7")
    assert len({postfach.stored(postfach.submit(ip=ip))["ip_hash"] for ip in spellings}) == 1


def test_a_captcha_counts_once_for_its_own_form_and_stays_out_of_the_mail(postfach):
    postfach.configure(captcha=True)
    proof, late, foreign = solved(postfach), solved(postfach), solved(postfach, "other")
    assert reason(postfach, {"n": 1}) == "captcha_missing"
    assert reason(postfach, {"n": 1, "altcha": proof}) is None
    assert reason(postfach, {"n": 1, "altcha": proof}) is None
    assert reason(postfach, {"n": 2, "altcha": proof}) == "captcha_reused"
    for number, wrong in enumerate((foreign, "nonsense", "e30=", "W10=", "ü", proof[:-20])):
        assert reason(postfach, {"n": 3 + number, "altcha": wrong}) == "captcha_invalid"
    postfach.clock.sleep(2 * 3600)
    assert reason(postfach, {"n": 0, "altcha": late}) == "captcha_expired"
    (mail,) = postfach.run()
    assert "altcha" not in mail.text + postfach.dump()


@pytest.mark.parametrize("failure", ["missing", "reused"])
def test_after_a_failed_captcha_the_next_good_try_arrives(postfach, failure):
    postfach.configure(captcha=True)
    used = solved(postfach)
    postfach.submit({"message": "First", "altcha": used})
    again = {"message": "Second", "altcha": used if failure == "reused" else ""}
    page = postfach.post(again, accept="text/html")
    assert page.status == 422
    assert b"spam check" in page.body
    assert postfach.post(again).status == 422
    postfach.submit(again | {"altcha": solved(postfach)})
    assert sorted("Second" in mail.text for mail in postfach.run()) == [False, True]
    assert postfach.post({"message": "Third", "_gotcha": "x"}).status == 200


def test_past_the_hourly_limit_posts_are_stored_and_the_owner_gets_one_summary_an_hour(postfach):
    postfach.configure(notifications_per_hour=2)
    for _ in range(2):
        submissions = [postfach.submit() for _ in range(5)]
        postfach.run()
        postfach.wait(3600 + 90)
    subjects = [mail.subject for mail in postfach.ses.accepted]
    assert subjects == ["New enquiry via Acme", "New enquiry via Acme", "Many new enquiries via Acme"] * 2
    assert len(postfach.cli("submissions", "list", "acme")) == 10
    postfach.cli("submissions", "release", submissions[-1])
    assert postfach.wait()[-1].message["References"] == f"<{submissions[-1]}@example.com>"


def test_an_address_gets_three_confirmations_a_day_and_a_site_its_own_share(postfach):
    postfach.configure(send_confirmation=True, confirmations_per_day=4)

    def confirmed(*addresses):
        before = len(postfach.ses.accepted)
        for number, address in enumerate(addresses):
            postfach.submit({"email": address, "n": number})
        return [mail.to for mail in postfach.run()[before:] if mail.to != OWNER]

    assert confirmed(VISITOR, VISITOR, VISITOR, VISITOR.upper(), "b@example.org", "c@example.org") == [VISITOR] * 3 + [
        "b@example.org"
    ]
    postfach.clock.sleep(86399)
    assert confirmed(VISITOR) == []
    postfach.clock.sleep(601)
    assert confirmed(VISITOR) == [VISITOR]


def test_a_key_with_the_same_content_is_one_submission_from_any_network_for_a_day(postfach):
    post = {"message": "Hello", "_idempotency_key": "one"}
    first = postfach.submit(post, ip="192.0.2.1")
    postfach.clock.sleep(3600)
    assert postfach.submit(post, ip="198.51.100.1") == first
    assert postfach.submit(post | {"message": "Hello again"}, ip="192.0.2.1") != first
    assert postfach.submit(post | {"_idempotency_key": "two"}, ip="192.0.2.1") != first
    assert postfach.submit(post, "other", ip="192.0.2.1") != first
    assert postfach.stored(first)["fields"] == [["message", "Hello"]]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {"message": "See https://www.example.org/a/b.html/c, or write to ada@www.example.org about example.org"},
            None,
        ),
        ({"message": "z.B. 1.5/2 und/oder", "redirect": "https://example.org/a", "website": "www.example.org"}, None),
        ({"message": "HTTP://example.org", "website": "www.example.org"}, "links"),
        ({"message": "[url=http://example.org]http://example.org[/url]"}, "links"),
        ({"message": "example.org/a", "example.org/b": "x"}, "links"),
        ({"message": "a." * 60_000}, None),
    ],
)
def test_a_post_with_more_links_than_the_form_allows_is_thanked_and_suspected(postfach, fields, expected):
    postfach.configure(max_links=1)
    assert reason(postfach, fields) == expected
    assert len(postfach.run()) == (expected is None)
    assert reason(postfach, fields, "other") is None
