"""Mails that share a function's batch share its round trips, and nothing else."""

import contextlib

import pytest

from functions.preparer.content import Content
from postfach.foundation import topology
from tests.harness.data.example import OWNER, VISITOR
from tests.harness.stack.faults import UNREACHABLE, Crash, calling
from tests.simulation.world import second_instance


def dispatch_two(postfach, meanwhile, seconds_in_queue=0):
    """Something happens while the batch's first mail is being sent. Gives the recipients."""
    postfach.submit({"message": "First"})
    postfach.prepare()
    postfach.send("password.changed")
    postfach.prepare()
    first, second = (message.mail for message in postfach.queued())

    def during_the_first(_):
        meanwhile(second)

    postfach.ses.script = [during_the_first]
    postfach.clock.sleep(seconds_in_queue)
    assert postfach.dispatch(first, second) == []
    return [mail.to for mail in postfach.ses.tries]


def test_a_mail_that_another_dispatcher_sends_while_it_waits_in_a_batch_is_sent_once(postfach):
    rival = second_instance(topology.DISPATCHER)
    assert dispatch_two(postfach, lambda mail: postfach.dispatch(mail, handler=rival)) == [OWNER, VISITOR]


def test_a_mail_that_is_erased_while_it_waits_in_a_batch_is_not_sent(postfach):
    assert dispatch_two(postfach, lambda _: postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")) == [OWNER]
    assert VISITOR not in postfach.dump()


def test_a_mail_whose_address_bounces_while_it_waits_in_a_batch_is_not_sent(postfach):
    postfach.send("password.changed")
    (earlier,) = postfach.run()
    assert dispatch_two(postfach, lambda _: postfach.bounce(earlier)) == [VISITOR, OWNER]
    assert [mail["reason"] for mail in postfach.mails() if mail["status"] == "failed"] == ["suppressed"]


def test_a_mail_that_the_schedule_queues_again_while_it_waits_in_a_batch_keeps_its_place(postfach):
    def queue_again(_):
        postfach.schedule(topology.PREPARER)

    assert dispatch_two(postfach, queue_again, seconds_in_queue=300) == [OWNER, VISITOR]
    assert len(postfach.queued()) == 3


def test_a_message_that_is_twice_in_a_batch_sends_one_mail_and_takes_one_turn(postfach):
    postfach.redeploy(send_rate=1)
    postfach.submit()
    postfach.prepare()
    (message,) = postfach.queued()
    assert postfach.dispatch(message.mail, message.mail) == []
    assert len(postfach.ses.tries) == 1
    assert postfach.clock.now() == postfach.clock.START


def test_an_erasure_during_the_rendering_of_a_batch_leaves_nothing_and_delays_no_other_mail(postfach):
    def erase():
        postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")

    postfach.submit()
    postfach.submit({"message": "From someone else"}, form="other")
    postfach.fail(calling("TransactWriteItems", "preparer"), erase)
    assert [mail.to for mail in postfach.run()] == ["desk@example.net"]
    assert postfach.faults == []
    assert VISITOR not in postfach.dump()


def test_a_mail_that_cannot_be_saved_is_not_queued_and_delays_no_other(postfach):
    broken, saving = postfach.submit(), calling("TransactWriteItems", "preparer")
    postfach.submit(form="other")
    postfach.fail(lambda call: saving(call) and broken in str(call.parameters), UNREACHABLE, times=2)
    postfach.prepare()
    # The shared transaction, and then this mail's own.
    assert len(postfach.queued()) == 1
    assert len(postfach.logged("frames")) == 2
    assert [mail.to for mail in postfach.run()] == ["desk@example.net"]
    assert [mail.to for mail in postfach.wait()] == ["desk@example.net", OWNER]


@pytest.mark.parametrize("place", [0, 1])
def test_a_mail_whose_rendering_kills_the_preparer_takes_no_other_with_it(postfach, monkeypatch, place):
    def render_or_die(content, job, *rest):
        if job.event == submissions[place]:
            raise Crash
        return render(content, job, *rest)

    render, submissions = Content.render, []
    monkeypatch.setattr(Content, "render", render_or_die)
    for _ in range(2):
        submissions.append(postfach.submit())
        postfach.clock.sleep(1)
        postfach.schedule(topology.HANDLER)
    for _ in range(8):
        with contextlib.suppress(Crash):
            postfach.wait()
    statuses = {mail["id"][:26]: mail["status"] for mail in postfach.mails()}
    assert (statuses.pop(submissions[place]), *statuses.values()) == ("failed", "sent")
