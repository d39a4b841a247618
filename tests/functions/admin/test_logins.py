"""A role belongs to a login, and no client's admin changes a login that reaches beyond their scope."""

import pytest

from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import answering, calling
from tests.harness.users.admin import Person

ANNA = "anna@example.com"


@pytest.fixture(autouse=True)
def deployed(postfach):
    postfach.redeploy(stage="prod")


def roles(postfach, email):
    return {(user["scope"], user["role"]) for user in postfach.cli("users", "list") if user["email"] == email}


def renewals(postfach):
    return [call for call in postfach.calls if call.parameters.get("MessageAction") == "RESEND"]


def invite(admin, email=ANNA, within="acme"):
    assert admin.post("/admin/people", email=email, within=within, role="inbox").status == 303


@pytest.mark.parametrize("door", ["command", "page"])
def test_a_reset_ends_the_sessions_of_a_person_with_several_roles_and_keeps_the_roles(postfach, door):
    person = Person.invited(postfach, scope="system").also("inbox")
    if door == "command":
        postfach.cli("users", "reset", person.email)
    else:
        Person.invited(postfach).also("admin", "system").post("/admin/people/reset", member=person.email)
    assert person.get("/admin/inbox").status == 303
    assert roles(postfach, person.email) == {("system", "admin"), ("acme", "inbox")}
    assert postfach.cli("audit", "system")[0]["action"] == "user.reset"
    old_session = dict(person.cookies)
    person.get(person.at_cognito(person.email))
    assert person.get("/admin/usage").status == 200
    person.cookies = old_session
    assert person.get("/admin/usage").status == 303


def test_a_reset_ends_the_sessions_even_if_no_invitation_can_be_mailed_today(postfach):
    person = Person.invited(postfach)
    postfach.fail(calling("AdminCreateUser"), lambda: answering(400, {"Error": {"Code": "LimitExceededException"}}))
    with pytest.raises(Refused, match="Cognito"):
        postfach.cli("users", "reset", person.email)
    assert person.get("/admin/inbox").status == 303
    postfach.cli("users", "invite", person.email, "--scope", "other", "--role", "inbox", "--add")
    assert roles(postfach, person.email) == {("acme", "admin"), ("other", "inbox")}


def test_a_reset_invites_no_stranger(postfach):
    with pytest.raises(Refused, match="no user"):
        postfach.cli("users", "reset", ANNA)


def test_the_roles_of_a_login_that_is_gone_do_not_pass_to_a_new_one(postfach):
    former = Person.invited(postfach, scope="system")
    postfach.wiring.user_pool.remove(former.email)
    invite(Person.invited(postfach), former.email)
    assert roles(postfach, former.email) == {("acme", "inbox")}


@pytest.mark.parametrize("scope", ["system", "other", "acme"])
def test_a_client_does_not_replace_the_first_password_from_the_agency(postfach, scope):
    postfach.cli("users", "invite", ANNA, "--scope", scope, "--role", "inbox")
    invite(Person.invited(postfach))
    assert renewals(postfach) == []


def test_a_client_renews_its_own_invitation_only_while_the_login_is_for_it_alone(postfach):
    admin = Person.invited(postfach)
    invite(admin)
    invite(admin)
    assert len(renewals(postfach)) == 1
    invite(Person.invited(postfach, scope="other"), within="other")
    invite(admin)
    assert len(renewals(postfach)) == 1
    invite(Person.invited(postfach, scope="system"))
    assert len(renewals(postfach)) == 2
