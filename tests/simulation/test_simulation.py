"""The promises hold in the storm, and each of them breaks when its rule is taken out."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from functions.handler import form_mail
from postfach.domain import event_lifecycle
from postfach.domain.event import Event, EventState
from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.job import Status
from postfach.domain.mail import mail_jobs
from postfach.operations.inbox import replies
from postfach.services import erasure, person_erasure
from postfach.store import addresses
from postfach.store.dynamo import table
from postfach.store.mail import mails
from tests.simulation.backlog import SEND_RATE, Backlog, reminders
from tests.simulation.run import simulate

_request, _put = mail_jobs.request, mails.put

WITHOUT = {
    "rule 2, two times": (
        (lifecycle, "is_claimable", lambda mail, now: mail.status is Status.PENDING),
        "a backoff was skipped",
    ),
    "rule 3, count before trying": ((lifecycle, "count_try", lambda mail, now: mail), "a mail never finished"),
    "rule 4, SES's word wins": (
        (mail_jobs, "apply_report", lambda mail, report, now: mail),
        "a needless duplicate",
    ),
    "rule 5, the due time goes last": (
        (mails, "put", lambda mail: _unindexed(_put(mail)) if mail.finished else _put(mail)),
        "a failure without its alert",
    ),
    "rule 6, every mail has a deadline": (
        (
            mail_jobs,
            "request",
            lambda event, *rest, **more: replace(_request(event, *rest, **more), deadline=event.expires_at),
        ),
        "a code was sent late",
    ),
}


def _unindexed(put):
    put.item.due_queue = put.item.due_at = None
    return put


def test_no_accepted_message_is_lost(postfach):
    broken, figures = simulate(postfach, seed=1, count=80)
    assert broken == []
    faults = ("crash", "lost answer", "repeated write", "conflict", "stale index", "dead stream", "race", "poison")
    assert all(
        figures[fault]
        for fault in (
            *faults,
            "lost message",
            "doubled message",
            "late message",
            "lost events",
            "SES drop",
            "receiver down",
            "received with 0 calls",
            "received with 2 calls",
        )
    )


@pytest.mark.parametrize("rule", WITHOUT)
def test_the_simulation_notices_a_missing_rule(postfach, monkeypatch, rule):
    change, promise = WITHOUT[rule]
    monkeypatch.setattr(*change)
    broken, _ = simulate(postfach, seed=1, count=40, with_people=False, with_calls=False)
    assert promise in {line.partition(":")[0] for line in broken}


def test_the_simulation_notices_faults_in_what_people_do(postfach, monkeypatch):
    def delete(key, as_read=None):
        return table.Delete(key)

    def store_mail_alone(event, to, mail, *_):
        table.commit(mail)
        return event

    def mark(event, now):
        return replace(event, state=EventState.ERASING, due_at=now)

    monkeypatch.setattr(replies, "intake", SimpleNamespace(store_related=store_mail_alone))
    monkeypatch.setattr(addresses, "Delete", delete)
    monkeypatch.setattr(event_lifecycle, "erase", mark)
    monkeypatch.setattr(Event, "is_about", lambda event, address: address.hash in event.address_hashes)
    monkeypatch.setattr(person_erasure, "_leave_composition", lambda bucket, event, _: erasure.erase(bucket, event))
    monkeypatch.setattr(form_mail, "plan_digest", lambda *_: [])
    broken, _ = simulate(postfach, seed=1, count=4)
    assert {line.partition(":")[0] for line in broken} >= {
        "an erased person is left stored",
        "an erasure took another's copy",
        "an account lost its address",
        "a code is left stored",
        "an export holds another's data",
        "an enquiry was never announced",
    }


def test_a_code_passes_a_backlog(postfach):
    waits, _, _, rate = Backlog(postfach).drain(200, [1, 4, 8])
    assert max(waits) < 6
    assert rate <= 0.8 * SEND_RATE + 0.5


def test_held_mail_leaves_at_the_send_rate_once_the_fault_is_gone(postfach):
    backlog = Backlog(postfach, paused_seconds=100)
    *_, rate = backlog.drain(200, [])
    assert rate > 0.75 * SEND_RATE
    assert (max(backlog.sent.values()) - backlog.resumed).total_seconds() < 2 * 60 + 200 / rate


def test_a_notification_passes_another_tenants_backlog(postfach):
    _, posts, _, rate = Backlog(postfach).drain(500, [1, 10, 20, 30])
    assert max(posts) < 8
    assert rate > 0.7 * SEND_RATE


def test_a_notification_passes_mail_that_was_booked_one_by_one_for_one_moment(postfach):
    _, posts, _, _ = Backlog(postfach).drain(200, [61, 63, 66, 70], reminders)
    assert max(posts) < 5
