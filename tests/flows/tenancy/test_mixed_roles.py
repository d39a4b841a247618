"""A role counts only where it holds: not at a sibling site, and not because of a weaker role further up."""

import pytest

from postfach.domain.address import Address
from postfach.domain.errors import Forbidden, Invalid
from postfach.domain.jobs.holds import Pause, Stream
from postfach.domain.tenancy import edits
from postfach.domain.tenancy.actor import Actor, Grant, Role
from postfach.domain.tenancy.scope import Scope
from postfach.operations.guards import scopes
from postfach.operations.mail import suppressions
from postfach.operations.tenancy import clients
from postfach.store.mail import holds
from tests.harness.data.example import OWNER, VISITOR
from tests.harness.users.admin import Person, words

WWW, SHOP = Scope("acme/www"), Scope("acme/shop")
# The admin of one site, who also has the whole client's inbox.
MIXED = Actor("eve@example.com", (Grant(SHOP, Role.ADMIN), Grant(SHOP.tenant, Role.INBOX)))


@pytest.fixture
def mixed(postfach):
    return Person.invited(postfach, "admin", SHOP).also("inbox", "acme")


def test_the_inbox_of_a_client_neither_lists_nor_lifts_a_siblings_suppression(postfach):
    postfach.submit()
    postfach.bounce(postfach.run()[0])
    assert suppressions.within(MIXED, None, SHOP).entries == []
    with pytest.raises(Invalid, match="not suppressed"):
        suppressions.remove(MIXED, None, SHOP, Address(OWNER))


def test_it_changes_no_setting_of_a_sibling_and_reads_none_of_another_client(postfach):
    assert edits.may_change(MIXED, scopes.declarations(SHOP), "notify")
    assert not edits.may_change(MIXED, scopes.declarations(WWW), "notify")
    assert scopes.config_of(MIXED, Scope("other")) is None


def test_a_siblings_recipient_is_a_new_one(postfach, mixed):
    postfach.configure(notify=["sibling@example.com"])
    mixed.open(f"/admin/settings?scope={SHOP}").save(notify="sibling@example.com")
    assert "recipients.add" in [entry["action"] for entry in postfach.cli("audit", SHOP)]


def test_it_replaces_no_first_password_from_a_siblings_admin(postfach, mixed):
    for admin, site in ((Person.invited(postfach, "admin", WWW), WWW), (mixed, SHOP)):
        assert admin.post(f"/admin/people?scope={site}", email=VISITOR, role="inbox").status < 400
    assert [call for call in postfach.calls if call.parameters.get("MessageAction") == "RESEND"] == []


@pytest.mark.parametrize(
    "add", [lambda: clients.add_site(MIXED, WWW.tenant, "Acme", []), lambda: clients.add_form(MIXED, WWW, "Contact")]
)
def test_whoever_may_not_add_a_site_or_a_form_does_not_learn_which_names_are_taken(postfach, add):
    postfach.configure(name="Contact")
    with pytest.raises(Forbidden):
        add()


def test_a_site_hears_nothing_of_a_siblings_pause_webhook_or_block(postfach, hook):
    holds.change(lambda known: known.pausing(Pause(WWW, Stream.REPLIES)))
    hook(WWW).answers = [410]
    postfach.submit()
    postfach.run()
    postfach.cli("blocks", "add", WWW, "--sender", VISITOR)
    assert "Nothing needs your attention" in words(Person.invited(postfach, "inbox", SHOP).get("/admin/overview"))
    assert postfach.cli("privacy", "erase", SHOP, VISITOR, "--dry-run")["blocked_in"] == []


def test_a_forms_usage_leaves_out_its_siblings(postfach):
    for form in ("contact", "careers"):
        postfach.submit(form=form)
    postfach.run()
    assert [row["submissions"] for row in postfach.cli("usage", "acme/www/contact")] == [1]


@pytest.mark.parametrize(("role", "is_shown"), [("inbox", True), ("editor", False)])
def test_only_the_systems_inbox_sees_all_clients_figures_and_the_calls_to_the_systems_webhooks(
    postfach, hook, role, is_shown
):
    hook("system")
    submission = postfach.submit()
    postfach.run()
    person = Person.invited(postfach, role, "system").also("inbox", "acme")
    clients_page = person.get("/admin/clients?scope=system")
    assert (clients_page.status, "Open enquiries" in words(clients_page)) == (200, is_shown)
    assert ("Call to" in words(person.get(f"/admin/inbox/{submission}?scope=acme"))) is is_shown


def test_the_inbox_removes_its_own_block(postfach):
    block = postfach.cli("blocks", "add", "acme", "--word", "casino")["id"]
    Person.invited(postfach, "inbox").post("/admin/blocks/remove", id=block)
    assert postfach.cli("blocks", "list", "acme") == []


def test_a_clients_admin_is_no_successor_for_the_systems_last_admin(postfach):
    Person.invited(postfach)
    agency = Person.invited(postfach, scope="system")
    refusal = agency.post("/admin/people/remove", member=agency.email, within="system", was="admin")
    assert "This is the last admin" in words(refusal)


def test_a_client_that_sends_a_confirmation_again_spends_from_its_limit(postfach):
    postfach.configure({"replies_per_day": 1}, send_confirmation=True)
    postfach.submit()
    postfach.run()
    (confirmation,) = (mail["id"] for mail in postfach.mails() if mail["to"] == VISITOR)
    person, statuses = Person.invited(postfach, "inbox"), []
    for _ in range(2):
        statuses.append(person.post(f"/admin/mails/{confirmation}/retry").status)
        postfach.wait()
    assert statuses == [303, 422]


def test_a_sites_pages_offer_nothing_of_its_sibling_to_someone_who_has_both(postfach):
    person = Person.invited(postfach, "admin", WWW).also("admin", SHOP)
    assert "/f/orders" not in person.get(f"/admin/forms?scope={WWW}").text
    offered = person.get(f"/admin/webhooks?scope={WWW}").text.partition("<main")[2]
    assert (f'value="{WWW}/contact"' in offered, f'value="{SHOP}' in offered) == (True, False)


def test_an_address_without_a_scope_opens_where_the_person_is_admin(postfach, mixed):
    assert "/f/orders" in (page := mixed.get("/admin/forms").text)
    assert "/f/contact" not in page
