"""Who is notified of a post, and until when a form takes posts."""

from datetime import date, datetime

import pytest

from postfach.domain.errors import PostfachError
from tests.harness.data.example import OWNER, VISITOR
from tests.harness.servers import ses

HR, SALES = "hr@example.com", "sales@example.com"
ROUTES = [
    {"field": "topic[]", "equals": "Jobs", "notify": [HR]},
    {"field": "Topic", "equals": "Größe", "notify": [SALES, HR.upper()]},
]


def test_every_route_that_matches_is_notified_once_and_else_the_owner(postfach):
    postfach.configure(routes=ROUTES)
    for topics, expected in [
        ([" JOBS "], [HR]),
        (["jobs", "größe"], [HR, SALES]),
        (["Jobs!"], [OWNER]),
        ([HR], [OWNER]),
    ]:
        before = len(postfach.run())
        postfach.submit([("topic[]", topic) for topic in topics])
        mails = postfach.run()[before:]
        assert sorted(mail.to.lower() for mail in mails) == expected
        assert [mail.message["Reply-To"] for mail in mails] == [None] * len(mails)


def test_a_routes_address_is_staff_for_retries_replies_and_erasure(postfach):
    postfach.configure(routes=ROUTES[:1])
    postfach.ses.script = [ses.REJECT]
    submission = postfach.submit({"topic": "Jobs", "email": VISITOR})
    postfach.run()
    postfach.cli("mails", "retry", "--all-failed", "acme")
    postfach.cli("submissions", "reply", submission, "--message", "Come by")
    assert {mail.to: mail.mailbox("Reply-To")[1] for mail in postfach.wait()} == {HR: VISITOR, VISITOR: HR}
    assert postfach.cli("privacy", "export", "acme", HR)["notified_by"] == ["acme/www/contact"]


def test_a_digest_lists_only_the_posts_that_were_its_readers(postfach):
    postfach.configure(routes=ROUTES, notifications_per_hour=1)
    for fields in ({"message": "First"}, {"message": "An offer"}, {"topic": "Jobs", "message": "My salary"}):
        postfach.submit(fields)
        postfach.run()
    digests = {mail.to.lower(): mail.text for mail in postfach.wait(3700)[1:]}
    assert {to: ("An offer" in text, "My salary" in text, "email: 1" in text) for to, text in digests.items()} == {
        OWNER: (True, False, True),
        HR: (False, True, True),
    }


@pytest.mark.parametrize("end", ["2041-03-06T10:30:00", "2041-03-06T09:30:00+00:00"])
def test_a_form_closes_on_time_also_in_a_warm_function(postfach, end):
    postfach.redeploy(form_cache_seconds=3600)
    postfach.configure(closes_at=datetime.fromisoformat(end))
    postfach.clock.sleep(1799)
    postfach.submit()
    postfach.clock.sleep(1)
    assert postfach.post({"a": "b"}).errors == [("INACTIVE", None)]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"closes_at": date(2041, 3, 6)}, "closes_at.*datetime"),
        ({"routes": [ROUTES[0] | {"notify": []}]}, "routes.*length"),
        ({"routes": [ROUTES[0] | {"notify": ["hr"]}]}, "routes.*not a mail address"),
        ({"routes": [ROUTES[0] | {"contains": "x"}]}, "routes.*contains"),
        ({"routes": [ROUTES[0] | {"notify": [f"a{n}@example.com"]} for n in range(60)]}, "60 addresses"),
    ],
)
def test_a_bad_route_or_time_is_refused(postfach, setting, cause):
    with pytest.raises(PostfachError, match=cause):
        postfach.configure(**setting)


def test_a_second_apply_finds_routes_unchanged(postfach, tmp_path):
    file = tmp_path / "postfach.toml"
    file.write_text('[tenants.new]\nroutes = [{field = "a", equals = "b", notify = ["hr@example.com"]}]')
    applied = [postfach.cli("apply", file) for _ in range(2)]
    assert [row["action"] for rows in applied for row in rows if row["scope"] == "new"] == ["create", "unchanged"]


@pytest.mark.parametrize(
    ("settings", "topic", "answered_to"),
    [
        ({}, "Other", OWNER),
        ({}, "Jobs", HR),
        ({"sender": "Postfach@example.com"}, "Other", OWNER),
        ({"reply_to": SALES}, "Jobs", SALES),
        ({"sender": "info@acme.example.com"}, "Other", None),
    ],
)
def test_an_answer_to_a_confirmation_reaches_the_client_and_not_the_agency(postfach, settings, topic, answered_to):
    postfach.configure(routes=ROUTES, send_confirmation=True, **settings)
    postfach.submit({"email": VISITOR, "topic": topic})
    (confirmation,) = (mail for mail in postfach.run() if mail.to == VISITOR)
    assert confirmation.message["Reply-To"] == answered_to


def withhold_an_offer_and_an_application(postfach):
    postfach.configure(routes=ROUTES[:1], notifications_per_hour=1)
    for fields in ({"message": "First"}, {"message": "An offer"}, {"topic": "Jobs", "message": "My salary"}):
        postfach.submit(fields)
        postfach.run()


def readers_of(mails, words):
    return [mail.to for mail in mails if words in mail.text]


@pytest.mark.parametrize("others", [[], [{"field": "topic", "equals": "Press", "notify": [HR]}]])
def test_a_digest_follows_a_route_to_its_new_address(postfach, others):
    withhold_an_offer_and_an_application(postfach)
    postfach.configure(routes=[ROUTES[0] | {"notify": [SALES]}, *others], notifications_per_hour=1)
    mails = postfach.wait(3700)
    assert readers_of(mails, "My salary") == [SALES]
    assert readers_of(mails, "An offer") == [OWNER]


def test_a_routes_digest_that_is_sent_on_to_its_new_address_lists_the_routes_posts(postfach):
    withhold_an_offer_and_an_application(postfach)
    postfach.ses.script = [lambda mail: ses.REJECT if mail.to == HR else None] * 2
    postfach.wait(3700)
    postfach.configure(routes=[ROUTES[0] | {"notify": [SALES]}])
    postfach.cli("mails", "retry", "--all-failed", "acme", "--to", SALES)
    mails = postfach.wait()
    assert readers_of(mails, "My salary") == [SALES]
    assert readers_of(mails, "An offer") == [OWNER]


def test_a_post_whose_route_has_gone_is_counted_for_the_owner_and_not_shown(postfach):
    withhold_an_offer_and_an_application(postfach)
    postfach.configure(routes=[{"field": "topic", "equals": "Careers", "notify": [SALES]}], notifications_per_hour=1)
    (digest,) = postfach.wait(3700)[1:]
    assert digest.to == OWNER
    assert "email: 2" in digest.text
    assert "My salary" not in digest.text
