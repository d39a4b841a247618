"""What is left to do stays in sight until it is done, and takes one click."""

import pytest

from tests.harness.data.example import BROWSER, ORIGIN, OWNER, SHOP, VISITOR
from tests.harness.servers import ses
from tests.harness.users.admin import Person, words

OVERVIEW, CALM, DAY = "/admin/overview?scope=acme", "Nothing needs your attention", 86400


def overview(postfach, role="inbox", scope="acme"):
    return words(Person.invited(postfach, role, scope).get(f"/admin/overview?scope={scope}"))


def click(postfach, action, role="inbox", scope="acme"):
    person = Person.invited(postfach, role, scope)
    return person.follow(person.open(f"/admin/{action}", on=OVERVIEW).save())


def test_a_revoked_keys_mail_stays_in_sight_until_it_is_canceled(postfach):
    postfach.configure(SHOP)
    postfach.compose(scheduled_at="in 29 days", to=[VISITOR, OWNER])
    postfach.cli("api-keys", "revoke", postfach.cli("api-keys", "list")[0]["id"])
    postfach.wait(28 * DAY)
    agency = Person.invited(postfach, scope="system")
    assert "A revoked key’s mail is waiting" in words(agency.get("/admin/clients"))
    for page in (OVERVIEW, "/admin/api-keys"):
        assert "have not left yet: 2" in words(agency.get(page))
    assert "Copies canceled: 2" in click(postfach, "api-keys/cancel", "admin", "system")
    assert CALM in words(agency.get(OVERVIEW))
    assert postfach.wait(2 * DAY) == []


def test_the_enquiries_from_a_website_that_is_allowed_now_are_delivered_with_one_click(postfach):
    new = "https://neu.example.com"
    for number, origin in enumerate([new, "https://bot.example", new, new]):
        assert postfach.post({"email": VISITOR, "n": number}, origin=origin, **BROWSER).status == 403
        postfach.clock.sleep(1)
    postfach.submit({"_gotcha": "x", "n": "trapped"})
    postfach.run()
    postfach.cli("submissions", "spam", postfach.cli("submissions", "list", "acme")[1]["id"])
    assert "Deliver them" not in overview(postfach)
    postfach.configure(origins=[ORIGIN, new])
    postfach.clock.sleep(30 * DAY)
    assert "lie in the spam: 2" in overview(postfach)
    assert CALM in overview(postfach, scope="acme/shop")
    assert "Enquiries to deliver: 2" in words(Person.invited(postfach, scope="system").get("/admin/clients"))
    assert "Released: 2" in click(postfach, "overview/deliver")
    assert len([mail for mail in postfach.wait() if mail.message["Reply-To"] == VISITOR]) == 2
    assert CALM in overview(postfach)


def test_a_bounced_notification_does_not_count_as_sent_but_is_billed(postfach):
    postfach.submit()
    postfach.submit()
    postfach.bounce(postfach.run()[0])
    assert "Sent Not delivered contact 2 0 1 1" in overview(postfach)
    assert [postfach.cli("stats", "acme")[0][name] for name in ("sent", "bounced")] == [2, 1]
    assert postfach.cli("usage", "acme")[0]["mails"] == 2


def inbox(postfach):
    return words(Person.invited(postfach, "inbox").get("/admin/inbox"))


def notify(postfach, addresses):
    assert Person.invited(postfach).open("/admin/settings").save(notify=addresses).status == 303


def lose_two(postfach):
    """The office's mailbox is gone: one notification bounces, and the next is not even sent."""
    postfach.submit()
    postfach.bounce(next(mail for mail in postfach.run() if mail.to == OWNER))
    postfach.submit()
    return len(postfach.run())


def test_once_a_bouncing_recipient_is_replaced_one_click_notifies_the_new_ones(postfach):
    before = lose_two(postfach)
    assert inbox(postfach).count("Notification not delivered") == 2
    assert "Notify them" not in overview(postfach)
    notify(postfach, "anna@example.com, ben@example.com")
    postfach.clock.sleep(20 * DAY)
    assert "have not reached anna@example.com, ben@example.com: 2" in overview(postfach)
    assert CALM in overview(postfach, scope="acme/shop")
    assert "within minutes: 2" in click(postfach, "overview/notify")
    assert sorted(mail.to for mail in postfach.wait(300)[before:]) == ["anna@example.com"] * 2 + ["ben@example.com"] * 2
    assert CALM in overview(postfach)
    assert "Sent Not delivered contact 2 0 4 0" in overview(postfach)
    assert "not delivered" not in inbox(postfach)


def test_once_the_address_is_released_the_same_click_notifies_it(postfach):
    before = lose_two(postfach)
    postfach.cli("suppressions", "remove", "acme", OWNER)
    click(postfach, "overview/notify")
    assert [mail.to for mail in postfach.wait(300)[before:]] == [OWNER] * 2


def test_nothing_is_left_to_do_if_the_remaining_recipients_were_told(postfach):
    notify(postfach, f"{OWNER}, anna@example.com")
    lose_two(postfach)
    notify(postfach, "anna@example.com")
    assert "Notify them" not in overview(postfach)
    postfach.clock.sleep(8 * DAY)
    assert CALM in overview(postfach)


def test_sending_one_lost_notification_again_takes_the_badge_away(postfach):
    postfach.ses.script = [ses.REJECT]
    postfach.submit()
    postfach.run()
    assert "Notification not delivered" in inbox(postfach)
    postfach.cli("mails", "retry", postfach.mails()[0]["id"])
    assert "not delivered" not in inbox(postfach)


@pytest.mark.parametrize(
    ("notified", "answers_to"), [([OWNER, "anna@example.com"], "anna@example.com"), ([OWNER], "inbox-acme@example.com")]
)
def test_a_visitors_answer_goes_to_no_address_that_has_bounced(postfach, notified, answers_to):
    postfach.configure(notify=notified, reply_to=OWNER)
    lose_two(postfach)
    postfach.configure(notify=notified, reply_to=OWNER, send_confirmation=True)
    path = f"/admin/inbox/{postfach.submit()}"
    author = Person.invited(postfach, "inbox")
    assert f"Their answer goes to {answers_to}." in words(author.get(path))
    postfach.run()
    author.open(f"{path}/reply", on=path).save(message="Gladly")
    confirmation, reply = (mail for mail in postfach.wait() if mail.to == VISITOR)
    assert reply.message["Reply-To"] == answers_to
    assert confirmation.message["Reply-To"] != OWNER
