"""The change log."""

import json

import pytest

from postfach.domain.jobs.holds import Pause, Stream
from postfach.domain.tenancy.scope import Scope
from postfach.store.mail import holds
from tests.harness.data.example import OWNER, SHOP, VISITOR
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import UNREACHABLE
from tests.harness.users.admin import Person, words


def test_each_change_export_and_erasure_is_logged_with_its_author_and_nothing_about_a_visitor(postfach):
    admin, submission = Person.invited(postfach), postfach.submit({"email": VISITOR, "message": "PRIVATE"})
    postfach.run()
    admin.post(f"/admin/inbox/{submission}/block", kind="sender")
    admin.post("/admin/export")
    admin.post("/admin/privacy/export", email=VISITOR)
    admin.post("/admin/inbox", id=postfach.submit(), action="delete")
    admin.post("/admin/webhooks", url="https://crm.example/SECRET", format="json", topic="submission.created")
    admin.post("/admin/privacy/erase", email=VISITOR)
    log = postfach.cli("audit", "acme")
    assert [entry["action"] for entry in log if entry["who"] == admin.email] == [
        "privacy.erase",
        "webhook.add",
        "submission.delete",
        "privacy.export",
        "submissions.export",
        "block.add",
    ]
    assert list(log[0]) == ["at", "who", "action", "scope", "detail"]
    assert [word for word in (VISITOR, "PRIVATE", "SECRET") if word in json.dumps(log)] == []
    assert "A person’s data erased" in words(admin.get("/admin/audit"))


def test_a_site_sees_only_its_own_entries_and_the_system_all(postfach):
    postfach.clock.sleep(86400)
    since = ("--since", postfach.clock.now().isoformat())
    for site in ("acme/www", "acme/shop", "other/www"):
        postfach.cli("api-keys", "create", site)
    assert [entry["scope"] for entry in postfach.cli("audit", "acme/www", *since)] == ["acme/www"]
    assert [entry["scope"] for entry in postfach.cli("audit", "system", *since)] == [
        "other/www",
        "acme/shop",
        "acme/www",
    ]


def test_an_entry_is_listed_for_a_year(postfach):
    postfach.clock.sleep(364 * 86400)
    assert postfach.cli("audit", "acme") != []
    postfach.clock.sleep(2 * 86400)
    assert postfach.cli("audit", "acme") == []


def test_that_a_tenant_was_deleted_is_known_to_the_system_but_not_to_a_new_tenant_of_that_id(postfach):
    postfach.cli("api-keys", "create", "other/www")
    postfach.cli("tenants", "delete", "other", "--yes")
    postfach.configure()
    assert {entry["action"] for entry in postfach.cli("audit", "other")} == {
        "tenant.create",
        "site.create",
        "form.create",
    }
    assert "tenant.delete" in [entry["action"] for entry in postfach.cli("audit", "system")]


def block(postfach):
    return postfach.cli("blocks", "add", "acme", "--word", "casino")["id"]


def webhook(postfach):
    return postfach.cli("webhooks", "add", "acme", "https://crm.example/secret-path")["id"]


def paused(postfach):
    holds.change(lambda known: known.pausing(Pause(Scope("acme/www"), Stream.REPLIES)))
    return "acme/www"


def suppressed(postfach):
    postfach.submit()
    postfach.bounce(postfach.run()[0])
    return OWNER


def scheduled(postfach):
    postfach.configure(SHOP)
    return postfach.compose(scheduled_at="in 1 day")


@pytest.mark.parametrize(
    ("action", "prepare", "command"),
    [
        ("block.add", lambda _: "casino", "blocks add acme --word"),
        ("block.remove", block, "blocks remove"),
        ("webhook.add", lambda _: "https://crm.example/", "webhooks add acme"),
        ("webhook.remove", webhook, "webhooks remove"),
        ("site.resume", paused, "sites resume"),
        ("suppression.remove", suppressed, "suppressions remove acme"),
        ("submission.delete", lambda postfach: postfach.submit(), "submissions delete"),
        ("mail.cancel", scheduled, "mails cancel"),
    ],
)
def test_a_change_whose_entry_cannot_be_written_is_not_made(postfach, action, prepare, command):
    def lasting():
        return [item for item in postfach.items() if not item["pk"]["S"].startswith("counter#")]

    words, before = [*command.split(), prepare(postfach)], lasting()
    postfach.fail(lambda call: "audit#" in str(call.parameters), UNREACHABLE)
    with pytest.raises(Refused):
        postfach.cli(*words)
    assert lasting() == before
    postfach.cli(*words)
    assert [entry["action"] for entry in postfach.cli("audit", "system")].count(action) == 1


def test_a_webhooks_entries_name_its_host_and_not_its_path(postfach):
    postfach.cli("webhooks", "remove", webhook(postfach))
    log = Person.invited(postfach).get("/admin/audit").text
    assert log.count("crm.example") == 2
    assert "secret-path" not in log
