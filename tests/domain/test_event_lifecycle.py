"""An event's life, as tables."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from postfach.domain import event_lifecycle
from postfach.domain.event import AccountEvent, EventState
from postfach.domain.jobs.job import Wipe
from postfach.domain.mail.mail_types import CUSTOM_MAIL
from postfach.domain.mail.secrecy import Secrecy
from postfach.domain.tenancy.settings import SYSTEM_CONFIG
from tests.harness.data.tables import cells

NOW = datetime(2030, 1, 1, tzinfo=UTC)
SENT = AccountEvent(CUSTOM_MAIL, template="offer", data={"name": "Ada"}, secrets={"code": "482913"})
RECEIVED = event_lifecycle.receive(SYSTEM_CONFIG, SENT, NOW)

STEPS = {
    "handle": lambda event: event_lifecycle.handle(event, SENT),
    "last_try": lambda event: event_lifecycle.count_try(replace(event, tries=5), NOW),
    "stop": event_lifecycle.stop,
    "release": lambda event: event_lifecycle.release(event, NOW),
    "erase": lambda event: event_lifecycle.erase(event, NOW),
}
# The state that each step leads to from each state. A dash marks a step that is refused.
TABLE = """
           received  handled   failed    erasing
handle     handled   -         handled   -
last_try   failed    -         failed    -
stop       failed    -         failed    -
release    received  received  received  -
erase      erasing   erasing   erasing   erasing
"""


@pytest.mark.parametrize(("step", "before", "expected"), cells(TABLE))
def test_each_step_from_each_state(step, before, expected):
    event = replace(RECEIVED, state=EventState(before))
    if expected:
        assert STEPS[step](event).state == expected
    else:
        with pytest.raises(RuntimeError, match="cannot become"):
            STEPS[step](event)


@pytest.mark.parametrize(
    ("step", "data", "secrets"),
    [("last_try", {"name": "Ada"}, {"code": None}), ("stop", {"name": "Ada"}, {"code": None}), ("erase", {}, {})],
)
def test_an_event_that_will_not_be_handled_keeps_no_secret(step, data, secrets):
    sent = STEPS[step](RECEIVED).account_event
    assert sent.data == data
    assert sent.secrets == secrets


@pytest.mark.parametrize(
    ("secrets", "is_secret", "days", "is_kept", "due_at"),
    [
        ({}, False, 8, True, None),
        ({}, True, 6, True, NOW + timedelta(days=7)),
        ({}, True, 7, False, None),
        ({"code": None}, True, 0, False, None),
    ],
)
def test_how_long_a_failed_event_keeps_its_data(secrets, is_secret, days, is_kept, due_at):
    failed = replace(RECEIVED, payload=replace(SENT, secrets=secrets), state=EventState.FAILED)
    event = event_lifecycle.finalize(
        failed, None, Secrecy(Wipe.NEVER, False, not is_secret), NOW + timedelta(days=days)
    )
    assert event.account_event.data == ({"name": "Ada"} if is_kept else {})
    assert event.due_at == due_at
