"""What a person does while a function is at work."""

import pytest

from tests.harness.deployment import OWNER, VISITOR


def meanwhile(postfach, when, *words):
    """Runs a command just before a function's call."""

    def command():
        function, postfach.function = postfach.function, None
        postfach.cli(*words)
        postfach.function = function

    postfach.fail(when, command)


def counting(function):
    return lambda call: (call.function, call.operation) == (function, "UpdateItem") and "tallies#" in str(call)


def test_a_post_that_is_accepted_while_its_tenant_is_deleted_reaches_its_owner(postfach, monkeypatch):
    postfach.redeploy(form_cache_seconds=30)
    postfach.submit()
    postfach.run()
    sleep, answers = postfach.clock.sleep, []

    def post_meanwhile(seconds):
        for step in (29, seconds - 29):
            sleep(step)
            answers.append(postfach.post({"message": f"After {step}"}).status)
            postfach.run()

    monkeypatch.setattr(postfach.clock, "sleep", post_meanwhile)
    postfach.cli("tenants", "delete", "acme", "--yes")
    assert (answers, postfach.post({"a": "b"}).status) == ([200, 403], 404)
    assert [mail.to for mail in postfach.ses.accepted] == [OWNER, OWNER]


@pytest.mark.parametrize("function", ["handler", "dispatcher"])
def test_no_count_outlives_a_tenants_deletion(postfach, function):
    postfach.configure(category_field="topic")
    postfach.submit({"topic": "Lovelace"})
    meanwhile(postfach, counting(function), "tenants", "delete", "acme", "--yes")
    postfach.run()
    assert (postfach.faults, "tallies#" in postfach.dump()) == ([], False)


def test_a_rare_category_does_not_outlive_an_erasure_that_races_its_count(postfach):
    postfach.configure(category_field="topic")
    postfach.submit({"email": VISITOR, "topic": "Lovelace"})
    meanwhile(postfach, counting("handler"), "privacy", "erase", "acme", VISITOR, "--yes")
    postfach.run()
    assert (postfach.faults, "Lovelace" in postfach.dump()) == ([], False)
    assert postfach.cli("stats", "acme")[0]["submissions"] == 1
