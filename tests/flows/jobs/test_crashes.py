"""Workers that die, race or fall behind."""

import contextlib

import pytest

from postfach.foundation import topology
from postfach.local import payloads
from postfach.local.worker import Context
from tests.harness.data.example import OWNER
from tests.harness.servers import ses
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import UNREACHABLE, Crash, calling
from tests.simulation.world import second_instance

CODE = ("login.code_issued", {"code": "482913"})


def minutes(postfach, count):
    for _ in range(count):
        with contextlib.suppress(Crash):
            postfach.wait()


@pytest.mark.parametrize(("function", "fix"), [("handler", "submissions release"), ("preparer", "mails retry")])
def test_an_item_that_kills_its_worker_blocks_nothing_fails_after_five_tries_and_can_be_fixed(postfach, function, fix):
    broken = postfach.submit()
    kills = calling("TransactWriteItems", function)
    postfach.fail(lambda call: kills(call) and broken in str(call.parameters), Crash(), times=5)
    postfach.clock.sleep(1)
    postfach.submit(form="other")
    with contextlib.suppress(Crash):
        postfach.prepare()
    minutes(postfach, 1)
    assert [mail.to for mail in postfach.wait(0)] == ["desk@example.net"]
    minutes(postfach, 6)
    (alert,) = postfach.alerts
    (command,) = [line for line in alert.splitlines() if fix in line]
    postfach.cli(*command.split()[2:])
    assert [mail.to for mail in postfach.wait()] == ["desk@example.net", OWNER]


def test_an_event_that_fails_loses_its_code(postfach):
    event = postfach.send(*CODE)
    postfach.fail_always(calling("TransactWriteItems", "handler"), Crash())
    minutes(postfach, 7)
    assert "482913" not in postfach.dump()
    assert postfach.api("GET", f"events/{event}").json["state"] == "failed"
    with pytest.raises(Refused, match="wiped"):
        postfach.cli("submissions", "release", event)


def test_a_lost_queue_message_is_made_up_for(postfach):
    postfach.submit()
    postfach.prepare()
    postfach.queued().clear()
    assert len(postfach.wait(300)) == 1


def test_of_two_dispatchers_with_the_same_queue_message_one_sends(postfach):
    postfach.submit()
    postfach.prepare()
    (message,) = postfach.queued()
    rival = second_instance(topology.DISPATCHER)
    postfach.fail(calling("PutItem", "dispatcher"), lambda: postfach.dispatch(message.mail, handler=rival) or None)
    assert postfach.dispatch(message.mail) == []
    assert len(postfach.ses.tries) == 1


def test_a_stale_worker_cannot_undo_its_successor(postfach):
    def overtake(_):
        postfach.clock.sleep(120)
        postfach.schedule()
        postfach.clock.sleep(60)
        postfach.dispatch(message.mail, handler=second_instance(topology.DISPATCHER))
        return ses.REJECT

    postfach.submit()
    postfach.prepare()
    (message,) = postfach.queued()
    postfach.ses.script = [overtake]
    postfach.dispatch(message.mail)
    assert [(mail["status"], mail["reason"]) for mail in postfach.mails()] == [("sent", None)]


def test_only_what_fails_before_the_claim_goes_back_to_the_queue(postfach):
    postfach.errors_expected = True
    postfach.submit()
    postfach.prepare()
    assert postfach.dispatch("no message", postfach.queued()[0].mail, "0" * 26 + "-" + "0" * 12) == ["no message"]
    assert len(postfach.ses.accepted) == 1


def test_a_dispatcher_that_is_nearly_out_of_time_claims_nothing(postfach):
    postfach.submit()
    postfach.prepare()
    context, mail = Context(topology.DISPATCHER, postfach.clock.seconds), postfach.queued()[0].mail
    postfach.clock.sleep(80)
    assert postfach.dispatch(mail, context=context) == [mail]
    assert postfach.mails()[0]["status"] == "pending"


def test_a_crash_after_a_mail_has_failed_loses_neither_the_wipe_nor_the_alert(postfach):
    postfach.ses.script = [ses.REJECT]
    postfach.send(*CODE)
    postfach.fail(calling("Publish", "dispatcher"), Crash())
    with pytest.raises(Crash):
        postfach.run()
    postfach.wait()
    assert len(postfach.alerts) == 1
    assert "482913" not in postfach.dump()


def test_a_crash_before_a_failure_is_saved_loses_neither_the_wipe_nor_the_alert(postfach):
    postfach.ses.script = [ses.REJECT] * 2
    postfach.send(*CODE)
    postfach.fail(calling("TransactWriteItems", "dispatcher"), Crash())
    minutes(postfach, 12)
    assert len(postfach.alerts) == 1
    assert "482913" not in postfach.dump()


def test_a_code_that_expires_in_the_queue_is_not_sent(postfach):
    postfach.send(*CODE)
    postfach.prepare()
    postfach.clock.sleep(600)
    assert postfach.run() == []
    assert postfach.mails()[0]["reason"] == "deadline_passed"
    assert "482913" not in postfach.dump()


def test_a_code_is_saved_before_the_rest_of_its_batch(postfach):
    code = postfach.send(*CODE)
    postfach.submit()
    postfach.send("password.changed")
    postfach.calls.clear()
    postfach.stream()
    first = next(call for call in postfach.calls if call.operation == "TransactWriteItems")
    assert code in str(first.parameters)


def test_a_code_has_its_own_queue_and_passes_a_lagging_stream(postfach):
    for _ in range(3):
        postfach.submit()
    batch = payloads.stream(topology.HANDLER, postfach.changes())[0]
    postfach.clock.sleep(30)
    code = postfach.send(*CODE)
    postfach.calls.clear()
    postfach.invoke(topology.HANDLER, batch)
    assert code in str(next(call for call in postfach.calls if call.operation == "TransactWriteItems"))
    postfach.prepare()
    assert [message.mail[:26] for message in postfach.queued() if message.express] == [code]


def test_ordinary_mail_is_paced_and_codes_are_not(postfach):
    postfach.redeploy(send_rate=10)
    for _ in range(3):
        postfach.submit()
    postfach.run()
    postfach.send(*CODE)
    # Two workers share 80 % of ten a second.
    assert [(mail.at - postfach.clock.START).total_seconds() for mail in postfach.run()] == [0, 0.25, 0.5, 0.5]


def test_the_queue_is_topped_up_to_two_minutes_of_sending(postfach):
    postfach.redeploy(send_rate=0.05)
    for _ in range(7):
        postfach.submit()
    postfach.prepare()
    postfach.clock.sleep(60)
    postfach.schedule()
    assert len(postfach.queued()) == 4
    postfach.run()
    assert len(postfach.wait()) == 7


def test_the_schedule_reports_that_it_ran_and_the_oldest_due_work(postfach):
    postfach.submit()
    postfach.clock.sleep(1000)
    postfach.schedule(topology.PREPARER, topology.HANDLER)
    assert [line["OldestDueSeconds"] for line in postfach.logged("PreparerRuns")] == [[1000]]
    assert len(postfach.logged("HandlerRuns")) == 1


def test_a_lost_count_stops_no_mail(postfach):
    postfach.submit()
    postfach.fail_always(lambda call: "tallies#" in str(call.parameters), UNREACHABLE)
    postfach.run()
    assert [mail["status"] for mail in postfach.mails()] == ["sent"]
