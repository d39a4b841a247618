"""`spam_filter` suspects a post by how it came."""

import pytest

from tests.harness.data.example import VISITOR
from tests.harness.users.admin import Person, words

PLAIN, FETCH = {"sec_fetch_mode": "navigate"}, {"sec_fetch_mode": "cors"}
LINK = {"message": "See https://seo.example/a"}


@pytest.fixture(autouse=True)
def filtered(postfach):
    postfach.configure(spam_filter=True, send_confirmation=True)


@pytest.mark.parametrize(
    ("fields", "headers", "reason"),
    [
        ({"message": "Hello"}, {}, "bot"),
        ({"message": "Hello"}, {"user_agent": "Mozilla/5.0", "x_requested_with": "XMLHttpRequest"}, "bot"),
        ({"message": "Hello"}, PLAIN, None),
        (LINK, PLAIN, "bot"),
        (LINK, {"sec_fetch_mode": "no-cors"}, "bot"),
        (LINK, FETCH, None),
        (LINK, {"formspree_client": "@formspree/core@4"}, None),
        (LINK | {"_postfach_labels": "[]"}, {}, None),
        ({"your-website": " www.example.org ", "companyUrl": "https://example.org/a?b"}, PLAIN, None),
        ({"Webseite": "example.org/team", "_next": "https://www.example.com/danke"}, PLAIN, None),
        ({"website": "Visit www.example.org"}, PLAIN, "bot"),
        ({"website": "www.example.org is cheap"}, PLAIN, "bot"),
        ({"website": "https://a.example,https://b.example"}, PLAIN, "bot"),
        ({"website": "www.example.org"} | LINK, PLAIN, "bot"),
        ({"urlaub": "www.example.org"}, PLAIN, "bot"),
        ({"https://seo.example": "x"}, PLAIN, "bot"),
        ({"message": "Hello", "_gotcha": "x"}, {}, "honeypot"),
    ],
)
def test_a_post_is_judged_by_how_it_came(postfach, fields, headers, reason):
    assert postfach.stored(postfach.submit(fields, **headers))["spam_reason"] == reason


def test_a_suspected_post_is_thanked_like_any_other_and_causes_no_mail_and_no_call(postfach, hook):
    program, answers = hook("acme"), []
    for headers in ({}, FETCH):
        answers.append(postfach.post({"email": VISITOR}, **headers).json | {"id": ""})
        assert (len(postfach.wait()), len(program.calls)) == ((2, 1) if headers else (0, 0))
    assert answers[0] == answers[1]


def test_a_relayed_post_and_a_form_without_the_filter_pass(postfach):
    key = postfach.cli("api-keys", "create", "acme/www")["key"]
    posts = postfach.submit(LINK, authorization=f"Bearer {key}"), postfach.submit(LINK, "careers")
    assert [postfach.stored(post)["spam_reason"] for post in posts] == [None, None]


def test_a_client_from_the_admin_has_it_and_may_switch_it_and_the_test_enquiry_passes(postfach):
    agency = Person.invited(postfach, scope="system")
    new = {"name": "Neu", "website": "neu.example", "notify": "a@neu.example", "locale": "de", "timezone": "UTC"}
    assert "curl" in agency.follow(agency.post("/admin/clients/new", **new))
    client = Person.invited(postfach, scope="neu")
    client.post("/admin/forms/test", form="neu-contact")
    assert [mail.to for mail in postfach.run()][:1] == ["a@neu.example"]
    for wanted, reason in (("false", None), ("true", "bot")):
        client.open("/admin/settings?scope=neu").save(spam_filter=wanted)
        postfach.clock.sleep(60)
        assert postfach.stored(postfach.submit(form="neu-contact"))["spam_reason"] == reason


def test_the_inbox_and_the_analysis_say_each_reason_in_plain_words(postfach):
    posts = [postfach.submit(), postfach.submit(), postfach.submit(LINK, **PLAIN)]
    office = Person.invited(postfach, "inbox")
    assert words(office.get("/admin/inbox?show=spam")).count("Not sent by a browser") == 2
    assert "it has a link" in words(office.get(f"/admin/inbox/{posts[2]}"))
    analysis = words(office.get("/admin/spam")).partition("Network 1")[0]
    assert "Not sent by a browser 2 Has a link, and came without the script 1" in analysis
    assert postfach.cli("spam", "acme")["reasons"] == {"bot": 2, "plain_link": 1}
    assert "Not sent by a browser" in postfach.printed("spam", "acme")


def test_three_releases_within_a_month_lead_to_the_setting_until_it_is_switched_off(postfach):
    postfach.configure({"spam_filter": True})
    posts = [postfach.submit(form=form) for form in ["contact", "careers"] * 2]
    trapped = postfach.submit({"message": "Hello", "_gotcha": "x"})
    postfach.run()

    def overview():
        return Person.invited(postfach).get("/admin/overview").text

    postfach.cli("submissions", "release", posts[0])
    postfach.clock.sleep(32 * 86400)
    for post in (trapped, *posts[1:3]):
        postfach.cli("submissions", "release", post)
    assert "spam filter" not in overview()
    postfach.cli("submissions", "reply", posts[3], "--message", "Gladly")
    assert "has held back 3 real enquiries" in overview()
    assert "/admin/settings?scope=acme&amp;show=spam_filter" in overview()
    postfach.configure()
    assert "spam filter" not in overview()
