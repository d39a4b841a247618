"""Finding a mail, reading it, and sending it again."""

import re

import pytest

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.servers import ses
from tests.harness.users.admin import Person


@pytest.fixture
def admin(postfach):
    return Person.invited(postfach, "inbox")


def rows(answer):
    return re.findall(r'class="excerpt">(.*?) · ', answer.text)


def test_the_log_finds_a_recipient_and_names_what_each_mail_is_about(postfach, admin):
    postfach.submit({"name": "Eva <Obermüller>"})
    postfach.clock.sleep(1)
    postfach.send("password.changed")
    postfach.run()
    assert rows(admin.get("/admin/mails?q=OFFICE@")) == ["Notification: Eva &lt;Obermüller&gt;"]
    assert rows(admin.get("/admin/mails?q=example.org")) == ["Password changed: Your Acme password has been changed"]
    assert [mail["to"] for mail in postfach.cli("mails", "list", "acme", "--to", VISITOR.upper())] == [VISITOR]


def test_a_mail_is_shown_as_it_was_sent_in_a_frame_that_can_do_nothing(postfach, admin):
    postfach.submit()
    (sent,) = postfach.run()
    path = f"/admin/mails/{postfach.mails()[0]['id']}"
    shown = admin.get(f"{path}/content")
    assert shown.text.strip() == sent.html.strip()
    assert f'<iframe sandbox title="The mail" src="{path}/content?scope=acme">' in admin.get(path).text
    assert shown.headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")


@pytest.mark.parametrize("kept_at_first", [False, True])
def test_a_secret_mail_shows_neither_subject_nor_content_even_before_it_is_sent(
    postfach, admin, set_template, kept_at_first
):
    postfach.configure({"keep_content": kept_at_first})
    set_template("acme", "offer", "<p>{{ word }}</p>", subject="About {{ word }}")
    postfach.send("mail.requested", {"word": "PRIVATE"}, template="offer")
    postfach.send("login.code_issued", {"code": "PRIVATE"})
    postfach.prepare()
    assert ("PRIVATE" in admin.get("/admin/mails").text) == kept_at_first
    postfach.configure()
    paths = ["", *(f"/{mail['id']}{part}" for mail in postfach.mails() for part in ("", "/content"))]
    assert [path for path in paths if "PRIVATE" in admin.get(f"/admin/mails{path}").text] == []


@pytest.mark.parametrize("sent_between", [False, True])
def test_a_second_click_on_send_again_is_no_error_and_no_second_copy(postfach, admin, sent_between):
    postfach.ses.script = [ses.REJECT]
    submission = postfach.submit()
    postfach.run()
    page = admin.open(f"/admin/inbox/{submission}/retry?show=all", on=f"/admin/inbox/{submission}")
    assert page.save(to="office@example,com").status == 422
    assert page.values["to"] == "office@example,com"
    for _ in range(2):
        answer = page.save(to=OWNER)
        assert answer.headers["Location"] == f"/admin/inbox/{submission}?scope=acme&show=all&done=retried"
        if sent_between:
            postfach.wait()
    assert [mail.to for mail in postfach.wait()] == [OWNER]


def test_the_search_finds_the_id_that_the_api_gave_and_takes_any_text_like_one(postfach, admin):
    postfach.submit()
    event = postfach.send("password.changed")
    postfach.run()
    postfach.clock.sleep(1)
    assert [mail["event"] for mail in postfach.cli("mails", "list", "acme", "--search", event.lower())] == [event]
    assert admin.get(f"/admin/mails?q=7{'z' * 25}").status == 200
