from datetime import UTC, datetime

import pytest

from postfach.domain.jobs import lifecycle
from postfach.domain.jobs.job import FailureReason, Job, Status
from postfach.domain.tenancy.scope import SYSTEM

NOW, LATER = datetime(2030, 1, 1, tzinfo=UTC), datetime(2031, 1, 1, tzinfo=UTC)
JOB = Job("id", SYSTEM, None, LATER, LATER, (60,))


@pytest.mark.parametrize("job", [lifecycle.accept(JOB, None, NOW), lifecycle.fail(JOB, FailureReason.REFUSED, NOW)])
def test_only_a_new_round_takes_a_finished_job_up_again(job):
    for step in (lifecycle.retry, lifecycle.prepare, lifecycle.prepare_again):
        with pytest.raises(RuntimeError, match="cannot become"):
            step(job, NOW)
    anew = lifecycle.start_anew(job, NOW)
    assert anew.status == Status.PENDING
    assert anew.round == 1
