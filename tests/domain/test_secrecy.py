"""What of a mail may be shown, and when it is wiped."""

from datetime import UTC, datetime

import pytest

from postfach.domain.event import AccountEvent, Event
from postfach.domain.forms.submission import Submission
from postfach.domain.jobs.job import Wipe
from postfach.domain.mail import secrecy
from postfach.domain.mail.composition import Composition
from postfach.domain.mail.secrecy import Secrecy
from postfach.domain.tenancy.scope import Scope
from postfach.domain.tenancy.settings import Settings

CODE = {"code": "1"}


@pytest.mark.parametrize(
    ("payload", "keep_content", "wipe", "keeps_subject", "keeps_data"),
    [
        (Submission((), ""), False, Wipe.NEVER, False, True),
        (AccountEvent("password.changed"), False, Wipe.NEVER, False, True),
        (AccountEvent("login.code_issued", secrets=CODE), True, Wipe.WHEN_FINISHED, False, True),
        (AccountEvent("mail.requested"), False, Wipe.WHEN_SENT, False, False),
        (AccountEvent("mail.requested", secrets=CODE), False, Wipe.WHEN_FINISHED, False, False),
        (Composition(None, ()), "subject", Wipe.WHEN_SENT, True, False),
        (Composition(None, ()), True, Wipe.NEVER, True, True),
        (Composition(None, (), holds_secret=True), True, Wipe.WHEN_FINISHED, False, False),
    ],
)
def test_it_follows_from_the_event_and_the_sites_setting(payload, keep_content, wipe, keeps_subject, keeps_data):
    event = Event("", Scope("acme/www"), payload, datetime(2041, 1, 1, tzinfo=UTC))
    assert secrecy.of(event, Settings(keep_content=keep_content)) == Secrecy(wipe, keeps_subject, keeps_data)
