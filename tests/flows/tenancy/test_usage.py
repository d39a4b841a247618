"""Usage by month. The fake clock starts on 6 March 2041, and Acme's zone is Europe/Berlin."""

from datetime import datetime

import pytest

from tests.harness.data.example import SHOP, VISITOR
from tests.harness.servers import ses
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import UNREACHABLE
from tests.harness.users.admin import Person, words


def used(postfach, scope="system", *options):
    return [tuple(row.values())[:4] for row in postfach.cli("usage", scope, *options)]


def post_at(postfach, moment):
    postfach.clock.sleep((datetime.fromisoformat(moment) - postfach.clock.now()).total_seconds())
    postfach.submit()
    postfach.run()


@pytest.mark.parametrize(
    ("last", "first"), [("2041-03-31T23:59Z", "2041-04-01T00:01Z"), ("2041-04-30T23:59Z", "2041-05-01T00:01Z")]
)
def test_a_month_ends_at_midnight_in_utc_wherever_the_week_does(postfach, last, first):
    for moment in (last, first):
        post_at(postfach, moment)
    assert used(postfach) == [(last[:7], "acme", 1, 1), (first[:7], "acme", 1, 1)]
    assert used(postfach, "acme/www", "--month", first[:7]) == [(first[:7], "acme", 1, 1)]
    assert used(postfach, "acme/shop") + used(postfach, "other") == []


def test_it_counts_each_accepted_mail_when_it_leaves_and_neither_spam_nor_a_failure(postfach):
    postfach.configure(SHOP)
    postfach.submit({"_gotcha": "x"})
    postfach.configure(SHOP, spam_digest=False)
    postfach.ses.script = [ses.REJECT]
    postfach.submit()
    postfach.run()
    postfach.compose(to=[VISITOR, "bea@example.org"], scheduled_at="in 29 days")
    for _ in range(2):
        postfach.cli("mails", "retry", postfach.cli("mails", "list", "acme/www/contact")[0]["id"])
        postfach.wait()
    postfach.wait(29 * 86400)
    assert used(postfach) == [("2041-03", "acme", 1, 2), ("2041-04", "acme", 0, 2)]


def test_a_month_that_has_ended_never_changes(postfach):
    postfach.configure(spam_digest=False)
    early, late, trapped = (postfach.submit({"n": n} | more) for n, more in enumerate(({}, {}, {"_gotcha": "x"})))
    postfach.run()
    postfach.cli("submissions", "spam", early)
    postfach.clock.sleep((datetime.fromisoformat("2041-03-31T23:59:59Z") - postfach.clock.now()).total_seconds())
    postfach.submit({"n": "handled after midnight"})
    postfach.clock.sleep(2)
    assert (invoiced := used(postfach)) == [("2041-03", "acme", 1, 2)]
    postfach.cli("submissions", "spam", late)
    postfach.cli("submissions", "release", trapped)
    postfach.wait()
    assert used(postfach) == [*invoiced, ("2041-04", "acme", 1, 2)]


def test_it_outlives_a_form_and_a_tenant_also_if_the_deletion_is_cut_off(postfach):
    for form in ("contact", "careers"):
        postfach.submit(form=form)
    postfach.run()
    postfach.cli("forms", "delete", "acme/www/careers", "--yes")
    postfach.fail(lambda call: call.operation == "DeleteItem" and "form#contact" in str(call.parameters), UNREACHABLE)
    with pytest.raises(Refused):
        postfach.cli("tenants", "delete", "acme", "--yes")
    postfach.cli("tenants", "delete", "acme", "--yes")
    assert used(postfach, "acme") == [("2041-03", "acme", 2, 2)]


def test_the_page_and_its_csv_are_the_commands(postfach):
    post_at(postfach, "2041-03-07T00:00Z")
    agency = Person.invited(postfach, scope="system")
    assert "Acme GmbH 1 1 Total 1 1" in words(agency.get("/admin/usage"))
    assert "March 2041 1 1" in words(agency.get("/admin/usage?scope=acme"))
    assert agency.post("/admin/usage?month=2041-03").text == postfach.printed("usage", "system", "--csv")
    assert agency.get("/admin/usage?month=March").status == 422
