"""Every kind of stored data meets every duty, or `kinds.py` says why it need not."""

import html
import json
import re
import zipfile
from unittest import mock

import pytest

from postfach.foundation import topology
from postfach.store.dynamo.item import Item
from tests.duties.kinds import FORM, KINDS, SITE, TENANT
from tests.harness.data.example import SHOP, VISITOR
from tests.harness.stack.inspection import unpacked
from tests.harness.users.admin import Person
from tests.store import shapes

DUTIES = {"listed", "exported", "erased", "expired", "deleted", "restored", "archived"}
DELETIONS = {FORM: "forms", SITE: "sites", TENANT: "tenants"}
# Of each owner, the scopes that must neither see nor delete its data.
STRANGERS = {FORM: ["acme/www/careers", "acme/shop", "other"], SITE: ["acme/shop", "other"], TENANT: ["other"]}


def names_with(duty):
    return [name for name, kind in KINDS.items() if duty not in kind.exempt]


def every_kind(duty):
    return lambda test: pytest.mark.slow(pytest.mark.parametrize("kind", names_with(duty), indirect=True)(test))


@pytest.fixture
def kind(request, postfach, set_template):
    """Stores one of that kind, and holds that this writes the records and leaves the traces that its row names."""
    kind, postfach.set_template = KINDS[request.param], set_template
    form = {"uploads": True, "send_confirmation": True, "notifications_per_hour": 2}
    postfach.configure(SHOP | {"keep_content": True}, **form)
    set_template("system", "offer", "<p>{{ word }}</p>")
    with mock.patch.object(Item, "holding", wraps=Item.holding) as holding:
        kind.make(postfach)
    assert set(kind.records.split()) <= {type(call.args[2]).__name__ for call in holding.call_args_list}
    assert traces(postfach, kind) == list(kind.traces)
    return kind


def traces(postfach, kind, after_ttl=False):
    now = postfach.clock.seconds()
    items = postfach.items_but_the_log() if kind.is_logged else postfach.items()
    items = (item for item in items if not (after_ttl and float(item.get("ttl", {"N": "inf"})["N"]) < now))
    stored = str([(item, unpacked(item)) for item in items]) + str(postfach.files())
    return [trace for trace in kind.traces if trace in stored]


def listed(postfach, kind, scope):
    if kind.command.startswith("/"):
        return html.unescape(Person.invited(postfach, scope=scope).get(kind.command).text)
    return json.dumps(postfach.cli(*kind.command.split(), scope))


def test_every_kind_of_record_has_a_row_and_every_exemption_its_reason():
    assert {name for kind in KINDS.values() for name in kind.records.split()} - {"Record"} == set(shapes.kinds())
    for name, kind in KINDS.items():
        assert kind.exempt.keys() <= DUTIES, name
        assert all(re.fullmatch(r".{15,}\.", reason) for reason in kind.exempt.values()), name


@every_kind("listed")
def test_it_is_listed_for_its_owner_and_for_nobody_else(postfach, kind):
    assert kind.shown in listed(postfach, kind, TENANT)
    # A login belongs to no form.
    for stranger in STRANGERS[SITE if kind.owner == FORM and kind.command.startswith("/") else kind.owner]:
        assert kind.shown not in listed(postfach, kind, stranger), stranger


@every_kind("exported")
def test_it_is_in_its_persons_access_export_and_in_no_other_tenants(postfach, kind):
    def export(scope):
        return str(list(postfach.cli("privacy", "export", scope, VISITOR).values()))

    assert kind.exported in export(TENANT)
    assert kind.exported not in export("other")


@every_kind("erased")
def test_it_is_erased_with_its_person_and_nothing_goes_to_them_afterwards(postfach, kind):
    before = len(postfach.ses.accepted)
    postfach.cli("privacy", "erase", TENANT, VISITOR, "--yes")
    assert traces(postfach, kind) == []
    assert [mail for mail in postfach.wait(20 * 86400)[before:] if VISITOR in str(mail.raw)] == []


@every_kind("expired")
def test_it_expires(postfach, kind):
    postfach.clock.sleep((366 if "AuditEntry" in kind.records else 20 + 90) * 86400)
    postfach.schedule(topology.CLEANUP)
    assert traces(postfach, kind, after_ttl=kind.by_ttl) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "scope"),
    [(name, scope) for name in names_with("deleted") for scope in DELETIONS if KINDS[name].owner.startswith(scope)],
    indirect=["kind"],
)
def test_it_goes_with_its_form_its_site_and_its_tenant_and_with_no_sibling(postfach, kind, scope):
    sibling = STRANGERS[scope][0]
    postfach.cli(DELETIONS[scope], "delete", sibling, "--force")
    assert traces(postfach, kind) == list(kind.traces)
    postfach.cli(DELETIONS[scope], "delete", scope, "--force")
    assert traces(postfach, kind) == []


@every_kind("restored")
def test_it_is_backed_up_and_restored(postfach, kind, back_up, empty):
    arguments, restored = back_up(), empty()
    restored.cli("restore", *arguments, "--with-keys")
    assert traces(restored, kind) == list(kind.traces)
    assert "listed" in kind.exempt or kind.shown in listed(restored, kind, TENANT)


@every_kind("archived")
def test_it_is_in_its_tenants_export_and_in_no_other(postfach, kind, tmp_path):
    def export(tenant):
        postfach.cli("tenants", "export", tenant, tmp_path / "export.zip")
        with zipfile.ZipFile(tmp_path / "export.zip") as archive:
            return b"".join(map(archive.read, archive.namelist()))

    assert (kind.archived or kind.shown).encode() in export(TENANT)
    assert (kind.archived or kind.shown).encode() not in export("other")
