"""Any of an application's custom mail may be a login link, so all of it is a secret."""

import json

import pytest

from tests.harness.data.example import VISITOR
from tests.harness.servers import ses
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import UNREACHABLE, calling
from tests.harness.users.admin import Person

DAY = 86400
DATA = {"link": "https://www.example.com/reset/S3CR3T", "message": "S3CR3T words"}


@pytest.fixture
def send(postfach, set_template):
    set_template("acme", "magic", '<a href="{{ link }}">Reset</a>', "About {{ message }}")
    return lambda **more: postfach.send("mail.requested", DATA | more, template="magic")


def shown(postfach):
    admin, mails = Person.invited(postfach), [mail["id"] for mail in postfach.mails()]
    views = [postfach.cli("privacy", "export", "acme", VISITOR), *(postfach.cli("mails", "show", one) for one in mails)]
    return "S3CR3T" in json.dumps(views) + "".join(admin.get(f"/admin/mails/{one}").text for one in mails)


def stored(postfach):
    return "S3CR3T" in postfach.dump()


def retry(postfach, *options):
    return postfach.cli("mails", "retry", postfach.mails()[0]["id"], *options)


def test_a_custom_mail_is_shown_nowhere_and_wiped_once_sent(postfach, send):
    send()
    for stage in (lambda: None, postfach.stream, postfach.prepare):
        stage()
        assert stored(postfach) is True
        assert shown(postfach) is False
    (mail,) = postfach.run()
    assert mail.subject == "About S3CR3T words"
    assert stored(postfach) is False
    with pytest.raises(Refused, match="wiped"):
        retry(postfach)


def test_a_failed_custom_mail_can_be_retried_to_its_own_recipient_alone(postfach, send):
    postfach.ses.script = [ses.REJECT]
    send()
    postfach.run()
    postfach.wait(7 * DAY - 1)
    assert not shown(postfach)
    with pytest.raises(Refused, match="own recipient only"):
        retry(postfach, "--to", "bea@example.org")
    retry(postfach)
    assert [DATA["link"] in mail.text for mail in postfach.wait()] == [True]
    assert stored(postfach) is False


@pytest.mark.parametrize("failure", ["refused", "unrenderable", "event"])
def test_an_unsent_custom_mail_is_wiped_after_seven_days(postfach, send, failure):
    postfach.ses.script = [ses.REJECT]
    event = send()
    if failure == "unrenderable":
        postfach.cli("templates", "reset", "acme", "magic")
    if failure == "event":
        postfach.fail(calling("TransactWriteItems", "handler"), UNREACHABLE, times=5)
    postfach.run()
    for seconds in [*[60] * 6, 6 * DAY]:
        postfach.wait(seconds)
    assert stored(postfach) is True
    assert shown(postfach) is False
    assert len(postfach.alerts) == 1
    postfach.wait(DAY)
    assert not stored(postfach)
    with pytest.raises(Refused, match="wiped"):
        postfach.cli("submissions", "release", event) if failure == "event" else retry(postfach)


def test_with_a_secret_name_it_is_wiped_as_soon_as_it_fails(postfach, send):
    postfach.ses.script = [ses.REJECT]
    send(token="x")
    postfach.run()
    assert not stored(postfach)


def test_what_keep_content_kept_is_hidden_without_it(postfach, send):
    postfach.configure({"keep_content": True})
    send()
    postfach.run()
    retry(postfach, "--to", "bea@example.org")
    assert postfach.wait()[-1].to == "bea@example.org"
    assert shown(postfach) is True
    postfach.configure()
    assert not shown(postfach)
    with pytest.raises(Refused, match="wiped"):
        retry(postfach, "--to", "eve@example.org")


@pytest.mark.parametrize("retried", [True, False])
def test_unsent_content_is_in_a_backup_and_is_wiped_after_the_restore_too(postfach, send, back_up, empty, retried):
    send()
    postfach.prepare()
    unhandled = send()
    arguments, restored = back_up(), empty()
    restored.cli("restore", *arguments)
    assert restored.wait() == restored.alerts == []
    if retried:
        retry(restored)
        restored.cli("submissions", "release", unhandled)
    assert len(restored.wait(60 if retried else 7 * DAY)) == 2 * retried
    assert not stored(restored)
