"""The stream of a site's mail that endangers the account is paused, and the others go on."""

import contextlib
from unittest import mock

import pytest

from postfach.domain.mail import reputation
from tests.harness.data.example import OWNER, SHOP
from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person, words


@pytest.mark.parametrize(
    ("reported", "bounced", "complained", "dangerous"),
    [
        (49, 49, 9, False),
        (50, 9, 2, False),
        (50, 10, 0, True),
        (400, 19, 0, False),
        (400, 20, 0, True),
        (3000, 0, 3, True),
        (3001, 0, 3, False),
    ],
)
def test_the_thresholds(reported, bounced, complained, dangerous):
    assert reputation.is_dangerous({"reported": reported, "bounced": bounced, "complained": complained}) == dangerous


@pytest.mark.slow
def test_its_mail_is_held_until_a_person_resumes_it_and_all_else_goes_on(postfach):
    postfach.configure(SHOP)
    postfach.compose(to=[f"{number}@example.org" for number in range(50)])
    sent = list(postfach.run(batch=5))
    for mail in sent[:40]:
        postfach.report(mail, "Delivery")
    # Its last bounce comes on the next day, and the others twice.
    for mail in sent[40:49] * 2:
        postfach.bounce(mail)
    assert len(postfach.wait(16 * 3600)) == 50
    assert postfach.alerts == []
    postfach.bounce(sent[49])

    postfach.compose(to="held@example.org")
    postfach.send("password.changed")
    postfach.send("login.code_issued", {"code": "482913"})
    postfach.send("password.changed", key=postfach.cli("api-keys", "create", "acme/shop")["key"])
    postfach.submit()
    postfach.run()
    for _ in range(3):
        postfach.wait(600)
    assert len(postfach.ses.tries) == 53
    assert ["sites resume acme/www" in alert for alert in postfach.alerts] == [True]
    assert "login codes that it sends through /emails" in postfach.alerts[0]
    assert [mail["reason"] for mail in postfach.cli("mails", "list", "acme", "--status", "pending")] == ["held", "held"]

    agency = Person.invited(postfach, scope="system")
    assert "Paused" in agency.get("/admin").text
    assert agency.open("/admin/overview/resume", on="/admin/overview").values["site"] == "acme/www"
    assert [postfach.cli("sites", "resume", "acme/www")["was_paused"] for _ in range(2)] == [True, False]
    postfach.bounce(postfach.wait()[-1])
    postfach.compose(to="later@example.org")
    assert len(postfach.run()) == 56


def what_goes(postfach, name):
    """Tries each stream of the site `acme/www` and a sibling's confirmation, and gives whom mail has reached."""
    before, submission = len(postfach.ses.accepted), postfach.submit({"email": f"confirmation@{name}.example"})
    postfach.submit({"email": f"sibling@{name}.example"}, "orders")
    postfach.compose(to=f"application@{name}.example")
    postfach.send("login.code_issued", {"code": "482913"}, email=f"code@{name}.example")
    postfach.run()
    with contextlib.suppress(Refused):
        postfach.cli("submissions", "reply", submission, "--message", "Hello", "--to", f"reply@{name}.example")
    return {mail.to.partition("@")[0] for mail in postfach.wait()[before:]}


def bounce_all(postfach, mails):
    for mail in (mail for mail in list(mails) if mail.to != OWNER):
        postfach.bounce(mail)


EVERYONE = {"office", "confirmation", "sibling", "application", "code", "reply"}


@pytest.fixture
def small_sample(postfach):
    """Ten bounces are enough, which spares each test forty mails."""
    postfach.configure(SHOP | {"send_confirmation": True})
    with mock.patch.object(reputation, "_LEAST_SAMPLE", 10):
        yield


@pytest.mark.slow
def test_a_bot_at_a_form_stops_only_that_sites_confirmations_which_are_counted_and_never_sent(postfach, small_sample):
    for number in range(10):
        postfach.submit({"email": f"{number}@example.org"})
    bounce_all(postfach, postfach.run())
    assert what_goes(postfach, "first") == EVERYONE - {"confirmation"}
    assert ["sites resume acme/www --only confirmations" in alert for alert in postfach.alerts] == [True]
    assert postfach.cli("stats", "acme/www/contact")[0]["confirmations_left_out"] == 1
    assert "Left out lately: 1." in words(Person.invited(postfach).get("/admin/overview"))

    assert postfach.cli("sites", "resume", "acme/www", "--only", "replies")["resumed"] == []
    assert postfach.cli("sites", "resume", "acme/www")["resumed"] == ["confirmations"]
    assert what_goes(postfach, "second") == EVERYONE
    assert "confirmation@first.example" not in [mail.to for mail in postfach.ses.accepted]


@pytest.mark.slow
def test_bouncing_replies_and_redirects_stop_only_the_mail_that_people_address(postfach, small_sample):
    person, submission = Person.invited(postfach, "inbox"), postfach.submit({"email": "first@example.org"})
    postfach.run()
    notification = postfach.cli("mails", "list", "acme", "--to", OWNER)[0]["id"]
    reply, redirect = f"/admin/inbox/{submission}/reply", f"/admin/mails/{notification}/retry"
    for number in range(9):
        person.post(reply, message="Hello", to=f"{number}@example.org")
    person.post(redirect, to="stranger@example.org")
    sent = postfach.wait()[2:]
    person.post(reply, message="Under way", to="first@example.org")
    bounce_all(postfach, sent)

    refused = person.post(reply, message="My draft", to="first@example.org")
    assert "replies are paused" in words(refused)
    assert "My draft" in refused.text
    assert "replies are paused" in words(person.post(redirect, to="another@example.org"))
    assert person.post(redirect, to=OWNER).status == 303
    assert what_goes(postfach, "first") == EVERYONE - {"reply"}
    assert [mail["reason"] for mail in postfach.cli("mails", "list", "acme", "--status", "failed")] == [
        "sending_paused"
    ]
    assert any("--only replies" in alert for alert in postfach.alerts)

    Person.invited(postfach, scope="system").open("/admin/overview/resume", on="/admin/overview").save()
    assert what_goes(postfach, "second") == EVERYONE
