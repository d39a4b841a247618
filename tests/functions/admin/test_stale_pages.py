"""An action carries what its page showed. If that has changed since, the action leaves it alone and says so."""

import pytest

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person, words

CORRECTED = "ada@example.net"


@pytest.fixture
def anna(postfach):
    return Person.invited(postfach, "inbox")


def reply(postfach, submission, message, *more):
    return postfach.cli("submissions", "reply", submission, "--message", message, *more)["id"]


def received(postfach, address):
    return [mail for mail in postfach.wait() if mail.to == address]


@pytest.fixture
def bounced(postfach):
    """An enquiry whose reply has bounced."""
    submission = postfach.submit()
    postfach.run()
    reply(postfach, submission, "It is 100 €")
    postfach.bounce(received(postfach, VISITOR)[0])
    return submission


def test_deleting_all_spam_leaves_what_a_colleague_has_released_and_answered(postfach, anna):
    real, spam = (postfach.submit({"email": VISITOR, "_gotcha": value}) for value in "ab")
    postfach.run()
    page = anna.open("/admin/inbox", on="/admin/inbox?show=spam")
    postfach.cli("submissions", "release", real)
    reply(postfach, real, "Gladly")
    told = anna.follow(page.save(id=[real, spam], action="delete"))
    assert "Deleted: 1." in told
    assert "Left alone, as someone has changed them meanwhile: 1." in told
    assert [row["id"] for row in postfach.cli("submissions", "list", "acme")] == [real]


@pytest.mark.parametrize("action", ["delete", "spam", "reopen"])
def test_an_action_on_an_enquiry_that_was_answered_meanwhile_shows_it_anew(postfach, anna, action):
    submission = postfach.submit()
    postfach.cli("submissions", "done", submission)
    page = anna.open("/admin/inbox", on=f"/admin/inbox/{submission}")
    reply(postfach, submission, "Gladly")
    told = anna.follow(page.save(action=action))
    assert "Left alone" in told
    assert "Gladly" in told
    assert postfach.stored(submission)["inbox_state"] == "done"


def test_a_sender_whom_a_colleague_has_answered_is_not_blocked(postfach, anna):
    submission = postfach.submit()
    page = anna.open(f"/admin/inbox/{submission}/block", on=f"/admin/inbox/{submission}")
    reply(postfach, submission, "Gladly")
    assert page.save(kind="sender").status == 409
    assert postfach.cli("blocks", "list", "acme") == []


def test_a_colleagues_done_warns_an_author_once(postfach, anna):
    submission = postfach.submit()
    page = anna.open(f"/admin/inbox/{submission}/reply", on=f"/admin/inbox/{submission}")
    postfach.cli("submissions", "done", submission)
    assert "marked this enquiry as done" in words(page.save(message="Gladly"))
    assert page.values["message"] == "Gladly"
    assert received(postfach, VISITOR) == []
    assert page.save().status == 303
    assert len(received(postfach, VISITOR)) == 1


def test_sending_again_stops_at_a_colleagues_newer_reply(postfach, anna, bounced):
    page = anna.open(f"/admin/inbox/{bounced}/retry", on=f"/admin/inbox/{bounced}")
    reply(postfach, bounced, "It is 120 €", "--to", CORRECTED)
    refusal = words(page.save(to=CORRECTED))
    assert "has answered this enquiry meanwhile" in refusal
    assert "It is 120 €" in refusal
    assert len(received(postfach, CORRECTED)) == 1


def test_a_reply_stops_at_one_that_a_colleague_has_sent_again(postfach, anna, bounced):
    page = anna.open(f"/admin/inbox/{bounced}/reply", on=f"/admin/inbox/{bounced}")
    assert anna.open(f"/admin/inbox/{bounced}/retry", on=f"/admin/inbox/{bounced}").save(to=CORRECTED).status == 303
    assert page.save(message="It is 120 €", to=CORRECTED).status == 409


def test_whoever_cannot_see_the_later_reply_cannot_send_the_earlier_one_after_it(postfach, bounced):
    (lost,) = postfach.cli("mails", "list", "acme", "--status", "bounced")
    reply(postfach, bounced, "It is 120 €", "--to", CORRECTED)
    with pytest.raises(Refused, match="later reply"):
        postfach.cli("mails", "retry", lost["id"], "--to", CORRECTED)


def test_a_reply_that_is_sent_again_joins_its_recipients_thread(postfach, anna):
    postfach.configure(send_confirmation=True)
    submission = postfach.submit()
    (confirmation,) = received(postfach, VISITOR)
    reply(postfach, submission, "It is 100 €", "--to", "ada@typo.example")
    postfach.bounce(received(postfach, "ada@typo.example")[0])
    anna.open(f"/admin/inbox/{submission}/retry", on=f"/admin/inbox/{submission}").save(to=VISITOR)
    again = received(postfach, VISITOR)[-1]
    assert again.subject == f"Re: {confirmation.subject}"
    assert again.message["In-Reply-To"].startswith(f"<ses-{postfach.ses.accepted.index(confirmation) + 1}@")


def test_a_mail_that_a_colleague_has_redirected_does_not_go_to_its_old_address_too(postfach, anna):
    postfach.submit()
    postfach.run()
    path = f"/admin/mails/{postfach.mails()[0]['id']}"
    page = anna.open(f"{path}/retry", on=path)
    anna.open(f"{path}/retry", on=path).save(to="boss@example.com")
    postfach.wait()
    assert page.save().status == 409
    assert len(received(postfach, OWNER)) == 1


@pytest.fixture
def agency(postfach):
    return Person.invited(postfach, scope="system")


def test_reloading_a_new_keys_page_makes_no_second_key(postfach, agency):
    page = agency.open("/admin/api-keys?scope=acme")
    sent = page.values | {"label": "Web shop"}
    assert "pf_" in words(agency.post(page.path, **sent))
    again = words(agency.post(page.path, **sent))
    assert "shown only once" in again
    assert "Web shop" in again
    assert [key["label"] for key in postfach.cli("api-keys", "list")] == ["Web shop"]


def test_the_retention_that_a_colleague_has_lowered_meanwhile_is_not_applied(postfach):
    postfach.submit()
    postfach.run()
    postfach.clock.sleep(2 * 86400)
    agency = Person.invited(postfach, scope="system")
    page = agency.open("/admin/settings/retention?scope=acme", on="/admin/settings?scope=acme")
    postfach.configure(retention_days=1)
    assert "Nothing was deleted" in words(page.save())
    assert len(postfach.cli("submissions", "list", "acme")) == 1
    assert page.save().status == 303
    assert postfach.cli("submissions", "list", "acme") == []


def test_a_call_that_a_colleague_has_repeated_is_not_made_a_third_time(postfach, agency, hook):
    receiver = hook("acme")
    receiver.answers = [410]
    postfach.submit()
    postfach.run()
    path = f"/admin/webhooks/{receiver.id}"
    page = agency.open(f"{path}/retry", on=path)
    agency.post(f"{path}/test")
    postfach.wait()
    for _ in range(2):
        assert page.save().status == 303
        postfach.wait()
    assert [call.json["type"] for call in receiver.calls].count("submission.created") == 2


def test_removing_a_role_that_has_changed_says_so(postfach, agency, anna):
    page = agency.open("/admin/people/remove?scope=acme", on="/admin/people?scope=acme")
    postfach.cli("users", "invite", anna.email, "--scope", "acme", "--role", "admin")
    assert page.save().status == 409
    assert [user["role"] for user in postfach.cli("users", "list", "acme")] == ["admin"]
