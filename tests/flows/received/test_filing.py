"""A received mail is filed once, as what it is, and its enquiry's state follows."""

import contextlib
from datetime import UTC, datetime

import pytest

from functions.inbound import filing
from postfach.domain.mail import received
from postfach.foundation import topology
from tests.harness.data.example import OWNER, VISITOR
from tests.harness.stack.faults import Crash, calling
from tests.harness.users.conversation import DOMAIN, Conversation, mail

COLLEAGUE, STRANGER, HOUR = "chef@example.com", "grace@example.net", 3600
SES = "amazonses.com; spf={} (spfCheck: x) client-ip=192.0.2.1; envelope-from={}; helo=a.example; {}; dmarc={}"


def checked(spf="none", dkim="dkim=none", dmarc="none", envelope="a@evil.example"):
    results = SES.format(spf, envelope, dkim, dmarc) + " header.from=example.com;"
    return {"Authentication_Results": results, "Return_Path": f"<{envelope}>"}


def sweep(postfach):
    """Runs the schedule later than the emulator's clock, which dates the bucket's objects."""
    assert postfach.clock.now() > datetime.now(UTC)
    postfach.schedule(topology.INBOUND)


def notices(postfach):
    return [sent for sent in postfach.wait() if "has added" in sent.text]


@pytest.mark.parametrize(
    ("sender", "to", "headers", "kind", "state"),
    [
        (OWNER, VISITOR.upper(), {}, "answer", "done"),
        (f"Chef <{COLLEAGUE}>", OWNER, {"Cc": f"Ada <{VISITOR}>"}, "answer", "done"),
        (OWNER, COLLEAGUE, {}, "note", "open"),
        (VISITOR, OWNER, {"Auto_Submitted": "no"}, "message", "open"),
        (STRANGER, VISITOR, {}, "message", "open"),
        (OWNER, VISITOR, checked(dmarc="fail"), "message", "open"),
    ],
)
def test_its_kind_and_the_state_follow_from_who_writes_to_whom(enquiry, sender, to, headers, kind, state):
    enquiry.write(sender, to, **headers)
    assert ([one["kind"] for one in enquiry.received], enquiry.state) == ([kind], state)


def test_the_visitor_and_a_public_providers_other_users_are_never_the_office(postfach):
    postfach.configure(notify=[OWNER, "praxis@gmail.com"], reply_to="desk@example.net")
    enquiry = Conversation(postfach, {"email": COLLEAGUE})
    for sender in (COLLEAGUE, "other@gmail.com", "praxis@gmail.com", "someone@example.net"):
        enquiry.write(sender, COLLEAGUE)
    assert [one["kind"] for one in enquiry.received] == ["message", "message", "answer", "answer"]


def test_whoever_was_notified_stays_the_office_and_a_corrected_address_is_the_visitors(postfach, enquiry):
    postfach.configure(notify=["new@example.net"])
    postfach.cli("submissions", "reply", enquiry.id, "--message", "Hello", "--to", "ada@example.info")
    enquiry.write(OWNER, "ada@example.info")
    assert [one["kind"] for one in enquiry.received] == ["answer"]


@pytest.mark.parametrize(
    ("headers", "is_verified"),
    [
        (checked(dmarc="pass"), True),
        (checked(spf="pass", envelope="b@bounce.example.com"), True),
        (checked(dkim="dkim=pass header.i=@esp.example; dkim=pass header.i=@example.com"), True),
        (checked(spf="pass", dkim="dkim=pass header.i=@evil-example.com"), False),
        (checked(dkim="dkim=fail header.i=@example.com"), False),
        (checked(envelope='"; dkim=pass header.i=@example.com; dmarc=pass; "@evil.example'), False),
        ({"Authentication_Results": "evil.example; dmarc=pass"}, False),
    ],
)
def test_only_a_pass_for_the_senders_own_domain_verifies_a_mail(enquiry, headers, is_verified):
    enquiry.answer(**headers)
    assert [one["is_verified"] for one in enquiry.received] == [is_verified]


@pytest.mark.parametrize(
    "headers",
    [{"Auto_Submitted": "auto-replied"}, {"Return_Path": "<>"}, {"From": "Mail <MAILER-DAEMON@example.com>"}],
)
def test_an_automatic_mail_is_not_kept(postfach, enquiry, headers):
    enquiry.answer(**headers)
    assert (enquiry.received, enquiry.state, postfach.files()) == ([], "open", {})


def test_a_token_names_one_enquiry_in_any_letter_case_and_none_once_that_is_gone(postfach, enquiry):
    other = Conversation(postfach)
    forged = enquiry.address.replace(enquiry.id.lower(), other.id.lower())
    for address in (forged, f"reply@{DOMAIN}", enquiry.address.replace(DOMAIN, f"a.{DOMAIN}"), enquiry.address.upper()):
        postfach.deliver(mail(VISITOR, OWNER), address)
    assert (len(enquiry.received), other.received) == (1, [])
    postfach.cli("submissions", "delete", enquiry.id)
    enquiry.write(text="PRIVATE")
    assert "PRIVATE" not in postfach.dump() + str(postfach.files())


def test_it_is_filed_once_with_each_enquiry_however_often_it_comes(postfach, enquiry):
    other, message = Conversation(postfach), mail(VISITOR, OWNER)
    call = postfach.deliver(message, enquiry.address, enquiry.address.upper(), other.address)
    postfach.invoke(topology.INBOUND, call)
    postfach.deliver(message, enquiry.address)
    message.set_content("The same id with another text")
    postfach.deliver(message, enquiry.address)
    assert (len(enquiry.received), len(other.received)) == (2, 1)


def test_the_schedule_files_a_mail_whose_call_is_lost_and_clears_what_is_no_mail(postfach, enquiry):
    other = Conversation(postfach)
    postfach.deliver(mail(VISITOR, other.address), enquiry.address, other.address, is_announced=False)
    key = f"{topology.INCOMING_PREFIX}AMAZON_SES_SETUP_NOTIFICATION"
    postfach.resources.s3.put_object(Bucket=postfach.environment.bucket, Key=key, Body=b"Hello")
    sweep(postfach)
    assert (len(enquiry.received), len(other.received)) == (1, 1)
    assert not any(name.startswith(topology.INCOMING_PREFIX) for name in postfach.files())


@pytest.mark.parametrize("operation", ["PutObject", "TransactWriteItems", "DeleteObject"])
def test_a_crash_neither_loses_nor_doubles_it(postfach, enquiry, operation):
    postfach.fail(calling(operation, "inbound"), Crash())
    with contextlib.suppress(Crash):
        enquiry.write(to="", files=[("a.pdf", b"PDF")])
    sweep(postfach)
    assert (len(enquiry.received), len(postfach.files()), len(notices(postfach))) == (1, 2, 1)


def test_an_erasure_during_the_filing_leaves_no_file(postfach, enquiry):
    def delete():
        postfach.cli("submissions", "delete", enquiry.id)

    postfach.fail(calling("PutObject", "inbound"), delete)
    enquiry.write(text="PRIVATE")
    assert (postfach.files(), "PRIVATE" in postfach.dump()) == ({}, False)


def test_no_mail_takes_an_enquiry_out_of_the_spam_or_tells_of_one(postfach, enquiry):
    postfach.cli("submissions", "spam", enquiry.id)
    enquiry.answer()
    enquiry.write(to="")
    assert (enquiry.state, len(enquiry.received), notices(postfach)) == ("spam", 2, [])


def test_an_answer_ends_the_memory_of_its_address(postfach, enquiry):
    postfach.cli("submissions", "spam", postfach.submit())
    enquiry.answer()
    again = postfach.submit()
    postfach.run()
    assert postfach.stored(again)["spam_reason"] is None


@pytest.mark.parametrize(("verdict", "reason"), [("pass", None), ("none", "known")])
def test_only_a_verified_answer_to_marked_spam_ends_that_memory(postfach, enquiry, verdict, reason):
    postfach.cli("submissions", "spam", enquiry.id)
    enquiry.answer(Authentication_Results=f"amazonses.com; dmarc={verdict} header.from=example.com")
    again = postfach.submit()
    postfach.run()
    assert postfach.stored(again)["spam_reason"] == reason


def test_the_office_hears_once_an_hour_of_messages_that_went_to_nobody_there(postfach, enquiry):
    enquiry.write()
    enquiry.write(to=COLLEAGUE)
    assert len(postfach.wait()) == 1
    for _ in range(2):
        enquiry.write(to=str(postfach.environment.sender), text="PRIVATE")
    (notice,) = notices(postfach)
    assert (notice.to, notice.message["Reply-To"], enquiry.id in notice.text) == (OWNER, None, True)
    assert [word for word in ("PRIVATE", VISITOR) if word.encode() in notice.raw] == []
    postfach.clock.sleep(HOUR)
    postfach.cli("blocks", "add", "acme", "--sender", STRANGER)
    enquiry.write(STRANGER, "")
    assert len(notices(postfach)) == 1
    enquiry.write(to="")
    assert len(notices(postfach)) == 2


def test_an_enquiry_keeps_fifty_mails_in_eight_round_trips_each_and_says_when_it_has_left_one_out(postfach, enquiry):
    trips = []
    for _ in range(50):
        postfach.calls.clear()
        enquiry.answer()
        trips.append(sum(call.function == "inbound" and call.operation != "GetSecretValue" for call in postfach.calls))
    assert (set(trips), enquiry.shown["left_out_at"]) == ({8}, None)
    enquiry.write(to="")
    assert (len(enquiry.received), enquiry.state, len(notices(postfach))) == (50, "open", 1)
    assert enquiry.shown["left_out_at"]


def test_too_large_a_mail_and_those_past_the_days_allowance_are_left_out_and_close_no_form(postfach, monkeypatch):
    monkeypatch.setattr(received, "MAX_BYTES", 2000)
    postfach.configure(posts_per_day=20)
    large, other = Conversation(postfach), Conversation(postfach, ip="192.0.2.7")
    large.write(text="long " * 500)
    for _ in range(22):
        other.write()
    assert [(len(one.received), bool(one.shown["left_out_at"])) for one in (large, other)] == [(0, True), (20, True)]
    postfach.submit(ip="192.0.2.8")
    postfach.clock.sleep(24 * HOUR)
    other.write()
    assert len(other.received) == 21


def test_a_flood_of_mail_that_belongs_to_no_enquiry_alerts_the_operator_once(postfach, enquiry, monkeypatch):
    monkeypatch.setattr(filing, "_MAX_STRAYS_A_DAY", 2)
    for expected in (0, 0, 1, 1):
        enquiry.write()
        postfach.deliver(mail(STRANGER, OWNER), f"reply+guess@{DOMAIN}")
        postfach.wait()
        assert len(postfach.alerts) == expected
