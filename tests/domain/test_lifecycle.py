"""A job's life, as tables."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.job import FailureReason, Job, Priority, Status, Wipe
from postfach.domain.jobs.outcome import Outcome, Verdict
from postfach.domain.tenancy.scope import SYSTEM
from tests.harness.data.tables import cells

NOW, LATER = datetime(2030, 1, 1, tzinfo=UTC), datetime(2031, 1, 1, tzinfo=UTC)
REQUESTED = lifecycle.request(Job("id", SYSTEM, None, LATER, LATER, (60,)), NOW)
PENDING = lifecycle.prepare(REQUESTED, NOW)
SENDING = lifecycle.claim(PENDING, "ses", NOW)
SENT = lifecycle.accept(SENDING, None, NOW)
FAILED = lifecycle.fail(SENDING, FailureReason.REFUSED, NOW)
CANCELED = lifecycle.cancel(SENDING, FailureReason.CANCELED_BY_ADMIN, NOW)

STEPS = {
    "prepare": lambda job: lifecycle.prepare(job, NOW),
    "prepare_again": lambda job: lifecycle.prepare_again(job, NOW),
    "claim": lambda job: lifecycle.claim(job, "ses", NOW),
    "hold": lambda job: lifecycle.hold(job, "*", NOW),
    "retry": lambda job: lifecycle.retry(job, NOW),
    "accept": lambda job: lifecycle.accept(job, None, NOW),
    "fail": lambda job: lifecycle.fail(job, FailureReason.REFUSED, NOW),
    "cancel": lambda job: lifecycle.cancel(job, FailureReason.CANCELED_BY_ADMIN, NOW),
    "start_anew": lambda job: lifecycle.start_anew(job, NOW),
}
# The status that each step leads to from each status. A dash marks a step that is refused.
TABLE = """
                requested  pending    sending    sent     failed    canceled
prepare         pending    pending    pending    -        -         -
prepare_again   requested  requested  requested  -        -         -
claim           -          sending    -          -        -         -
hold            pending    pending    pending    -        -         -
retry           pending    pending    pending    -        -         -
accept          sent       sent       sent       sent     sent      sent
fail            failed     failed     failed     -        -         -
cancel          canceled   canceled   canceled   -        canceled  -
start_anew      pending    pending    pending    pending  pending   pending
"""
JOBS = {job.status: job for job in (REQUESTED, PENDING, SENDING, SENT, FAILED, CANCELED)}


def after(seconds):
    return NOW + timedelta(seconds=seconds)


@pytest.mark.parametrize(("step", "before", "expected"), cells(TABLE))
def test_each_step_from_each_status(step, before, expected):
    if expected:
        assert STEPS[step](JOBS[before]).status == expected
    else:
        with pytest.raises(RuntimeError, match="cannot become"):
            STEPS[step](JOBS[before])


@pytest.mark.parametrize("job", [SENT, FAILED])
def test_a_new_round_has_all_its_retries(job):
    anew = lifecycle.start_anew(replace(job, retry_count=1), NOW)
    assert anew.round == 1
    assert anew.retry_count == 0


def recorded(job, verdict):
    return lifecycle.record(job, SENDING, Outcome(verdict), NOW, STEPS["fail"])


@pytest.mark.parametrize(
    ("verdict", "status", "retries", "not_before"),
    [
        (Verdict.ACCEPTED, Status.SENT, 0, None),
        (Verdict.TEMPORARY, Status.PENDING, 1, after(60)),
        (Verdict.THROTTLED, Status.PENDING, 0, after(5)),
        (Verdict.REFUSED, Status.FAILED, 0, None),
        (Verdict.UNKNOWN, Status.SENDING, 0, after(120)),
    ],
)
def test_what_follows_each_answer(verdict, status, retries, not_before):
    job = recorded(SENDING, verdict)
    assert job.status is status
    assert job.retry_count == retries
    assert job.not_before == not_before


@pytest.mark.parametrize(
    ("meanwhile", "verdict", "status"),
    [
        (CANCELED, Verdict.ACCEPTED, Status.SENT),
        (CANCELED, Verdict.TEMPORARY, Status.CANCELED),
        (FAILED, Verdict.ACCEPTED, Status.SENT),
        (replace(SENDING, claim="another"), Verdict.REFUSED, Status.SENDING),
        (lifecycle.start_anew(FAILED, NOW), Verdict.ACCEPTED, Status.PENDING),
    ],
)
def test_a_late_answer_counts_only_if_it_is_an_acceptance_in_the_same_round(meanwhile, verdict, status):
    assert recorded(meanwhile, verdict).status is status


@pytest.mark.parametrize(
    ("provider", "changes", "seconds", "status", "reason"),
    [
        ("ses", {}, 119, Status.SENDING, None),
        ("ses", {}, 120, Status.PENDING, None),
        ("ses", {"unanswered": 1}, 120, Status.PENDING, None),
        ("smtp", {}, 120, Status.PENDING, None),
        ("smtp", {"unanswered": 1}, 120, Status.FAILED, FailureReason.UNCONFIRMED),
        ("ses", {"retry_count": 1}, 120, Status.FAILED, FailureReason.RETRIES_USED_UP),
    ],
)
def test_what_becomes_of_a_claim_without_an_answer(provider, changes, seconds, status, reason):
    job = lifecycle.rescue(lifecycle.claim(replace(PENDING, **changes), provider, NOW), after(seconds))
    assert job.status is status
    assert job.reason is reason


@pytest.mark.parametrize(("priority", "due_at"), [(Priority.EXPRESS, after(50)), (Priority.NORMAL, LATER)])
def test_a_held_code_comes_back_for_the_probe_and_other_mail_waits_for_its_deadline(priority, due_at):
    assert lifecycle.hold(replace(PENDING, priority=priority), "*", after(50)).due_at == due_at


@pytest.mark.parametrize(
    ("job", "wipe", "at"),
    [
        (PENDING, Wipe.WHEN_FINISHED, None),
        (SENT, Wipe.NEVER, None),
        (SENT, Wipe.WHEN_SENT, NOW),
        (CANCELED, Wipe.WHEN_SENT, NOW),
        (FAILED, Wipe.WHEN_SENT, NOW + timedelta(days=7)),
        (FAILED, Wipe.WHEN_FINISHED, NOW),
    ],
)
def test_when_a_message_is_wiped(job, wipe, at):
    assert lifecycle.wipe_time(replace(job, wipe=wipe)) == at
