"""Answering an enquiry."""

import pytest

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.servers import ses
from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person, field, words

CORRECTED = "ada@example.net"


def reply(postfach, submission, message="Gladly", *more):
    return postfach.cli("submissions", "reply", submission, "--message", message, *more)


def received(postfach, address=VISITOR):
    return [mail for mail in postfach.wait() if mail.to == address]


def test_a_reply_marks_it_done_and_the_same_words_go_once_a_day(postfach):
    submission = postfach.submit({"email": VISITOR, "_gotcha": "autofilled"})
    postfach.run()
    for message in ("Gladly", "On Monday", "Gladly\r\n"):
        reply(postfach, submission, message)
    assert len(received(postfach)) == 2
    assert postfach.stored(submission)["inbox_state"] == "done"
    assert [postfach.cli("stats", "acme")[0][name] for name in ("submissions", "spam")] == [1, 0]
    postfach.clock.sleep(24 * 3600)
    reply(postfach, submission)
    assert [mail.to for mail in postfach.wait()] == [VISITOR] * 3


def test_a_reply_to_a_suppressed_address_is_refused_and_can_go_to_a_corrected_one(postfach):
    postfach.configure(send_confirmation=True)
    submission = postfach.submit()
    postfach.bounce(received(postfach)[0])
    admin, path = Person.invited(postfach, "inbox"), f"/admin/inbox/{submission}"
    refused = admin.post(f"{path}/reply", message="Long words", to=VISITOR)
    assert refused.status == 422
    assert "gets no mail after a bounce" in refused.text
    assert "Long words</textarea>" in refused.text
    assert field(admin.post(f"{path}/reply", message="x", to="ada@example,net").text, "to") == "ada@example,net"
    with pytest.raises(Refused, match="suppressed"):
        reply(postfach, submission)
    assert postfach.stored(submission)["inbox_state"] == "open"

    admin.post(f"{path}/reply", message="Long words", to=CORRECTED)
    reply(postfach, submission, "And more")
    assert len(received(postfach, CORRECTED)) == 2
    assert field(admin.get(path).text, "to") == CORRECTED
    assert len(postfach.cli("privacy", "export", "acme", CORRECTED)["mails"]) == 2
    postfach.cli("privacy", "erase", "acme", CORRECTED, "--yes")
    assert CORRECTED not in postfach.dump()


def test_replies_continue_the_confirmations_thread_under_the_ids_that_ses_gave(postfach, set_template):
    postfach.configure(send_confirmation=True)
    set_template("acme", "contact_reply", "<p>{{ message }}</p>", subject="Re: {{ subject }}")
    submission = postfach.submit(
        {"email": VISITOR, "_subject": "For staff", "message": "How <much>?\nAnd when?", "_language": "de"}
    )
    postfach.run()
    for message in ("Ten euros", "On Monday"):
        reply(postfach, submission, message)
        postfach.wait()
    confirmation, first, second = received(postfach)
    ids = [
        f"<ses-{postfach.ses.accepted.index(mail) + 1}@eu-central-1.amazonses.com>" for mail in (confirmation, first)
    ]
    assert first.subject == second.subject == f"Re: {confirmation.subject}"
    assert [first.message["In-Reply-To"], second.message["In-Reply-To"]] == ids
    assert second.message["References"].split() == [confirmation.message["References"], *ids]
    assert "schrieben Sie:\n> How <much>?\n> And when?" in first.text
    assert "How &lt;much&gt;?<br>And when?</blockquote>" in first.html


def test_a_reply_is_listed_with_the_time_at_which_it_was_written(postfach):
    submission = postfach.submit()
    postfach.clock.sleep(86400)
    written = postfach.cli("submissions", "reply", submission, "--message", "Hello")["created_at"]
    assert written[:10] == postfach.clock.now().date().isoformat() != postfach.stored(submission)["created_at"][:10]


def test_the_page_reads_from_the_message_through_each_reply_to_the_box(postfach):
    admin, submission = Person.invited(postfach, "inbox"), postfach.submit({"email": VISITOR, "message": "Question"})
    for message in ("First answer", "Second answer"):
        postfach.run()
        admin.post(f"/admin/inbox/{submission}/reply", message=message)
    page = words(admin.get(f"/admin/inbox/{submission}"))
    order = [
        "Question",
        f"Reply by {admin.email} Sent",
        "First answer",
        "Waiting",
        "Second answer",
        "Your reply",
        "Notif",
    ]
    assert sorted(order, key=page.index) == order
    assert "Failed" not in page


@pytest.mark.parametrize(
    ("step", "shown"), [(("reply", "--message", "Theirs"), "Theirs"), (("spam",), "Marked as spam")]
)
def test_a_colleagues_step_stops_a_reply_once_and_its_text_is_kept(postfach, step, shown):
    admin, submission = Person.invited(postfach, "inbox"), postfach.submit()
    form = admin.open(f"/admin/inbox/{submission}/reply", on=f"/admin/inbox/{submission}")
    postfach.cli("submissions", *step, submission)
    stopped = form.save(message="Mine")
    assert stopped.status == 409
    assert shown in words(stopped)
    assert form.values["message"] == "Mine"
    assert [mail for mail in received(postfach) if "Mine" in mail.text] == []
    assert form.save().status == 303
    assert form.save().headers["Location"].endswith("replied_before")
    assert len([mail for mail in received(postfach) if "Mine" in mail.text]) == 1


def test_a_reply_that_a_colleagues_overtakes_at_the_last_moment_is_stopped_too(postfach):
    admin, submission = Person.invited(postfach, "inbox"), postfach.submit()
    postfach.run()
    form = admin.open(f"/admin/inbox/{submission}/reply", on=f"/admin/inbox/{submission}")
    postfach.fail(lambda call: call.operation == "TransactWriteItems", lambda: reply(postfach, submission) and None)
    assert form.save(message="Mine").status == 409
    assert len(received(postfach)) == 1


def test_a_reply_to_a_deleted_enquiry_keeps_its_text(postfach):
    admin, submission = Person.invited(postfach, "inbox"), postfach.submit()
    postfach.cli("submissions", "delete", submission)
    assert "so your reply was not sent. Here is your text. Your reply Mine" in words(
        admin.post(f"/admin/inbox/{submission}/reply", message="Mine")
    )


def lose_reply(postfach, submission, how):
    postfach.run()
    postfach.ses.script = [lambda mail: ses.REJECT if how == "refused" and mail.to == VISITOR else None] * 2
    job = reply(postfach, submission)
    postfach.run()
    if how == "bounced":
        postfach.bounce(received(postfach)[-1], "Transient", "MailboxFull")
    return job


@pytest.mark.parametrize(("how", "cause"), [("refused", "refused for good"), ("bounced", "has turned it away")])
@pytest.mark.parametrize("remedy", ["another reply", "a retry"])
def test_a_lost_reply_opens_the_enquiry_again_until_one_is_sent(postfach, how, cause, remedy):
    admin, submission = Person.invited(postfach, "inbox"), postfach.submit()
    lost = lose_reply(postfach, submission, how)
    assert "Reply not delivered" in words(admin.get("/admin/inbox"))
    assert cause in words(admin.get(f"/admin/inbox/{submission}"))
    reply(postfach, submission, "Again") if remedy == "another reply" else postfach.cli("mails", "retry", lost["id"])
    assert postfach.stored(submission)["is_reply_lost"]
    postfach.wait()
    assert "Answered by" in words(admin.get("/admin/inbox?show=done"))
    assert "has not arrived" not in words(admin.get(f"/admin/inbox/{submission}"))


def test_an_earlier_replys_late_bounce_leaves_an_enquiry_done(postfach):
    submission = postfach.submit()
    for message in ("First", "Second"):
        reply(postfach, submission, message)
        postfach.run()
    postfach.bounce(received(postfach)[0], "Transient", "MailboxFull")
    assert postfach.stored(submission)["inbox_state"] == "done"


def test_an_earlier_rounds_bounce_is_told_in_the_readers_language(postfach):
    submission = postfach.submit()
    postfach.cli("mails", "retry", lose_reply(postfach, submission, "bounced")["id"])
    page = words(Person.invited(postfach, language="de").get(f"/admin/inbox/{submission}"))
    assert "550 5.1.1 no such user" in page
    assert "bounced" not in page


def test_those_who_were_notified_get_a_copy_in_their_notifications_thread(postfach):
    postfach.configure(notify=[OWNER, "left@example.com"])
    submission = postfach.submit({"email": VISITOR, "_subject": "A roof"})
    postfach.run()
    postfach.configure(notify=[OWNER, "new@example.com"])
    reply(postfach, submission, "Ten euros", "--to", CORRECTED)
    assert sorted(mail.to for mail in postfach.wait()[2:]) == [CORRECTED, OWNER]
    (notification, copy), (sent,) = received(postfach, OWNER), received(postfach, CORRECTED)
    assert copy.subject == "Re: A roof"
    assert copy.message["In-Reply-To"].startswith(f"<ses-{postfach.ses.accepted.index(notification) + 1}@")
    assert copy.message["References"].split()[0] == sent.message["References"].split()[0]
    assert copy.mailbox("Reply-To")[1] == CORRECTED
    assert f"this reply to {CORRECTED}." in copy.text
    assert "Ten euros" in copy.text
    assert f'href="https://forms.example.net/admin/inbox/{submission}"' in notification.html
    postfach.cli("privacy", "erase", "acme", CORRECTED, "--yes")
    assert [trace for trace in (CORRECTED, "Ten euros") if trace in postfach.dump()] == []
