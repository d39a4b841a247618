"""A client's login cannot spend the shared reputation: the mail that people address is limited and logged."""

import pytest

from postfach.domain.mail.addressed import NEW_RECIPIENTS_PER_DAY
from tests.harness.data.example import OWNER, VISITOR
from tests.harness.servers import ses
from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person, words

STRANGER = "stranger@example.net"


def enquiry(postfach, **settings):
    """Gives the submission and its notification."""
    postfach.configure(settings)
    submission = postfach.submit()
    postfach.run()
    return submission, postfach.mails("acme/www/contact")[0]["id"]


def reply(person, submission, message="Hello", **fields):
    return person.post(f"/admin/inbox/{submission}/reply", message=message, **fields)


def redirect(person, mail, to):
    answer = person.post(f"/admin/mails/{mail}/retry", to=to)
    person.postfach.wait()
    return answer


def strangers(count):
    return " ".join(f"{number}@example.net" for number in range(count))


def test_replies_redirects_and_repeats_share_a_sites_daily_limit(postfach):
    submission, notification = enquiry(postfach, replies_per_day=3)
    person = Person.invited(postfach, "inbox")
    assert reply(person, submission).status == 303
    assert [redirect(person, notification, STRANGER).status for _ in range(3)] == [303, 303, 422]
    refused = reply(person, submission, "My draft")
    assert "today’s 3 replies" in words(refused)
    assert "My draft" in refused.text
    assert reply(person, postfach.submit(form="orders")).status == 303
    postfach.clock.sleep(86400)
    assert postfach.cli("submissions", "reply", submission, "--message", "Next day")


def test_mail_to_the_forms_own_recipients_does_not_count(postfach):
    submission, notification = enquiry(postfach, replies_per_day=1)
    person = Person.invited(postfach, "inbox")
    assert [redirect(person, notification, OWNER).status for _ in range(2)] == [303, 303]
    assert reply(person, submission, to=OWNER.upper()).status == 303
    assert reply(person, submission, to=VISITOR).status == 303


def test_a_reply_that_is_refused_or_repeated_spends_nothing(postfach):
    submission, _ = enquiry(postfach, replies_per_day=2)
    person = Person.invited(postfach, "inbox")
    assert [reply(person, submission, text).status for text in ("", "Same", "Same", "Other")] == [422, 303, 303, 303]


def test_test_mails_count_too(postfach):
    postfach.configure({"replies_per_day": 1})
    editor = Person.invited(postfach, "editor", "acme/www")
    first, second = (editor.post("/admin/templates/welcome/words/preview", test="yes").text for _ in range(2))
    assert "A test is on its way" in first
    assert "today’s 1 replies" in second


def test_the_agency_repeats_failed_mail_without_limit_but_redirects_within_it(postfach):
    postfach.configure({"replies_per_day": 1})
    postfach.ses.script.extend([ses.REJECT] * 3)
    for number in range(3):
        postfach.send("password.changed", account=number)
    postfach.run()
    assert len(postfach.cli("mails", "retry", "--all-failed", "acme")) == 3
    _, notification = enquiry(postfach, replies_per_day=1)
    postfach.cli("mails", "retry", notification, "--to", STRANGER)
    postfach.wait()
    with pytest.raises(Refused, match="replies_per_day"):
        postfach.cli("mails", "retry", notification, "--to", STRANGER)


def test_notify_routes_corrections_and_redirects_share_the_new_recipients_of_a_day(postfach):
    submission, notification = enquiry(postfach)
    admin, sibling = Person.invited(postfach, scope="acme/www"), Person.invited(postfach, scope="acme/shop")
    route = {"routes:0:field": "a", "routes:0:equals": "b", "routes:0:notify": "route@example.net"}
    assert sibling.open("/admin/settings").save(notify=strangers(NEW_RECIPIENTS_PER_DAY - 3), **route).status == 303
    assert reply(admin, submission, to="corrected@example.net").status == 303
    assert redirect(admin, notification, STRANGER).status == 303

    late = "late@example.net"
    for answer in (
        reply(admin, submission, to=late),
        redirect(admin, notification, late),
        admin.open("/admin/settings").save(notify=late),
    ):
        assert "20 new recipients a day" in words(answer)
    assert late not in [mail.to for mail in postfach.wait()]
    assert reply(admin, submission, "To the visitor", to=VISITOR).status == 303
    assert admin.open("/admin/settings").save(notify=f"{OWNER} {STRANGER}").status == 303
    assert Person.invited(postfach, scope="other").open("/admin/settings").save(notify=late).status == 303
    assert redirect(Person.invited(postfach, scope="system"), notification, late).status == 303


def test_the_agency_adds_any_number_of_recipients(postfach):
    agency = Person.invited(postfach, scope="system")
    for scope, notify in (("acme/www", strangers(20)), ("acme/shop", STRANGER)):
        assert agency.open(f"/admin/settings?scope={scope}").save(notify=notify).status == 303


def test_each_new_address_is_logged_with_who_gave_it(postfach):
    submission, notification = enquiry(postfach)
    first, second = Person.invited(postfach, "inbox"), Person.invited(postfach)
    redirect(first, notification, STRANGER)
    redirect(second, notification, "next@example.net")
    reply(first, submission, to="corrected@example.net")
    second.open("/admin/settings").save(notify=f"{OWNER} new@example.net")
    assert f"({STRANGER}) · Addressed by {first.email}" in words(second.get(f"/admin/mails/{notification}"))
    corrected = postfach.cli("mails", "list", "acme", "--to", "corrected@example.net")[0]["id"]
    assert postfach.cli("mails", "show", corrected)["addressed_by"] == first.email
    logged = {(entry["action"], entry["detail"], entry["who"]) for entry in postfach.cli("audit", "acme")}
    assert logged >= {("mail.redirect", STRANGER, first.email), ("recipients.add", "new@example.net", second.email)}
    assert "corrected" not in str(logged)


def test_only_an_admin_sends_an_applications_mail_again(postfach):
    postfach.send("password.changed")
    postfach.run()
    mail = postfach.mails()[0]["id"]
    inbox = Person.invited(postfach, "inbox")
    assert "Send again" not in words(inbox.get(f"/admin/mails/{mail}"))
    assert redirect(inbox, mail, VISITOR).status == 403
    assert redirect(Person.invited(postfach), mail, VISITOR).status == 303
