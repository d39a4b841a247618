"""`apply` undoes nothing from the admin unasked, and `pull` brings that into the file."""

import tomllib

import pytest

from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person

FILE = """# Our clients
[stages.prod]
region = "eu-central-1"  # Frankfurt
sender = "post@example.org"
alert_email = "ops@example.org"

[tenants.bakery]
notify = ["old@example.com"]  # the owner
color = "#112233"

[tenants.bakery.sites.www.forms.cakes]
"""
SETTINGS = "/admin/settings?scope=bakery"


@pytest.fixture
def file(postfach, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "postfach.toml").write_text(FILE)
    postfach.cli("apply")
    return file


@pytest.fixture
def agency(postfach, file):
    return Person.invited(postfach, scope="system")


def test_apply_shows_old_and_new_values(postfach, file):
    file.write_text(FILE.replace("old@", "new@"))
    assert postfach.cli("apply", "--dry-run")[0]["action"] != "create"
    assert 'notify: ["old@example.com"] → ["new@example.com"]' in postfach.printed("apply")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"notify": "new@example.com"}, "notify"),
        ({"reply_to": "new@example.com"}, "reply_to"),
        ({"inherit:color": "on"}, "color"),
        ({"name": "Bakery"}, "name"),
    ],
)
def test_apply_saves_nothing_that_would_undo_the_admins_change_unless_forced(postfach, file, agency, change, named):
    agency.open(SETTINGS).save(**change)
    file.write_text(FILE + "[tenants.third]\n")
    before = postfach.items()
    with pytest.raises(Refused, match=f"bakery, changed by {agency.email}. {named}: "):
        postfach.cli("apply")
    assert postfach.items() == before
    assert {one["scope"]: list(one["values"]) for one in postfach.cli("apply", "--force")}["bakery"] == [named]
    postfach.cli("apply")


def test_pull_keeps_stages_and_comments_and_the_file_rules_again_afterwards(postfach, file, agency):
    route = {"routes:0:field": "Thema", "routes:0:equals": 'Torte "XL"', "routes:0:notify": "a@example.com"}
    agency.open(SETTINGS).save(notify="new@example.com", **route, **{"inherit:color": "on"})
    postfach.cli("pull")
    assert file.read_text().startswith(FILE.partition("notify")[0] + 'notify = ["new@example.com"]  # the owner')
    assert tomllib.loads(file.read_text())["tenants"]["acme"]["sites"]["www"]["forms"]["contact"] == {}
    assert {one["action"] for one in postfach.cli("apply")} == {"unchanged"}
    file.write_text(file.read_text().replace("new@", "newer@"))
    postfach.cli("apply")
    assert agency.open(SETTINGS).values["notify"] == "newer@example.com"


def test_a_colleagues_copy_of_the_file_undoes_nothing_whatever_was_pulled_and_applied_elsewhere(postfach, file, agency):
    agency.open(SETTINGS).save(notify="new@example.com")
    postfach.cli("pull", mine := file.with_name("mine.toml"))
    mine.write_text(mine.read_text().replace("new@", "newer@"))
    postfach.cli("apply", mine)
    for theirs in (FILE, FILE.replace("old@", "their@")):
        file.write_text(theirs)
        with pytest.raises(Refused, match="would undo"):
            postfach.cli("apply")


def test_a_pulled_file_can_take_out_what_the_admin_added_but_not_what_it_adds_later(postfach, file, agency):
    agency.open(SETTINGS).save(reply_to="a@example.com")
    postfach.cli("pull")
    file.write_text(file.read_text().replace('reply_to = "a@example.com"', ""))
    postfach.cli("apply")
    agency.open(SETTINGS).save(reply_to="b@example.com")
    with pytest.raises(Refused, match="would undo"):
        postfach.cli("apply")


def test_pull_keeps_a_copy_of_what_was_never_applied(postfach, file):
    file.write_text(unapplied := FILE.replace("#112233", "#445566"))
    assert "What it held before is in postfach.toml.bak" in postfach.printed("pull")
    assert file.with_name("postfach.toml.bak").read_text() == unapplied
    assert "[pulled]" not in file.read_text()


def test_a_client_that_was_made_in_the_admin_is_left_alone_by_a_file_without_it(postfach, agency):
    agency.post("/admin/clients/new", name="Neu", website="neu.example", notify="a@example.com", locale="de")
    assert {one["action"] for one in postfach.cli("apply") if one["scope"].startswith("neu")} == {"not in the file"}
    postfach.submit(form="neu-contact")


def test_a_restore_names_the_admins_changes_that_an_applied_file_displaces(postfach, agency, back_up, empty):
    agency.open(SETTINGS).save(notify="new@example.com")
    arguments, restored = back_up(), empty()
    restored.cli("apply")
    assert restored.cli("restore", *arguments)["edits_left_out"] == [
        f'bakery, changed by {agency.email}. notify: ["new@example.com"] → ["old@example.com"]'
    ]
