"""From a post to both mails."""

import pytest

from postfach.foundation import topology
from tests.harness.data.example import JSON, OWNER, VISITOR, VISITOR_IP
from tests.harness.stack.faults import UNREACHABLE, calling, conflict


def test_the_owner_gets_every_field_in_order_and_can_reply(postfach):
    submission = postfach.submit([("zip", "50667"), ("name", "Jörg Beispiel"), ("email", VISITOR), ("about", "Preis")])
    (mail,) = postfach.run()
    assert mail.to == OWNER
    assert "Postcode:\n50667\n\nName:\nJörg Beispiel\n\nEmail:\nada@example.org\n\nabout:\nPreis\n" in mail.text
    assert mail.mailbox("From") == ("Acme", "postfach@example.com")
    assert mail.mailbox("Reply-To") == ("Jörg Beispiel", VISITOR)
    assert mail.message["References"] == f"<{submission}@example.com>"
    assert mail.subject == "New enquiry from Jörg Beispiel via Acme"


def test_the_confirmation_shares_the_thread_and_holds_nothing_that_was_typed(postfach):
    postfach.configure(send_confirmation=True)
    postfach.submit({"name": "TYPED", "email": VISITOR, "_subject": "TYPED", "message": "TYPED"})
    mails = {mail.to: mail for mail in postfach.run()}
    assert mails[VISITOR].message["References"] == mails[OWNER].message["References"]
    assert "TYPED" not in mails[VISITOR].text + mails[VISITOR].html + str(mails[VISITOR].message.items())
    assert mails[VISITOR].message["Auto-Submitted"] == "auto-replied"


@pytest.mark.parametrize(
    ("fields", "header", "language"),
    [
        ({"_language": "EN_gb"}, "de", "en-GB"),
        ({}, "fr;q=0.9, en;q=0.8, de;q=0.1", "en"),
        ({}, "fr", "de"),
        ({}, "*;;", "de"),
    ],
)
def test_each_recipient_gets_their_own_language(postfach, fields, header, language):
    postfach.configure(send_confirmation=True, locale="de")
    postfach.submit({"email": VISITOR, **fields}, accept_language=header)
    assert {mail.to: mail.language for mail in postfach.run()} == {OWNER: "de", VISITOR: language}


def test_each_notified_address_gets_one_mail(postfach):
    postfach.configure(notify=["a@example.com", "b@example.com", "b@EXAMPLE.com"], notify_locale="de")
    postfach.submit()
    assert sorted((mail.to, mail.language) for mail in postfach.run()) == [
        ("a@example.com", "de"),
        ("b@example.com", "de"),
    ]


def test_what_a_visitor_types_stays_text(postfach):
    typed = "<b>O'Test & {{ 7*7 }}</b>\n{% raw %} {site}"
    postfach.submit({"name": typed, "<i>": typed})
    (mail,) = postfach.run()
    assert mail.text.count(typed) == 2
    assert "&lt;b&gt;O'Test &amp; {{ 7*7 }}&lt;/b&gt;<br>{% raw %} {site}" in mail.html
    assert "<i>" not in mail.html


def test_with_the_stream_off_the_schedule_sends_everything(postfach):
    postfach.submit()
    postfach.schedule()
    postfach.dispatch(*(message.mail for message in postfach.queued()))
    assert [mail.to for mail in postfach.ses.accepted] == [OWNER]


def test_running_every_stage_twice_sends_once(postfach):
    postfach.submit()
    postfach.schedule(topology.HANDLER, topology.HANDLER, topology.PREPARER, topology.PREPARER)
    postfach.prepare()
    (message,) = postfach.queued()
    postfach.dispatch(message.mail, message.mail)
    assert len(postfach.wait(3600)) == 1


@pytest.mark.parametrize("function", [topology.HANDLER, topology.PREPARER], ids=lambda function: function.name)
@pytest.mark.parametrize(
    ("woken_by", "operation"), [("wait", "PutItem"), ("wait", "TransactWriteItems"), ("run", "TransactWriteItems")]
)
def test_a_run_that_is_overtaken_by_another_sends_once(postfach, function, woken_by, operation):
    postfach.submit()
    postfach.fail(calling(operation, function.name), lambda: postfach.clock.sleep(46) or postfach.schedule(function))
    getattr(postfach, woken_by)()
    assert not postfach.faults
    assert len(postfach.wait(3600)) == 1


def test_a_post_that_cannot_be_stored_gets_503_and_may_be_repeated(postfach):
    postfach.fail(calling("TransactWriteItems"), UNREACHABLE)
    answer = postfach.post({"message": "Hello"})
    assert answer.status == 503
    assert answer.errors == [("UNAVAILABLE", None)]
    assert postfach.cli("submissions", "list", "system") == []
    assert postfach.stored(postfach.submit({"message": "Hello"}))["fields"] == [["message", "Hello"]]


def test_a_browser_gets_a_page_while_the_table_is_down(postfach):
    postfach.fail_always(lambda call: call.service == "dynamodb", UNREACHABLE)
    answer = postfach.post({"message": "Hello"}, accept="text/html")
    assert answer.status == 503
    assert "We could not save your enquiry" in answer.text


def test_a_transaction_conflict_is_retried(postfach):
    postfach.fail(calling("TransactWriteItems"), conflict, times=2)
    assert postfach.stored(postfach.submit(b'{"a": 1}', content_type=JSON))["fields"] == [["a", "1"]]


def test_the_intake_touches_neither_ses_nor_a_queue(postfach):
    postfach.submit()
    assert {call.service for call in postfach.calls} == {"dynamodb", "secretsmanager"}


def test_neither_the_ip_nor_any_content_is_logged_and_the_ip_is_stored_nowhere(postfach):
    postfach.fail(calling("TransactWriteItems", "preparer"), ValueError(f"{VISITOR} wrote SECRET"))
    submission = postfach.submit({"email": VISITOR, "message": "SECRET"}, user_agent="Probe/1.0")
    postfach.run()
    assert len(postfach.wait()) == 1
    assert [line["kind"] for line in postfach.logged("frames")] == ["ValueError"]
    assert VISITOR_IP not in postfach.dump()
    assert not any(word in postfach.log.getvalue() for word in (VISITOR, OWNER, "SECRET"))
    assert postfach.stored(submission)["user_agent"] == "Probe/1.0"
