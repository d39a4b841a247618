"""Nothing that a visitor gave leaves a confidential form by mail or chat."""

import pytest

from postfach.domain.tenancy.edits import fingerprint
from tests.harness.data.example import OWNER, URL, VISITOR
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.servers import ses
from tests.harness.users.admin import Person, words

POST = {"email": VISITOR, "name": "Ada FINDING", "_subject": "FINDING", "FINDING": "FINDING", "ward": "a"}
OPEN = {"uploads": True, "send_confirmation": True}
NOSY = "{{ url }} {{ name }} {{ email }} {{ subject }} "
NOSY += "".join(f"{{% for one in {name} %}}{{{{ one.name }}}}{{% endfor %}}" for name in ("answers", "fields", "files"))


@pytest.fixture
def enquire(postfach):
    postfach.configure(**OPEN)
    postfach.cli("translations", "set", "acme", "en", "choice.ward.a", "FINDING")
    files = [("scan", "FINDING.pdf", b"PDF"), ("scan", "FINDING.zip", bytes(10))]
    return lambda **more: postfach.submit(multipart((POST | more).items(), files), content_type=MULTIPART)


def assert_discreet(mails, count):
    assert len(mails) == count
    for mail in mails:
        everything = str(mail.message.items()) + mail.text + mail.html
        assert "FINDING" not in everything
        assert "None" not in everything
        assert mail.files == []
        if mail.to == OWNER:
            assert VISITOR not in everything
            assert f"{URL}/admin/inbox" in mail.text
            assert mail.message["Reply-To"] is None


@pytest.mark.parametrize("own", ["", NOSY], ids=["built-in", "own"])
def test_the_notification_the_confirmation_and_the_chat_hold_no_answer(postfach, enquire, hook, set_template, own):
    chat, program = hook("acme", "--format", "slack"), hook("acme")
    postfach.configure(**OPEN, confidential=True)
    if own:
        set_template("acme", "contact_notification", own, "New: {{ subject }}{{ name }}")
    enquiry = enquire()
    assert_discreet(postfach.wait(), 2)
    assert enquiry in str(chat.calls[0].json)
    assert [word for word in ("FINDING", VISITOR) if word in str(chat.calls[0].json)] == []
    assert program.calls[0].json["data"]["fields"]["name"] == "Ada FINDING"


def test_a_reply_holds_only_what_was_written_and_its_copy_not_even_that(postfach, enquire):
    enquiry = enquire()
    postfach.wait()
    postfach.configure(**OPEN, confidential=True)
    postfach.cli("submissions", "reply", enquiry, "--message", "It is harmless.")
    mails = postfach.wait()[2:]
    assert_discreet(mails, 2)
    assert {mail.to: "harmless" in mail.text + mail.html for mail in mails} == {VISITOR: True, OWNER: False}


def test_digests_and_a_release_name_nobody(postfach, enquire):
    postfach.configure(confidential=True, notifications_per_hour=1, uploads=True)
    _, withheld, suspected = enquire(n="1"), enquire(n="2"), enquire(_gotcha="x")
    postfach.wait()
    postfach.wait(22 * 3600)
    postfach.cli("submissions", "release", suspected)
    mails = postfach.wait()
    assert_discreet(mails, 4)
    assert sum(withheld in mail.text for mail in mails) == 1


def test_a_mail_from_before_the_setting_is_rendered_anew_when_it_is_tried_or_sent_again(postfach, enquire):
    postfach.configure(uploads=True)
    enquire(n="1")
    postfach.run()
    (sent,) = postfach.mails()
    postfach.ses.accepted.clear()
    postfach.ses.script.append(ses.THROTTLE)
    enquire(n="2")
    assert postfach.run() == []
    postfach.configure(**OPEN, confidential=True)
    postfach.cli("mails", "retry", sent["id"])
    postfach.wait(120)
    assert_discreet(postfach.wait(120), 2)


def test_a_clients_admin_can_begin_it_and_only_the_agency_can_end_it(postfach):
    client, page = Person.invited(postfach, "admin", "acme"), "/admin/settings?scope=acme"
    assert "JSON webhook" in words(client.get(page))
    client.open(page).save(confidential="true")
    assert "Ada" not in client.get("/admin/templates/contact_notification?scope=acme").text
    for scope in ("acme", "acme/www", "acme/www/contact"):
        seen = {"seen:confidential": fingerprint(True), "confidential": "false"}
        assert client.post(f"/admin/settings?scope={scope}", **seen).status == 403
    Person.invited(postfach, "admin", "system").open(page).save(confidential="false")
    postfach.submit()
    assert VISITOR in postfach.run()[0].text
