"""Inviting, changing and removing people."""

import re

import pytest

from postfach.operations.tenancy.users import INVITATIONS_PER_TENANT
from tests.harness.stack.faults import answering, calling
from tests.harness.users.admin import Person, words

ANNA = "anna@example.com"


@pytest.fixture(autouse=True)
def deployed(postfach):
    """Under `postfach dev`, the page shows the first password."""
    postfach.redeploy(stage="prod")


def roles(postfach, email=ANNA):
    return {user["scope"]: user["role"] for user in postfach.cli("users", "list") if user["email"] == email}


def logins(postfach):
    users = postfach.resources.cognito.list_users(UserPoolId=postfach.environment.user_pool)["Users"]
    return {one["Value"] for user in users for one in user["Attributes"] if one["Name"] == "email"}


def invite(admin, email=ANNA, within="acme", role="inbox"):
    return admin.post("/admin/people", email=email, within=within, role=role)


def test_a_clients_admin_invites_changes_and_removes_a_colleague(postfach):
    admin = Person.invited(postfach)
    assert ANNA in admin.follow(invite(admin, within="acme/www"))
    assert ANNA in logins(postfach)
    admin.post("/admin/people/role", member=ANNA, within="acme/www", was="inbox", role="editor")
    assert roles(postfach) == {"acme/www": "editor"}
    assert ANNA not in admin.follow(admin.post("/admin/people/remove", member=ANNA, within="acme/www", was="editor"))
    assert ANNA not in logins(postfach)
    logged = [entry["action"] for entry in postfach.cli("audit", "acme") if entry["who"] == admin.email]
    assert logged == ["user.remove", "user.change", "user.invite"]


@pytest.mark.parametrize("within", ["system", "acme", "acme/shop", "other"])
def test_nobody_is_invited_beyond_ones_own_scope(postfach, within):
    assert invite(Person.invited(postfach, scope="acme/www"), within=within, role="admin").status == 404
    assert ANNA not in logins(postfach)


def test_a_client_neither_sees_nor_touches_what_a_person_does_for_another(postfach):
    postfach.cli("users", "invite", ANNA, "--scope", "other", "--role", "admin")
    admin = Person.invited(postfach)
    unknown, known = (
        admin.post("/admin/people/remove", member=one, was="admin") for one in ("nobody@example.com", ANNA)
    )
    assert words(known) == words(unknown)
    assert invite(admin).headers["Location"] == invite(admin, "new@example.com").headers["Location"]
    assert roles(postfach) == {"acme": "inbox", "other": "admin"}
    assert "other" not in words(admin.get("/admin/people")) + words(admin.get("/admin/audit"))
    admin.post("/admin/people/remove", member=ANNA, within="acme", was="inbox")
    assert roles(postfach) == {"other": "admin"}
    assert ANNA in logins(postfach)


def test_a_person_has_each_role_only_in_its_own_scope(postfach):
    theirs, ours = postfach.submit(form="other"), postfach.submit()
    person = Person.invited(postfach, "inbox")
    postfach.cli("users", "invite", person.email, "--scope", "other", "--role", "editor", "--add")
    assert person.get(f"/admin/inbox/{ours}").status == 200
    assert person.get("/admin/templates?scope=other").status == 200
    assert person.get(f"/admin/inbox/{theirs}").status == 403
    assert person.get(f"/admin/inbox/{theirs}?scope=other").status == 403
    assert person.get("/admin/templates?scope=acme").status == 403


def test_the_command_says_which_scope_an_invitation_takes_away(postfach):
    postfach.cli("users", "invite", ANNA, "--scope", "acme", "--role", "inbox")
    invited = postfach.cli("users", "invite", ANNA, "--scope", "other", "--role", "editor")
    assert invited["lost"] == [{"scope": "acme", "role": "inbox"}]
    assert roles(postfach) == {"other": "editor"}


@pytest.mark.parametrize("path", ["/admin/people/role", "/admin/people/remove"])
def test_the_last_admin_of_the_system_cannot_step_down(postfach, path):
    agency = Person.invited(postfach, scope="system")
    fields = {"member": agency.email, "within": "system", "was": "admin", "role": "inbox"}
    assert "This is the last admin" in words(agency.post(path, **fields))
    assert roles(postfach, agency.email) == {"system": "admin"}
    invite(agency, within="system", role="admin")
    assert "This is the last admin" in words(agency.post(path, **fields))
    Person(postfach).at_cognito(ANNA)
    agency.post(path, **fields)
    assert roles(postfach, agency.email) != {"system": "admin"}


def test_one_client_cannot_use_up_cognitos_mails(postfach):
    admin = Person.invited(postfach)
    for _ in range(INVITATIONS_PER_TENANT):
        assert invite(admin).status == 303
    assert "invitations are used up" in words(invite(admin, "late@example.com"))
    assert "late@example.com" not in logins(postfach)
    assert invite(Person.invited(postfach, scope="other"), within="other").status == 303
    assert invite(Person.invited(postfach, scope="system")).status == 303


def test_cognitos_own_limit_is_named(postfach):
    admin = Person.invited(postfach)
    postfach.fail(calling("AdminCreateUser"), lambda: answering(400, {"Error": {"Code": "LimitExceededException"}}))
    assert "invitations are used up" in words(invite(admin))


def test_another_clients_spelling_of_an_address_is_not_shown(postfach):
    postfach.cli("users", "invite", "Anna@example.com", "--scope", "other", "--role", "admin")
    admin = Person.invited(postfach)
    assert "Anna" not in admin.follow(invite(admin)) + admin.get("/admin/audit").text


def test_a_page_that_is_open_stays_with_its_client_when_the_person_gets_another(postfach):
    admin = Person.invited(postfach, scope="acme/www")
    action = re.search(r'action="(/admin/settings[^"]*)"', admin.get("/admin/settings").text)[1]
    form = admin.open(action)
    postfach.cli("users", "invite", admin.email, "--scope", "other", "--role", "admin", "--add")
    form.save(reply_to=ANNA)
    assert [entry["scope"] for entry in postfach.cli("audit", "system") if "reply_to" in entry["detail"]] == [
        "acme/www"
    ]


def test_inviting_a_member_again_does_not_change_their_role(postfach):
    admin = Person.invited(postfach)
    invite(admin, role="admin")
    assert "has another role here" in words(invite(admin))
    assert roles(postfach) == {"acme": "admin"}
