"""An operator stops an application's mail that has not left."""

import io
import sys

import pytest

from tests.harness.data.example import COMPOSED, OWNER, SHOP, VISITOR
from tests.harness.servers import ses
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import UNREACHABLE, calling
from tests.harness.users.admin import Person

GRACE = "grace@example.org"
DAY = 24 * 3600


@pytest.fixture(autouse=True)
def shop(postfach):
    postfach.configure(SHOP)


@pytest.fixture
def leaked(postfach):
    """A key with a scheduled mail to two people, and a mail that the handler has not seen yet."""
    key = postfach.cli("api-keys", "create", "acme/www")
    postfach.emails(COMPOSED | {"cc": GRACE, "scheduled_at": "in 1 day"}, key=key["key"])
    postfach.run()
    postfach.send("password.changed", key=key["key"])
    return key["id"]


@pytest.mark.parametrize("state", ["received", "queued", "held", "retrying"])
@pytest.mark.parametrize("kind", ["composed", "event"])
def test_a_canceled_mail_never_leaves_and_its_secret_is_wiped(postfach, state, kind):
    mail = postfach.compose() if kind == "composed" else postfach.send("login.new_device", {"device": "PRIVATE"})
    postfach.ses.script = [ses.PAUSED] * (state == "held")
    postfach.fail(calling("SendEmail"), UNREACHABLE, times=state == "retrying")
    {"received": list, "queued": postfach.prepare}.get(state, postfach.run)()
    for _ in range(2):
        assert [one["status"] for one in postfach.cli("mails", "cancel", mail)] == ["canceled"]
    assert postfach.wait() == postfach.wait(DAY) == []
    assert "PRIVATE" not in postfach.dump()


def test_one_copy_is_canceled_by_its_own_id(postfach):
    postfach.compose(cc=GRACE, scheduled_at="in 1 day")
    postfach.run()
    (copy,) = postfach.cli("mails", "list", "acme", "--to", GRACE)
    postfach.cli("mails", "cancel", copy["id"])
    postfach.wait()
    assert [mail.to for mail in postfach.wait(DAY)] == [VISITOR]


def test_what_has_left_or_is_a_forms_mail_is_not_canceled(postfach):
    sent = postfach.compose()
    postfach.run()
    submission = postfach.submit()
    postfach.prepare()
    with pytest.raises(Refused, match="has been sent"):
        postfach.cli("mails", "cancel", sent)
    with pytest.raises(Refused, match="no mail of an application"):
        postfach.cli("mails", "cancel", submission)
    assert postfach.cli("mails", "cancel", "--all", "system", "--yes") == []
    assert postfach.run()[-1].to == OWNER


def test_a_mail_that_is_canceled_while_it_is_handed_over_is_said_to_be_unsure_and_ends_as_sent(postfach):
    mail, said = postfach.compose(), []
    postfach.fail(calling("SendEmail"), lambda: said.append(postfach.printed("mails", "cancel", mail)))
    postfach.run()
    assert "may have left" in said[0]
    assert postfach.mails()[0]["status"] == "sent"


def test_a_leaked_keys_mail_is_counted_and_canceled_and_no_other(postfach, leaked):
    postfach.compose(to="own@example.org", scheduled_at="in 1 day")
    assert postfach.cli("api-keys", "revoke", leaked)["unsent"] == 3
    words = postfach.printed("api-keys", "revoke", leaked).split("postfach --local ")[1].split()
    assert len(postfach.cli(*words, "--dry-run")) == 3
    with pytest.raises(Refused, match="Cancel 3 mails for good"):
        postfach.cli(*words)
    postfach.cli(*words, "--yes")
    postfach.run()
    assert [mail.to for mail in postfach.wait(DAY)] == ["own@example.org"]


@pytest.mark.parametrize(("answer", "sent"), [("y\n", 0), ("\n", 3)])
def test_at_a_terminal_revoking_asks_whether_to_cancel(postfach, leaked, monkeypatch, answer, sent):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdin", Terminal(answer))
    postfach.printed("api-keys", "revoke", leaked)
    postfach.run()
    assert len(postfach.wait(DAY)) == sent


def test_canceling_frees_the_days_that_a_leaked_key_has_filled(postfach, leaked):
    postfach.configure(SHOP | {"mails_per_day": 2})
    tomorrow = COMPOSED | {"scheduled_at": "in 1 day"}
    assert postfach.emails(tomorrow).status == 429
    postfach.cli("mails", "cancel", "--all", "acme", "--yes")
    postfach.clock.sleep(60)
    assert postfach.emails(tomorrow).status == 200


def test_all_reaches_no_sibling_and_a_mistyped_key_is_an_error(postfach, leaked):
    assert postfach.cli("mails", "cancel", "--all", "acme/shop", "--yes") == []
    for scope, key in (("acme", "typo"), ("acme", ""), ("other", leaked)):
        with pytest.raises(Refused, match="no API key"):
            postfach.cli("mails", "cancel", "--all", scope, "--key", key, "--yes")


@pytest.mark.parametrize(
    ("role", "scope", "status"),
    [("admin", "acme", 303), ("inbox", "acme", 403), ("admin", "acme/shop", 404), ("admin", "other", 404)],
)
def test_only_its_own_admin_cancels_a_mail_on_its_page(postfach, role, scope, status):
    postfach.compose(cc=GRACE, scheduled_at="in 1 day")
    postfach.run()
    person, page = Person.invited(postfach, role, scope), f"/admin/mails/{postfach.mails()[0]['id']}"
    assert ("Cancel this mail" in person.get(page).text) == (status == 303)
    assert person.post(f"{page}/cancel").status == status
    assert len(postfach.wait(DAY)) == (0 if status == 303 else 2)


def test_a_bulk_retry_passes_over_the_failed_mail_of_a_revoked_key(postfach, leaked):
    postfach.run()
    postfach.configure()
    postfach.wait(DAY)
    postfach.cli("api-keys", "revoke", leaked)
    postfach.configure(SHOP)
    assert "Passed over: 2. Its API key is revoked" in postfach.printed("mails", "retry", "--all-failed", "acme")
    assert len(postfach.wait()) == 1


def test_a_mail_counts_as_canceled_only_once_all_its_copies_are(postfach):
    postfach.configure(SHOP)
    mail = postfach.compose(to=[VISITOR, "bea@example.org"], scheduled_at="in 1 day")
    postfach.run()
    for copy, is_canceled in zip(postfach.cli("mails", "show", mail)["mails"], (False, True), strict=True):
        postfach.cli("mails", "cancel", copy["id"])
        assert postfach.cli("privacy", "export", "acme", VISITOR)["events"][0]["data"]["canceled"] is is_canceled
