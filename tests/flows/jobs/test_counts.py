"""What speed and cost come from: round trips, items read, and modules imported. The benchmark has the times."""

import os
import subprocess
import sys

import pytest

from postfach.domain.forms.submission import SpamReason
from tests.bench import agency, inbox, sample, scale
from tests.harness.data.example import SHOP
from tests.harness.stack.faults import UNREACHABLE, calling
from tests.harness.stack.template import ROOT
from tests.harness.users.admin import Person
from tests.simulation import backlog

HEAVY = {"pydantic", "boto3", "jinja2", "babel", "css_inline", "jwt", "cryptography", "altcha", "python_multipart"}


def round_trips(postfach):
    names = [call.function for call in postfach.calls]
    postfach.calls.clear()
    return {name: names.count(name) for name in names}


def test_a_warm_post_takes_two_round_trips_and_its_mail_a_fixed_few(postfach):
    postfach.redeploy(form_cache_seconds=30)
    postfach.submit()
    postfach.run()
    round_trips(postfach)
    postfach.submit()
    postfach.run()
    assert round_trips(postfach) == {"contact_api": 2, "handler": 5, "preparer": 4, "dispatcher": 6}


def test_the_mails_of_one_submission_share_reads_a_transaction_a_queue_call_and_their_count(postfach):
    postfach.configure(send_confirmation=True)
    for _ in range(2):
        round_trips(postfach)
        postfach.submit()
        postfach.run(batch=5)
    assert {name: count for name, count in round_trips(postfach).items() if name != "contact_api"} == {
        "handler": 6,
        "preparer": 5,
        "dispatcher": 10,
    }
    assert postfach.cli("stats", "acme")[0]["sent"] == 4


def test_a_batchs_mails_share_their_round_trips(postfach):
    postfach.configure(SHOP)
    postfach.emails(sample.batch(50), "/batch")
    round_trips(postfach)
    assert len(postfach.run(batch=5)) == 50
    trips = round_trips(postfach)
    assert trips["handler"] <= 12
    assert trips["preparer"] <= 15
    # A read, the claim, the sending and the outcome for each mail, and the rest for five mails together.
    assert trips["dispatcher"] <= 4 * 50 + 3 * 10 + 1


def test_a_mails_copies_do_not_each_read_all_the_others(postfach):
    read = []
    postfach.own_session().register("after-call.dynamodb.Query", lambda parsed, **_: read.extend(parsed["Items"]))
    postfach.configure(SHOP)
    postfach.compose(to=[f"person{number}@example.org" for number in range(50)])
    assert len(postfach.run()) == 50
    assert len(read) < 20 * 50
    assert "PRIVATE" not in postfach.dump()


def test_large_copies_are_spread_over_the_time_that_their_files_need(postfach):
    postfach.redeploy(send_rate=14)
    next(backlog.large_copies(postfach, 50))
    postfach.prepare()
    assert max(message.ready for message in postfach.queued()) - postfach.clock.seconds() == 8


def test_an_event_that_cannot_be_saved_holds_up_no_other_of_its_batch(postfach):
    postfach.configure(SHOP)
    postfach.emails(sample.batch(3), "/batch")
    broken = next(item["id"]["S"] for item in postfach.items() if item["sk"]["S"] == "event")
    writes = calling("TransactWriteItems", "handler")
    postfach.fail(lambda call: writes(call) and broken in str(call.parameters), UNREACHABLE, times=2)
    assert len(postfach.run()) == 2
    assert len(postfach.wait(120)) == 3


@pytest.mark.slow
def test_the_items_read_do_not_grow_with_the_items_stored(postfach):
    reader = scale.Reader(postfach)
    scale.store_submissions(postfach, 1000)
    few = reader.items_read()
    scale.store_submissions(postfach, 200)
    assert reader.items_read() == few


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "needed"),
    [(name, set()) for name in ("contact_api", "events_api", "handler", "dispatcher", "feedback", "cleanup")]
    + [("preparer", {"jinja2", "babel", "css_inline"})],
)
def test_a_function_imports_only_what_it_uses(function, needed):
    script = f"import sys, functions.{function}.app; print(*sys.modules)"
    imported = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, env=os.environ, capture_output=True, text=True, check=True
    )
    assert HEAVY & set(imported.stdout.split()) == needed


@pytest.mark.slow
def test_the_inbox_a_search_and_the_overview_take_few_round_trips(postfach):
    person = Person.invited(postfach, scope="acme/www")
    scale.store_submissions(postfach, 200)
    scale.store_submissions(postfach, 200, spam_reason=SpamReason.HONEYPOT)
    trips, page = inbox.visit(person, "/admin/inbox")
    assert trips == 6
    assert "Open <strong>99+</strong>" in page.text
    assert inbox.visit(person, "/admin/inbox?show=all&q=nowhere")[0] == 10
    inbox.add_sites(postfach, 10, 60)
    trips, page = inbox.visit(Person.invited(postfach, scope="system"), "/admin/overview")
    assert trips == 18
    assert "<strong>60</strong>" in page.text
    assert "Not listed: 3" in page.text


def test_other_clients_add_nothing_to_what_a_clients_request_reads_and_little_to_the_agencys_pages(postfach):
    person = Person.invited(postfach, scope="system")
    read, erasure = dict(agency.configuration_read(postfach)), agency.erasure(person)
    inbox.add_sites(postfach, 30, 60)
    assert dict(agency.configuration_read(postfach)) == read
    assert inbox.visit(person, "/admin")[0] <= 21
    assert agency.erasure(person) <= erasure + 5
