"""A set-up fault holds no more than it must, and held mail costs nothing while it waits."""

import pytest

from tests.harness.servers import ses

DENIED = (403, "AccessDeniedException", "Not authorized")
BAD = "denied@example.org"


def send(postfach, *names):
    for name in names:
        postfach.send("password.changed", account=name, email=name if "@" in name else f"{name}@example.org")
    postfach.run()


def test_a_mail_that_is_always_denied_holds_no_other(postfach):
    postfach.ses.script = [lambda mail: DENIED if mail.to == BAD else None] * 99
    send(postfach, BAD)
    postfach.submit(form="other")
    assert [mail.to for mail in postfach.run()] == ["desk@example.net"]
    assert [mail["reason"] for mail in postfach.mails("acme")] == ["held"]


@pytest.mark.parametrize(
    "fault", [DENIED, ses.PAUSED, ses.unverified("x@example.org")], ids=["denied", "paused", "sandbox"]
)
def test_probes_go_round_one_a_minute_and_the_first_success_frees_the_rest(postfach, fault):
    postfach.ses.script = [fault] * 99
    send(postfach, BAD, "a", "b", "c")
    postfach.ses.tries.clear()
    for _ in range(4):
        postfach.wait()
    assert len({mail.to for mail in postfach.ses.tries}) == len(postfach.ses.tries) == 4
    postfach.ses.script = [lambda mail: DENIED if mail.to == BAD else None] * 99
    for _ in range(3):
        sent = postfach.wait()
    assert sorted(mail.to[0] for mail in sent) == ["a", "b", "c"]


@pytest.mark.parametrize("fault", [ses.PAUSED, ses.unverified("x@example.org")], ids=["paused", "sandbox"])
def test_a_minute_of_waiting_takes_the_same_calls_however_many_mails_are_held(postfach, fault):
    def calls():
        for _ in range(2):
            postfach.clock.sleep(3600)
            postfach.calls.clear()
            postfach.wait()
        return len(postfach.calls)

    postfach.ses.script = [fault] * 99
    send(postfach, *"abcdef")
    few = calls()
    send(postfach, *"ghijklmnopqrstuvwxyz")
    assert calls() <= few + 1


def test_every_parked_mail_fails_at_its_deadline_and_the_hold_is_then_forgotten(postfach):
    postfach.ses.script = [ses.unverified("postfach@example.com")] * 9
    send(postfach, *"abc")
    postfach.wait(72 * 3600)
    assert [mail["reason"] for mail in postfach.mails()] == ["deadline_passed"] * 3
    assert "postfach@example.com" not in str([item for item in postfach.items() if item["pk"]["S"] == "holds"])


def test_a_new_sender_frees_all_that_the_old_one_held(postfach):
    postfach.configure({"sender": "post@acme.example.com"})
    postfach.ses.script = [ses.unverified("post@acme.example.com")]
    send(postfach, *"abcde")
    postfach.configure({"sender": "fixed@example.com"})
    postfach.wait()
    assert len(postfach.wait()) == 5


def test_a_code_waits_out_a_hold_by_itself(postfach):
    postfach.ses.script = [ses.PAUSED]
    postfach.send("login.code_issued", {"code": "482913"})
    postfach.run()
    postfach.clock.sleep(60)
    assert len(postfach.run()) == 1


def test_a_mail_that_always_gets_an_answer_about_the_account_holds_others_only_once(postfach):
    postfach.ses.script = [lambda mail: ses.PAUSED if mail.to == BAD else None] * 99
    send(postfach, BAD)
    send(postfach, *"abcdef")
    for _ in range(4):
        postfach.wait()
    for number in range(6, 12):
        assert len(postfach.wait()) == number
        postfach.submit(form="other")
        assert len(postfach.run()) == number + 1


def test_a_code_does_not_wait_for_the_next_probe(postfach):
    postfach.ses.script = [ses.PAUSED]
    send(postfach, "a")
    postfach.send("login.code_issued", {"code": "482913"})
    assert ["482913" in mail.text for mail in postfach.run()] == [True]


def test_a_new_sender_frees_its_mail_while_another_tenant_still_uses_the_old_one(postfach):
    fault = ses.unverified("postfach@example.com")
    postfach.ses.script = [lambda mail: fault if "postfach@" in mail.message["From"] else None] * 99
    for _ in range(6):
        postfach.submit(form="other")
    postfach.run()
    send(postfach, *"abc")
    postfach.configure({"sender": "fixed@example.com"})
    assert len(postfach.wait()) == 3


def test_one_tenants_denied_mails_do_not_take_anothers_probe(postfach):
    postfach.ses.script = [DENIED] * 11 + [lambda mail: None if mail.to == "desk@example.net" else DENIED] * 99
    send(postfach, *"abcdefghij")
    postfach.clock.sleep(1)
    postfach.submit(form="other")
    assert postfach.run() == []
    postfach.wait()
    assert [mail.to for mail in postfach.wait()] == ["desk@example.net"]
