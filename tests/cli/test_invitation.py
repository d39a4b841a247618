"""What Cognito is asked to mail. The real client holds each call against Cognito's API model."""

import re

from postfach.local import demo
from tests.harness.stack.template import resources, synthesised

EMAIL = "anna@example.com"
# The hyphen is among the characters that Cognito counts as symbols.
KINDS = {"RequireLowercase": "[a-z]", "RequireUppercase": "[A-Z]", "RequireNumbers": "[0-9]", "RequireSymbols": "-"}


def invite(postfach):
    """Gives the last request to create a user."""
    calls = []
    postfach.interceptors = [lambda call, **_: calls.append(call)]
    postfach.cli("users", "invite", EMAIL, "--scope", "acme", "--role", "editor")
    return [call.parameters for call in calls if call.operation == "AdminCreateUser"][-1]


def test_a_first_password_fits_the_pool_s_policy_and_survives_html(postfach):
    (pool,) = resources(synthesised(), "Cognito::UserPool").values()
    policy = pool["Policies"]["PasswordPolicy"]
    first, renewed = invite(postfach), invite(postfach)
    assert first.get("MessageAction") is None
    assert renewed["MessageAction"] == "RESEND"
    assert first["TemporaryPassword"] != renewed["TemporaryPassword"]
    for asked in (first, renewed):
        password = asked["TemporaryPassword"]
        assert re.fullmatch(f"[A-Za-z0-9-]{{{policy['MinimumLength']},}}", password)
        assert all(re.search(KINDS[rule], password) for rule in policy if rule.startswith("Require"))
        assert asked["DesiredDeliveryMediums"] == ["EMAIL"]


def test_an_invited_address_can_get_a_reset_code(postfach):
    assert {"Name": "email_verified", "Value": "true"} in invite(postfach)["UserAttributes"]


def test_someone_who_has_chosen_a_password_gets_no_new_one(postfach):
    invite(postfach)
    demo.set_password(postfach.wiring.user_pool, EMAIL, demo.new_password())
    assert "MessageAction" not in invite(postfach)
