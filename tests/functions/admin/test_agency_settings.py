"""The settings that stay the agency's, whatever a client's admin posts."""

import pytest

from postfach.domain.tenancy import edits
from postfach.domain.tenancy.scope import Scope
from postfach.store.tenancy import scope_configs
from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person, words

FORM = "acme/www/contact"


def change(person, scope, **values):
    """Posts the values even if the page offers no field for them."""
    form = person.open(f"/admin/settings?scope={scope}")
    present = scope_configs.get(Scope(scope)).values
    seen = {f"seen:{key}": edits.fingerprint(present[key]) for key in values if key in present}
    return form.save(**seen, **values)


@pytest.fixture
def admin(postfach):
    return Person.invited(postfach)


@pytest.fixture
def agency(postfach):
    return Person.invited(postfach, scope="system")


@pytest.mark.parametrize(("scope", "status"), [("acme", 403), ("acme/www", 403), (FORM, 303)])
def test_a_client_names_only_its_forms(admin, scope, status):
    assert change(admin, scope, name="Sparkasse").status == status


def test_one_setting_of_the_agencys_stops_the_whole_save(postfach, admin):
    seen = {"seen:captcha": edits.fingerprint(False)}
    assert admin.open("/admin/settings").save(reply_to="a@example.com", captcha="true", **seen).status == 403
    assert "a@example.com" not in str(postfach.cli("audit", "acme"))


def test_no_two_clients_have_the_same_name(postfach, agency, tmp_path):
    assert "a client with this name" in words(change(agency, "other", name=" ACME  gmbh"))
    assert "a client with this name" in words(change(agency, "acme", name="Other"))
    assert change(agency, "acme", name="ACME GmbH").status == 303
    (file := tmp_path / "postfach.toml").write_text('[tenants.third]\nname = "Acme GmbH"\n')
    with pytest.raises(Refused, match="Two tenants would have the name"):
        postfach.cli("apply", file)


@pytest.mark.parametrize(
    ("key", "off", "on"),
    [
        ("active", False, "true"),
        ("send_confirmation", False, "true"),
        ("closes_at", "2040-01-01T00:00:00", "2050-01-01T00:00"),
    ],
)
@pytest.mark.parametrize("level", ["tenant", "form"])
def test_a_client_cannot_switch_on_what_the_agency_switched_off(postfach, admin, key, off, on, level):
    postfach.configure(**{"acme": {key: off}} if level == "tenant" else {key: off})
    assert f'name="{key}"' not in admin.get(f"/admin/settings?scope={FORM}").text
    assert change(admin, FORM, **{key: on}).status == 403
    assert change(admin, FORM, **{f"inherit:{key}": "on", key: ""}).status == 403


def test_a_client_switches_on_what_it_switched_off_itself(postfach, admin):
    postfach.configure(active=True)
    for value, status in [("false", 403), ("true", 200)]:
        assert change(admin, FORM, active=value).status == 303
        postfach.clock.sleep(60)
        assert postfach.post({"message": value}).status == status


def test_the_agencys_switch_holds_whoever_set_it_before(postfach, admin, agency):
    for value in ("false", "true"):
        change(admin, FORM, active=value)
    change(agency, FORM, active="false")
    assert change(admin, FORM, active="true").status == 403


def test_the_files_switch_holds_whoever_set_it_before(postfach, admin, tmp_path):
    for value in ("false", "true"):
        change(admin, FORM, active=value)
    postfach.cli("pull", file := tmp_path / "postfach.toml")
    file.write_text(file.read_text().replace("active = true", "active = false"))
    postfach.cli("apply", file)
    assert change(admin, FORM, active="true").status == 403


def test_a_client_may_close_a_form_that_it_had_opened_itself_and_then_not_open_it(postfach, admin, agency):
    for value in ("false", "true"):
        change(admin, FORM, active=value)
    change(agency, "acme", active="false")
    assert change(admin, FORM, active="false").status == 303
    assert change(admin, FORM, active="true").status == 403
