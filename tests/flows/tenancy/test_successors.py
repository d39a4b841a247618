"""A new client or site that gets a deleted one's id inherits nothing."""

from postfach.domain import ids
from tests.harness.data.example import SHOP, VISITOR
from tests.harness.users.admin import Person, words

EVENT = {"type": "password.changed", "account": "u-1", "email": VISITOR}


def replace_scope(postfach, kind, scope, **settings):
    postfach.cli(kind, "delete", scope, "--force")
    postfach.configure(settings)
    postfach.__dict__.pop("key", None)
    postfach.redeploy()


def usage(postfach, scope):
    return [(row["submissions"], row["deleted"]) for row in postfach.cli("usage", scope) if row["tenant"] == "acme"]


def test_a_client_is_not_billed_for_its_predecessor(postfach):
    for _ in range(2):
        postfach.submit()
    postfach.run()
    replace_scope(postfach, "tenants", "acme")
    assert usage(postfach, "acme") == []
    postfach.submit()
    postfach.run()
    postfach.cli("forms", "delete", "acme/www/contact", "--force")
    assert usage(postfach, "acme") == [(1, False)]
    assert usage(postfach, "system") == [(2, True), (1, False)]


def test_a_site_does_not_read_its_predecessors_change_log(postfach):
    postfach.cli("users", "invite", "former@example.com", "--scope", "acme/www", "--role", "inbox")
    replace_scope(postfach, "sites", "acme/www")
    admin, newest = Person.invited(postfach, scope="acme/www"), postfach.cli("audit", "acme/www")
    assert {entry["action"] for entry in newest} == {"site.create", "form.create", "user.invite"}
    assert "former" not in words(admin.get("/admin/audit?before=" + ids.first_at(postfach.clock.now())))
    assert "former" in str(postfach.cli("audit", "acme"))


def test_a_site_starts_with_a_full_allowance_and_no_used_idempotency_key(postfach):
    limit = SHOP | {"mails_per_day": 1}
    postfach.configure(limit)
    assert postfach.api("POST", "events", EVENT, idempotency_key="k").status == 202
    replace_scope(postfach, "sites", "acme/www", **limit)
    assert postfach.api("POST", "events", EVENT, idempotency_key="k").status == 202
    assert [mail.to for mail in postfach.run()] == [VISITOR]


def test_a_client_that_is_applied_before_a_restore_is_the_backups(postfach, back_up, empty):
    postfach.submit()
    postfach.run()
    postfach.cli("forms", "delete", "acme/www/contact", "--force")
    arguments, restored = back_up(), empty()
    restored.configure()
    restored.cli("restore", *arguments)
    assert usage(restored, "acme") == [(1, False)]
    assert "form.delete" in [entry["action"] for entry in restored.cli("audit", "acme")]
