"""The two clients of SES: the one that sends once, and the patient one for everything else."""

import time
from types import SimpleNamespace

import pytest
from botocore.retries.standard import ExponentialBackoff

from tests.harness.doors import Refused


def test_a_busy_connection_is_reused_and_an_idle_one_is_not_trusted(postfach, monkeypatch):
    ses, idle = postfach.ses, []
    monkeypatch.setattr("postfach.transport.ses.time", SimpleNamespace(time=lambda: time.time() + sum(idle)))
    ses.keep_alive = True
    postfach.submit()
    postfach.submit()
    postfach.run()
    assert ses.ports == [ses.ports[0]] * 2
    ses.dropped.update(ses.ports)
    idle.append(60)
    postfach.submit()
    assert len(postfach.run()) == len(ses.ports) == 3


def test_a_command_outlasts_ses_s_limit_of_one_call_a_second(postfach, monkeypatch):
    monkeypatch.setattr(ExponentialBackoff, "delay_amount", lambda *_: 0)
    postfach.ses.suppressed, postfach.ses.throttled_reads = ["gone@example.org"], 9
    assert [one["address"] for one in postfach.cli("suppressions", "list")] == ["gone@example.org"]
    postfach.ses.throttled_reads = 10
    with pytest.raises(Refused, match="AWS refused ListSuppressedDestinations"):
        postfach.cli("suppressions", "list")
