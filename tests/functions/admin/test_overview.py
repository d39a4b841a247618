"""What the overview asks someone to look into."""

from tests.harness.admin import Person
from tests.harness.example import OWNER, VISITOR

CALM = "Nothing needs"


def overview(postfach):
    return Person.invited(postfach, "inbox").get("/admin").text


def test_there_is_no_all_clear_while_a_notified_address_is_suppressed(postfach):
    postfach.submit()
    postfach.bounce(postfach.run()[0])
    postfach.cli("mails", "retry", postfach.mails()[0]["id"], "--to", "stand-in@example.com")
    postfach.wait()
    assert (f"{OWNER} gets no notifications" in overview(postfach), CALM in overview(postfach)) == (True, False)
    postfach.cli("suppressions", "remove", "acme", OWNER)
    assert CALM in overview(postfach)


def test_a_mistyped_address_is_no_alarm_and_a_lost_reply_is_one_for_a_week(postfach):
    postfach.configure(send_confirmation=True)
    submission = postfach.submit()
    postfach.bounce(next(mail for mail in postfach.run() if mail.to == VISITOR))
    assert CALM in overview(postfach)
    postfach.cli("submissions", "reply", submission, "--message", "Gladly", "--to", "ada@example.net")
    postfach.bounce(postfach.wait()[-1])
    assert "<strong>1</strong> bounced" in overview(postfach)
    postfach.clock.sleep(7 * 24 * 3600)
    assert CALM in overview(postfach)
