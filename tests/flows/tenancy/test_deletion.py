"""Deleting a form or a site leaves what is beside it."""

from unittest import mock

import pytest

from postfach.domain.tenancy import config
from postfach.domain.tenancy.actor import OPERATOR
from postfach.operations.tenancy import configuration
from tests.harness.data.example import VISITOR
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import UNREACHABLE, calling
from tests.harness.users.admin import Person

MORE = """
[tenants.acme]
notify = ["office@example.com"]
uploads = true
[tenants.acme.sites.www.forms.contact-2]
[tenants.acme.sites.www2.forms.doomed]
"""


@pytest.fixture(autouse=True)
def posts(postfach):
    configuration.apply(OPERATOR, config.parse(MORE).declarations)
    for form in ("contact", "contact-2", "doomed"):
        body = multipart([("email", f"{form}@example.org")], [("cv", "a.txt", form.encode())])
        postfach.submit(body, form, content_type=MULTIPART)
    postfach.send("password.changed")
    postfach.run()


def test_a_form_goes_with_all_that_is_its_own(postfach):
    postfach.cli("blocks", "add", "acme/www/contact", "--word", "x")
    postfach.cli("users", "invite", "anna@example.com", "--scope", "acme/www", "--role", "inbox")
    before = postfach.items()
    held = postfach.cli("forms", "delete", "acme/www/contact", "--dry-run")
    assert {name: amount for name, amount in held.items() if amount} == {"forms": 1, "events": 1, "blocks": 1}
    assert postfach.items() == before
    postfach.cli("forms", "delete", "acme/www/contact", "--yes")
    assert "contact@" not in postfach.dump()
    assert postfach.post({"a": "b"}).status == 404
    assert {week["scope"] for week in postfach.cli("stats", "acme")} == {
        "acme/www",
        "acme/www/contact-2",
        "acme/www2/doomed",
    }
    assert sorted(postfach.files().values()) == [b"contact-2", b"doomed"]
    assert len(postfach.cli("users", "list")) == 1
    assert postfach.cli("blocks", "list", "acme") == []
    postfach.send("password.changed")


def test_a_site_goes_with_its_forms_keys_and_users(postfach):
    postfach.cli("api-keys", "create", "acme/www2")
    postfach.cli("users", "invite", "anna@example.com", "--scope", "acme/www2", "--role", "inbox")
    postfach.cli("sites", "delete", "acme/www2", "--yes")
    # The counters of limits end within a day.
    kept = str([item for item in postfach.items_but_the_log() if not item["pk"]["S"].startswith("counter#")])
    assert [word for word in ("www2", "doomed", "anna@") if word in kept] == []
    assert len(postfach.cli("submissions", "list", "acme")) == 2


def test_the_command_and_the_scope_must_agree_and_it_asks_first(postfach):
    for words, cause in [
        (["forms", "delete", "acme/www", "--yes"], "not a form"),
        (["sites", "delete", "acme", "--yes"], "not a site"),
        (["forms", "delete", "acme/shop/contact", "--yes"], "no scope"),
        (["sites", "delete", "acme/www"], "--yes"),
    ]:
        with pytest.raises(Refused, match=cause):
            postfach.cli(*words)
    assert len(postfach.cli("submissions", "list", "acme")) == 3


def test_a_scopes_webhooks_go_with_it(postfach, hook):
    hook("acme/www/contact")
    kept = hook("acme")
    postfach.cli("sites", "delete", "acme/www", "--yes")
    assert [one["id"] for one in postfach.cli("webhooks", "list")] == [kept.id]


def test_the_question_names_what_there_is_and_what_an_event_holds(postfach):
    said = postfach.printed("forms", "delete", "acme/www/contact", "--dry-run")
    assert said.startswith("This would delete acme/www/contact with 1 form, 1 event. Events are submissions")


SCOPES = [("forms", "acme/www/contact"), ("sites", "acme/www"), ("tenants", "acme")]


def defer_a_notification(postfach):
    postfach.fail(calling("SendEmail"), UNREACHABLE)
    submission = postfach.submit()
    postfach.run()
    return submission


def unannounced(postfach):
    return postfach.cli("forms", "delete", "acme/www/contact", "--dry-run")["unannounced"]


@pytest.mark.parametrize(("kind", "scope"), SCOPES)
def test_an_enquiry_that_nobody_was_told_of_is_deleted_only_by_force(postfach, kind, scope):
    submission = defer_a_notification(postfach)
    before = postfach.items()
    with pytest.raises(Refused, match=f"Nothing was deleted.*submissions show {submission}.*--force"):
        postfach.cli(kind, "delete", scope, "--yes")
    assert postfach.items() == before
    assert postfach.cli(kind, "delete", scope, "--force")["unannounced"] == 1
    assert VISITOR not in str(postfach.cli("submissions", "list", "system"))


def test_an_enquiry_is_announced_by_its_notification_unless_that_bounces_and_by_being_opened(postfach):
    submission = defer_a_notification(postfach)
    notification = postfach.wait()[-1]
    assert unannounced(postfach) == 0
    postfach.bounce(notification)
    assert unannounced(postfach) == 1
    Person.invited(postfach).get(f"/admin/inbox/{submission}")
    assert unannounced(postfach) == 0


@pytest.mark.parametrize(("format_", "left"), [("slack", 0), ("json", 1)])
def test_a_chat_announces_an_enquiry_and_a_program_does_not(postfach, hook, format_, left):
    hook("acme", "--format", format_)
    defer_a_notification(postfach)
    assert unannounced(postfach) == left


def test_a_floods_posts_wait_for_their_digest_and_spam_for_nothing(postfach):
    postfach.configure(notifications_per_hour=1)
    postfach.submit()
    postfach.submit({"message": "Buy", "_gotcha": "x"})
    postfach.run()
    assert unannounced(postfach) == 1
    postfach.wait(3700)
    assert unannounced(postfach) == 0


def test_a_last_post_that_is_not_mailed_in_time_stops_the_deletion_and_the_form_works_on(postfach):
    postfach.fail(lambda call: not call.function and call.operation == "PutItem", lambda: postfach.submit() and None)
    with pytest.raises(Refused, match="Nothing was deleted"):
        postfach.cli("sites", "delete", "acme/www", "--yes")
    postfach.submit()
    postfach.send("password.changed")


def test_a_deletion_that_is_interrupted_while_it_waits_leaves_the_form_open(postfach):
    with mock.patch.object(postfach.clock, "sleep", side_effect=KeyboardInterrupt), pytest.raises(Refused):
        postfach.cli("forms", "delete", "acme/www/contact", "--yes")
    assert postfach.post({"message": "Hello"}).status == 200
