"""Mails that share a function's batch share its round trips, and nothing else."""

from postfach import topology
from tests.harness.example import OWNER, VISITOR
from tests.simulation.world import second_instance


def dispatch_two(postfach, meanwhile):
    """Something happens while the batch's first mail is being sent. Gives the recipients."""
    postfach.submit({"message": "First"})
    postfach.prepare()
    postfach.send("password.changed")
    postfach.prepare()
    first, second = (message.mail for message in postfach.queued())

    def during_the_first(_):
        function, postfach.function = postfach.function, None
        meanwhile(second)
        postfach.function = function

    postfach.ses.script = [during_the_first]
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


def test_a_message_that_is_twice_in_a_batch_sends_one_mail(postfach):
    postfach.submit()
    postfach.prepare()
    (message,) = postfach.queued()
    assert postfach.dispatch(message.mail, message.mail) == []
    assert len(postfach.ses.tries) == 1
