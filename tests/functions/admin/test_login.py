"""The way in and out."""

import pytest
from msgspec.structs import replace

from postfach.runtime import wiring
from tests.harness.users.admin import Person

EMAIL = "editor@example.com"


def failures(postfach):
    assert "@example.com" not in postfach.log.getvalue()
    return [line["login_failure"] for line in postfach.logged("login_failure")]


@pytest.fixture
def person(postfach):
    postfach.cli("users", "invite", EMAIL, "--scope", "acme", "--role", "editor")
    return Person(postfach)


def test_a_login_ends_on_the_page_that_was_asked_for_with_a_guarded_cookie(person):
    start = person.get("/admin/templates?scope=acme/www").headers["Location"]
    answer = person.get(person.at_cognito(EMAIL, start))
    assert answer.headers["Location"] == "/admin/templates?scope=acme/www"
    assert all(
        flag in cookie for cookie in answer.cookies for flag in ("__Host-", "HttpOnly", "Secure", "SameSite=Lax")
    )
    assert person.cookies["__Host-session"] not in person.postfach.dump()


@pytest.mark.parametrize("target", ["https://elsewhere.example.net", "//elsewhere.example.net", "/admin%0d%0aX:1"])
def test_a_login_leads_nowhere_else(person, target):
    assert person.get(person.at_cognito(EMAIL, f"/admin/login?next={target}")).headers["Location"] == "/admin"


@pytest.mark.parametrize(
    ("tampered", "kind"),
    [
        ({"state": "other"}, "wrong_state"),
        ({"nonce": "other"}, "wrong_nonce"),
        ({"code_challenge": "x" * 43}, "cognito_invalid_grant"),
    ],
    ids=str,
)
def test_a_login_that_this_browser_did_not_begin_is_refused(person, tampered, kind):
    assert person.get(person.at_cognito(EMAIL, **tampered)).status == 403
    assert person.get("/admin").status == 303
    assert failures(person.postfach) == [kind]


@pytest.mark.parametrize(("error", "kind"), [("invalid_scope", "cognito_invalid_scope"), (EMAIL, "cognito_error")])
def test_cognito_s_refusal_is_logged_only_by_a_known_name(postfach, person, error, kind):
    person.get("/admin/login")
    assert person.get(f"/admin/callback?error={error}").status == 403
    assert failures(postfach) == [kind]


def test_a_callback_works_in_no_other_browser(postfach, person):
    assert Person(postfach).get(person.at_cognito(EMAIL)).status == 403
    assert failures(postfach) == ["no_login_cookie"]


def test_a_token_of_another_issuer_is_refused(postfach, person):
    callback = person.at_cognito(EMAIL)
    wiring.current().environment = replace(postfach.environment, login_issuer="https://elsewhere.example.net")
    assert person.get(callback).status == 403
    assert failures(postfach) == ["InvalidIssuerError"]


def test_a_cognito_user_who_was_not_invited_gets_no_session(postfach, person):
    postfach.resources.cognito.admin_create_user(
        UserPoolId=postfach.environment.user_pool, Username="other@example.com"
    )
    assert person.get(person.at_cognito("other@example.com")).status == 403
    assert failures(postfach) == ["not_invited"]


@pytest.mark.parametrize("ending", ["logout", "removal", "time"])
def test_a_session_ends(postfach, ending):
    person = Person.invited(postfach)
    kept = dict(person.cookies)
    if ending == "logout":
        assert "/logout?" in person.post("/admin/logout").headers["Location"]
    elif ending == "removal":
        postfach.cli("users", "remove", person.email.upper())
        postfach.cli("users", "invite", person.email, "--scope", "acme", "--role", "admin")
    else:
        postfach.clock.sleep(12 * 3600)
    person.cookies = kept
    assert person.get("/admin").headers["Location"].startswith("/admin/login")


def test_a_new_role_holds_at_once(postfach):
    person = Person.invited(postfach)
    postfach.cli("users", "invite", person.email, "--scope", "acme", "--role", "editor")
    assert person.get("/admin/inbox").status == 403
