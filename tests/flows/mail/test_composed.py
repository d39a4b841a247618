"""A composed mail's way from the API to each recipient."""

import base64
import random

import pytest

from postfach.foundation import topology
from tests.harness.data.example import SHOP, VISITOR
from tests.harness.servers import ses

PDF = bytes(range(256)) * 9
INVOICE = [{"filename": "Rechnung März.pdf", "content": base64.b64encode(PDF).decode()}]
GRACE, HIDDEN = "grace@example.org", "hidden@example.org"
DAY = 24 * 3600


@pytest.fixture(autouse=True)
def shop(postfach):
    postfach.configure(SHOP)


def last_event(postfach, mail):
    return postfach.emails(path=f"/{mail}", method="GET").json["last_event"]


def test_everyone_gets_one_copy_with_the_same_headers_and_nobody_sees_the_bcc(postfach):
    link = f"<https://www.example.com/leave?t={'a' * 900}>, <mailto:leave@example.com?subject={'b' * 200}>"
    postfach.compose(
        to=[f"Müller, Ada <{VISITOR}>", f'"Hopper, \\"G\\"" <{GRACE}>'],
        cc=[VISITOR.upper()],
        bcc=HIDDEN,
        reply_to=["a@example.com", "=?utf-8?q?J=C3=B6rg?= <b@example.com>"],
        subject="Grüße\r\nBcc: x@example.org",
        headers={"List-Unsubscribe": link, "X-Note": "Größe", "X-Number": 7},
    )
    copies = postfach.run()
    assert sorted(copy.to for copy in copies) == [VISITOR, GRACE, HIDDEN]
    for copy in copies:
        message = copy.message
        assert [(one.display_name, one.addr_spec) for one in message["To"].addresses] == [
            ("Müller, Ada", VISITOR),
            ('Hopper, "G"', GRACE),
        ]
        assert copy.mailbox("From") == ("Acme Shop", "billing@shop.example.com")
        assert message["Reply-To"].addresses[1].display_name == "Jörg"
        assert message["List-Unsubscribe"] == link
        assert message["X-Note"] == "Größe"
        assert message["X-Number"] == "7"
        assert message["Bcc"] is None
        assert copy.subject == "Grüße Bcc: x@example.org"
        assert b"hidden" not in copy.raw
        assert message["Auto-Submitted"] is None
        assert copy.raw.isascii() is True
        assert max(map(len, copy.raw.split(b"\r\n"))) <= 998


@pytest.mark.parametrize(
    ("fields", "kinds"),
    [
        ({"html": None, "text": "Hello"}, ["text/plain"]),
        ({"text": ""}, ["text/html"]),
        ({}, ["multipart/alternative", "text/plain", "text/html"]),
        (
            {
                "html": '<p>Hello</p><img src="cid:logo">',
                "attachments": [
                    *INVOICE,
                    {"filename": "logo.png", "content": {"type": "Buffer", "data": [1, 2]}, "content_id": "logo"},
                ],
            },
            [
                "multipart/mixed",
                "multipart/alternative",
                "text/plain",
                "multipart/related",
                "text/html",
                "image/png",
                "application/pdf",
            ],
        ),
    ],
)
def test_the_parts_are_those_that_were_given(postfach, fields, kinds):
    postfach.compose(**fields)
    (mail,) = postfach.run()
    assert [part.get_content_type() for part in mail.message.walk()] == kinds
    pictures = [(part["Content-ID"], part.get_content()) for part in mail.message.walk() if part["Content-ID"]]
    assert pictures == [("<logo>", b"\1\2")] * ("image/png" in kinds)


@pytest.mark.parametrize(
    ("html", "disposition"),
    [
        ("<img src=CID:a%40b>", "inline"),
        ('<td style="background: url(&quot;cid:a@b&quot;)">', "inline"),
        ('<img src="cid:a@b2">', "attachment"),
        ("<p>Hello</p>", "attachment"),
    ],
)
def test_a_file_is_inline_only_if_the_html_uses_its_content_id(postfach, html, disposition):
    postfach.compose(html=html, attachments=[{"filename": "a.png", "content": [1], "content_id": "a@b"}])
    (part,) = (part for part in postfach.run()[0].message.walk() if part.get_filename())
    assert part.get_content_disposition() == disposition


@pytest.mark.parametrize("kind", [None, "text/calendar", 'text/calendar; charset=utf-8; method="REQUEST"'])
def test_an_invitation_keeps_its_method(postfach, kind):
    calendar = "BEGIN:VCALENDAR\r\nMETHOD:REQUEST\r\nSUMMARY:Köln\r\nEND:VCALENDAR\r\n"
    postfach.compose(attachments=[{"filename": "invite.ics", "content": calendar, "content_type": kind}])
    (part,) = postfach.run()[0].message.iter_attachments()
    assert part.get_content_type() == "text/calendar"
    assert part.get_param("method") == "REQUEST"
    assert part.get_payload(decode=True) == calendar.encode()


def test_html_that_no_item_could_hold_goes_out_as_given_and_is_wiped(postfach):
    picture = base64.b64encode(random.Random(1).randbytes(600_000)).decode()
    html = f'<style>p{{top:0}}</style><p>{{{{ x }}}} Grüße</p><img src="data:;base64,{picture}">'
    postfach.compose(html=html, attachments=INVOICE)
    (mail,) = postfach.run()
    assert mail.html == html
    assert mail.text == "{{ x }} Grüße"
    assert mail.files == [("Rechnung März.pdf", PDF)]
    assert postfach.files() == {}


def test_one_refusal_touches_no_other_and_the_content_stays_until_nobody_needs_it(postfach):
    postfach.ses.script = [lambda mail: ses.REJECT if mail.to == GRACE else None] * 2
    mail = postfach.compose(to=[VISITOR, GRACE], attachments=INVOICE)
    assert [one.to for one in postfach.run()] == [VISITOR]
    assert last_event(postfach, mail) == "failed"
    postfach.cli("mails", "retry", "--all-failed", "acme")
    assert [(one.to, len(one.files)) for one in postfach.wait()] == [(VISITOR, 1), (GRACE, 1)]
    assert last_event(postfach, mail) == "sent"
    assert "PRIVATE" not in postfach.dump()
    assert postfach.files() == {}
    postfach.bounce(postfach.ses.accepted[1], "Transient", "AttachmentRejected", None)
    assert len(postfach.wait()) == 2
    assert last_event(postfach, mail) == "bounced"


@pytest.mark.parametrize("failure", ["refused", "lost file", "event"])
def test_an_invoice_never_goes_without_its_attachment_and_is_wiped_after_seven_days(postfach, failure):
    postfach.ses.script = [ses.REJECT] * (failure == "refused")
    mail = postfach.compose(attachments=INVOICE * 2)
    if failure == "lost file":
        postfach.resources.s3.delete_object(Bucket=postfach.name, Key=f"{mail}/0")
    if failure == "event":
        postfach.fail_always(lambda call: call.operation == "TransactWriteItems", RuntimeError())
    for _ in range(7):
        postfach.wait()
    assert postfach.ses.accepted == []
    assert last_event(postfach, mail) == "failed"
    assert "PRIVATE" in postfach.dump()
    postfach.wait(7 * DAY)
    postfach.schedule(topology.CLEANUP)
    assert "PRIVATE" not in postfach.dump()
    assert postfach.files() == {}


def test_a_scheduled_mails_date_deadline_and_retention_count_from_its_sending_time(postfach):
    postfach.configure(SHOP | {"retention_days": 2, "keep_content": True})
    mail = postfach.compose(scheduled_at="in 3 seconds")
    assert postfach.run() == []
    assert last_event(postfach, mail) == "scheduled"
    assert postfach.emails({"scheduled_at": "in 20 days"}, f"/{mail}", "PATCH").json == {"id": mail, "object": "email"}
    assert postfach.wait(20 * DAY - 1) == []
    postfach.schedule(topology.CLEANUP)
    (sent,) = postfach.wait(1)
    assert sent.message["Date"].datetime == postfach.clock.now()
    assert [
        postfach.emails({"scheduled_at": "in 1 hour"}, *how).status
        for how in ((f"/{mail}", "PATCH"), (f"/{mail}/cancel",))
    ] == [422, 422]
    postfach.clock.sleep(2 * DAY - 1)
    assert postfach.emails(path=f"/{mail}", method="GET").json["html"] == "<p>PRIVATE</p>"
    postfach.clock.sleep(1)
    postfach.schedule(topology.CLEANUP)
    assert "PRIVATE" not in postfach.dump()
    assert VISITOR not in postfach.dump()


def test_a_canceled_mail_is_wiped_and_never_sent(postfach):
    mail = postfach.compose(scheduled_at="2041-03-06T11:00:00+01:00", attachments=INVOICE)
    assert [postfach.emails(path=f"/{mail}/cancel").status for _ in range(2)] == [200, 200]
    assert postfach.wait(DAY) == []
    assert last_event(postfach, mail) == "canceled"
    assert "PRIVATE" not in postfach.dump()
    assert postfach.files() == {}


def test_the_senders_of_an_unverified_domain_share_one_hold(postfach):
    postfach.ses.script = [ses.unverified("a0@shop.example.com")]
    for number in range(3):
        postfach.compose(**{"from": f"a{number}@shop.example.com"})
        postfach.run()
    postfach.submit()
    assert len(postfach.run()) == 1
    assert len(postfach.ses.tries) == 2
    postfach.wait(), postfach.wait()
    assert len(postfach.ses.accepted) == 4


def test_a_backup_holds_what_is_yet_to_be_sent_and_no_code(postfach, back_up, empty, set_template):
    set_template("acme", "magic", "<p>{{ code }}</p>")
    waiting = postfach.compose(scheduled_at="in 2 hours", attachments=INVOICE)
    template = {"id": "magic", "variables": {"code": "QX7-4ZK"}}
    postfach.compose(html=None, template=template, scheduled_at="in 1 hour", attachments=[{"content": "U0VDUkVU"}])
    backup, restored = back_up(), empty()
    (stopped,) = (mail for mail in restored.cli("restore", *backup)["stopped_mails"] if mail.startswith(waiting))
    assert "QX7-4ZK" not in restored.dump()
    assert list(restored.files().values()) == [PDF]
    restored.cli("mails", "retry", stopped)
    assert restored.wait() == []
    assert restored.wait(2 * 3600)[0].files == [("Rechnung März.pdf", PDF)]


def test_what_rails_sends_is_taken(postfach):
    headers = {"Content-Transfer-Encoding": "7bit", "Mime-Version": "1.0", "Date": "", "Message-ID": ""}
    postfach.compose(to=f'Ada "A" King <{VISITOR}>', headers=headers, tags={"name": "kind", "value": "invoice"})
    (mail,) = postfach.run()
    assert mail.mailbox("To")[0] == 'Ada "A" King'
    assert mail.message.get_all("MIME-Version") == ["1.0"]
    assert all(mail.message[name] for name in ("Date", "Message-ID"))


def test_a_long_file_name_arrives_whole_in_lines_that_ses_takes(postfach):
    name = "請求書" * 65 + ".pdf"
    postfach.compose(attachments=[{"filename": name, "content": [1]}])
    (mail,) = postfach.run()
    assert [part.get_filename() for part in mail.message.iter_attachments()] == [name]
    assert max(map(len, mail.raw.split(b"\r\n"))) <= 998


def test_someone_who_is_only_the_reply_to_is_exported_and_erased(postfach):
    mail = postfach.compose(reply_to=f"Grace Hopper <{GRACE}>")
    postfach.run()
    (event,) = postfach.cli("privacy", "export", "acme", GRACE)["events"]
    assert event["data"]["name"] == "Grace Hopper"
    assert event["mails"] == []
    assert VISITOR not in str(event)
    postfach.cli("privacy", "erase", "acme", GRACE, "--yes")
    assert GRACE not in postfach.dump()
    assert "Hopper" not in postfach.dump()
    assert last_event(postfach, mail) == "sent"


def test_copies_that_find_the_queue_full_wait_for_as_long_as_it_takes(postfach):
    postfach.redeploy(send_rate=0.05)
    postfach.compose(to=[f"{number}@example.org" for number in range(8)])
    postfach.prepare()
    for _ in range(6):
        postfach.clock.sleep(60)
        postfach.schedule()
    for _ in range(4):
        postfach.wait()
    assert [mail["status"] for mail in postfach.mails()] == ["sent"] * 8
    assert postfach.alerts == []
