"""What a person does while a function is at work."""

import pytest

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.stack.faults import Crash, calling
from tests.harness.users.admin import Person


def meanwhile(postfach, when, *words):
    """Runs a command just before a function's call."""

    def command():
        postfach.cli(*words)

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
    assert answers == [200, 403]
    assert postfach.post({"a": "b"}).status == 404
    assert [mail.to for mail in postfach.ses.accepted] == [OWNER, OWNER]


@pytest.mark.parametrize("function", ["handler", "dispatcher"])
def test_no_count_outlives_a_tenants_deletion(postfach, function):
    postfach.configure(category_field="topic")
    postfach.submit({"topic": "Lovelace"})
    meanwhile(postfach, counting(function), "tenants", "delete", "acme", "--force")
    postfach.run()
    assert postfach.faults == []
    assert "tallies#" not in postfach.dump()


def test_a_rare_category_does_not_outlive_an_erasure_that_races_its_count(postfach):
    postfach.configure(category_field="topic")
    postfach.submit({"email": VISITOR, "topic": "Lovelace"})
    meanwhile(postfach, counting("handler"), "privacy", "erase", "acme", VISITOR, "--yes")
    postfach.run()
    assert postfach.faults == []
    assert "Lovelace" not in postfach.dump()
    assert postfach.cli("stats", "acme")[0]["submissions"] == 1


def test_a_reply_that_an_erasure_overtakes_is_refused_and_leaves_nothing(postfach):
    submission, admin = postfach.submit(), Person.invited(postfach)
    postfach.run()
    writing = lambda call: call.operation in ("PutItem", "TransactWriteItems")  # noqa: E731
    meanwhile(postfach, writing, "privacy", "erase", "acme", VISITOR, "--yes")
    answer = admin.post(f"/admin/inbox/{submission}/reply", message="Hello")
    assert answer.status == 404
    assert VISITOR not in postfach.dump()


def test_an_address_is_not_released_when_an_account_has_just_taken_it(postfach):
    submission = postfach.submit()
    releasing = lambda call: call.operation == "DeleteItem" and call.parameters["Key"]["sk"]["S"] == "address"  # noqa: E731
    postfach.fail(releasing, lambda: postfach.send("account.updated") and None)
    postfach.cli("submissions", "delete", submission)
    postfach.send("password.changed", email=None)
    assert postfach.faults == []
    assert [mail.to for mail in postfach.run()] == [VISITOR]


def test_an_erasure_that_is_cut_off_has_wiped_the_code_already(postfach):
    postfach.send("login.code_issued", {"code": "QX7-4ZK"})
    postfach.fail(lambda call: calling("Query")(call) and "event#" in str(call.parameters), Crash(), times=1)
    with pytest.raises(Crash):
        postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")
    assert "QX7-4ZK" not in postfach.dump()
