"""`mails_per_day`."""

import pytest

from tests.harness.data.example import COMPOSED, SHOP, VISITOR
from tests.harness.stack.faults import UNREACHABLE, calling

CHANGED = {"type": "password.changed", "account": "u", "email": VISITOR}


def test_a_loop_ends_at_the_allowance_without_further_writes_and_codes_go_on(postfach):
    postfach.configure({"mails_per_day": 2})
    postfach.fail(calling("TransactWriteItems", "events_api"), UNREACHABLE)
    statuses = [postfach.api("POST", "events", CHANGED, idempotency_key=key).status for key in "aaabcbc"]
    assert statuses == [503, 202, 202, 202, 429, 202, 429]
    postfach.calls.clear()
    refused = postfach.api("POST", "events", CHANGED)
    assert refused.errors == [("RATE_LIMITED", None)]
    assert refused.headers["Retry-After"] == str(15 * 3600)
    assert {call.operation for call in postfach.calls} == {"GetItem"}
    postfach.send("login.code_issued", {"code": "482913"})
    postfach.send("account.updated")
    assert len(postfach.wait()) == 3
    assert ["mails_per_day" in alert for alert in postfach.alerts] == [True]
    postfach.clock.sleep(15 * 3600)
    assert postfach.api("POST", "events", CHANGED).status == 202


def test_events_without_a_mail_have_an_allowance_of_their_own_and_an_account_can_always_be_deleted(postfach):
    def status(kind, account):
        return postfach.api("POST", "events", CHANGED | {"type": kind, "account": account}).status

    postfach.configure({"mails_per_day": 2})
    assert [status("account.updated", account) for account in "abc"] == [202, 202, 429]
    assert status("account.deleted", "never made") == 429
    assert status("account.deleted", "a") == 202
    assert status("password.changed", "b") == 202


@pytest.mark.parametrize("key", [None, "k"])
def test_a_batch_that_is_cut_off_stays_charged_as_some_of_it_is_stored(postfach, key):
    postfach.configure(SHOP | {"mails_per_day": 60})
    postfach.fail(calling("TransactWriteItems", "events_api"), lambda: None)
    postfach.fail(calling("TransactWriteItems", "events_api"), UNREACHABLE)
    assert postfach.emails([COMPOSED] * 40, "/batch", idempotency_key=key).status == 503
    assert postfach.emails([COMPOSED] * 40, "/batch").status == 429
