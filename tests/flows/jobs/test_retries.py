"""A retry sends nothing to a person who should no longer, or never, get it."""

import re

import pytest

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.servers import ses
from tests.harness.stack.doors import Refused

DAY = 86400
NEW, DESK = "new@example.com", "desk@example.net"


def fail(postfach, cause):
    postfach.ses.script = [ses.REJECT]
    cause()
    postfach.run()


def retried(postfach, *words):
    """The recipients, and the counts that were printed."""
    before = len(postfach.ses.accepted)
    printed = postfach.printed("mails", "retry", "--all-failed", *words)
    return sorted(mail.to for mail in postfach.wait()[before:]), re.findall(r"Passed over: (.*)", printed)


def test_to_moves_one_recipients_notifications_and_nothing_else(postfach):
    fail(postfach, postfach.submit)
    postfach.configure(notify=["hr@example.com"])
    fail(postfach, postfach.submit)
    fail(postfach, lambda: postfach.send("password.changed", email=OWNER))
    with pytest.raises(Refused, match=f"for hr@example.com, {OWNER}. Say with --was"):
        retried(postfach, "acme/www", "--to", NEW)
    assert retried(postfach, "acme/www", "--was", OWNER.upper(), "--to", NEW) == (
        [NEW],
        ["1. --to moves only notifications.", "1. Its recipient is not the one in --was."],
    )


def test_to_never_gathers_several_tenants_enquiries(postfach):
    postfach.configure(notify=[DESK])
    fail(postfach, postfach.submit)
    fail(postfach, lambda: postfach.submit(form="other"))
    with pytest.raises(Refused, match="tenants acme, other"):
        retried(postfach, "system", "--was", DESK, "--to", NEW)
    assert postfach.wait() == []


def test_by_default_old_notifications_go_again_and_old_account_mail_does_not(postfach):
    fail(postfach, postfach.submit)
    fail(postfach, lambda: postfach.send("password.changed"))
    postfach.clock.sleep(3 * DAY + 1)
    too_old = "It failed too long ago. --since reaches further back."
    assert retried(postfach, "system", "--since", "1h") == ([], [f"2. {too_old}"])
    assert len(postfach.cli("mails", "retry", "--all-failed", "system", "--dry-run")) == 1
    assert postfach.wait() == []
    assert retried(postfach, "system") == ([OWNER], [f"1. {too_old}"])
    assert retried(postfach, "system", "--since", "4d") == ([VISITOR], [])


def test_a_notification_does_not_follow_someone_who_is_no_longer_notified(postfach):
    fail(postfach, postfach.submit)
    postfach.configure(notify=[NEW])
    assert retried(postfach, "acme")[0] == []
    with pytest.raises(Refused, match="no longer in notify"):
        postfach.cli("mails", "retry", postfach.mails()[0]["id"])


@pytest.mark.parametrize(("kind", "email"), [("account.updated", NEW), ("account.deleted", None)])
def test_mail_never_goes_again_to_an_address_that_its_account_has_left(postfach, kind, email):
    fail(postfach, lambda: postfach.send("password.changed"))
    postfach.send(kind, email=email)
    postfach.send("account.updated", account="the next holder")
    assert retried(postfach, "system") == ([], ["1. Its account has left that address. Send the event again."])
    with pytest.raises(Refused, match="has left that address"):
        postfach.cli("mails", "retry", postfach.mails()[0]["id"])


def test_mail_that_the_application_addressed_elsewhere_on_purpose_goes_again(postfach):
    postfach.send("account.updated")
    fail(postfach, lambda: postfach.send("password.changed", email=NEW))
    assert retried(postfach, "acme") == ([NEW], [])
