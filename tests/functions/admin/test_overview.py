"""What the overview asks someone to look into."""

import html
import re

from tests.harness.data.example import OWNER, VISITOR
from tests.harness.servers import ses
from tests.harness.stack.faults import UNREACHABLE, calling
from tests.harness.users.admin import Person

CALM = "Nothing needs"


def overview(postfach):
    return Person.invited(postfach, "inbox").get("/admin/overview").text


def test_there_is_no_all_clear_while_a_notified_address_is_suppressed(postfach):
    postfach.submit()
    postfach.bounce(postfach.run()[0])
    postfach.cli("mails", "retry", postfach.mails()[0]["id"], "--to", "stand-in@example.com")
    postfach.wait()
    assert f"{OWNER} gets no notifications" in overview(postfach)
    assert CALM not in overview(postfach)
    postfach.cli("suppressions", "remove", "acme", OWNER)
    assert CALM in overview(postfach)


def test_a_mistyped_address_is_no_alarm_and_a_lost_reply_is_one_for_a_week(postfach):
    postfach.configure(send_confirmation=True)
    submission = postfach.submit()
    postfach.bounce(next(mail for mail in postfach.run() if mail.to == VISITOR))
    assert CALM in overview(postfach)
    postfach.cli("submissions", "reply", submission, "--message", "Gladly", "--to", "ada@example.net")
    postfach.bounce(next(mail for mail in postfach.wait() if mail.to == "ada@example.net"))
    assert "<strong>1</strong> bounced" in overview(postfach)
    postfach.clock.sleep(7 * 24 * 3600)
    assert CALM in overview(postfach)


def test_a_notification_that_keeps_being_deferred_is_shown_until_it_leaves(postfach):
    postfach.fail(calling("SendEmail"), UNREACHABLE, times=2)
    postfach.submit()
    postfach.run()
    assert CALM in overview(postfach)
    postfach.wait(60)
    assert "<strong>1</strong> deferred" in overview(postfach)
    assert OWNER in Person.invited(postfach, "inbox").get("/admin/mails?show=deferred").text
    postfach.wait(300)
    assert CALM in overview(postfach)


def test_a_notification_that_the_owners_server_defers_is_shown_until_it_is_delivered(postfach):
    postfach.configure(send_confirmation=True)
    postfach.submit()
    mails = {mail.to: mail for mail in postfach.run()}
    for mail in mails.values():
        postfach.report(mail, "DeliveryDelay")
    assert "<strong>1</strong> deferred" in overview(postfach)
    assert len(postfach.cli("mails", "list", "system", "--status", "sent")) == 2
    postfach.report(mails[OWNER], "Delivery")
    assert CALM in overview(postfach)


def test_a_notification_that_stays_throttled_is_shown(postfach):
    postfach.ses.script = [ses.THROTTLE] * 9
    postfach.submit()
    postfach.run()
    postfach.wait(60)
    assert CALM in overview(postfach)
    postfach.wait(300)
    assert "<strong>1</strong> deferred" in overview(postfach)


def test_looking_for_deferred_mail_reads_no_other_waiting_mail(postfach):
    postfach.submit()
    postfach.prepare()
    person = Person.invited(postfach)
    postfach.calls.clear()
    person.get("/admin/mails?show=deferred")
    assert "mail#open" not in str(postfach.calls)


def test_an_unreachable_recipient_leads_to_the_setting_and_level_that_name_it(postfach):
    postfach.configure(routes=[{"field": "topic", "equals": "Jobs", "notify": ["jobs@example.com"]}])
    postfach.submit({"topic": "Jobs"})
    postfach.submit({"topic": "Other"})
    for mail in list(postfach.run()):
        postfach.bounce(mail)
    page = Person.invited(postfach).get("/admin/overview").text
    assert "/admin/settings?scope=acme&amp;show=notify#notify" in page
    assert "/admin/settings?scope=acme/www/contact&amp;show=routes#routes" in page


def test_a_counter_leads_to_a_list_of_its_own_length(postfach):
    postfach.configure(send_confirmation=True)
    postfach.ses.script = [ses.REJECT] * 2
    postfach.submit()
    postfach.run()
    path, count = re.search(r'href="([^"]*)"><strong>(\d)</strong> failed', overview(postfach)).groups()
    assert count == "1"
    assert Person.invited(postfach).get(html.unescape(path)).text.count('href="/admin/mails/') == 1
