"""Tells the operator through SNS: at most once an hour for each trouble, with ids and nothing personal."""

from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from postfach import clock, topology, wiring
from postfach.domain.errors import Conflict
from postfach.domain.lifecycle import TRY_AGAIN
from postfach.domain.scope import Scope
from postfach.domain.trouble import AlertLog, Trouble
from postfach.store import alert_log

_QUIET = timedelta(hours=1)


class _Step(NamedTuple):
    """A command must be safe to run as it is printed, by someone who has read nothing else."""

    purpose: str
    command: str
    notifications_only: bool = False


_FAILED = _Step("See the provider's answers", "mails list system --status failed")
_RETRY = _Step("Send it again", "mails retry {item}")
_RETRY_ALL = [
    _Step("Once the cause is fixed, see what can be sent again", "mails retry --all-failed {tenant} --dry-run"),
    _Step("Send that again (a code needs a new event)", "mails retry --all-failed {tenant}"),
]
_LIFT = _Step(
    "Once its owner says that the mailbox works, lift its suppression", "suppressions remove {tenant} ADDRESS"
)
_ELSEWHERE = _Step("Or fix notify, and send it there", "mails retry {item} --to ADDRESS", notifications_only=True)
_DOCTOR = _Step("Find the cause", "doctor")
_WHO_POSTS = _Step("See who posts", "spam {scope} --since 1d")
_SHOW = _Step("See why", "mails show {item}")

# What happened, and the commands that fix it.
_TEXTS: dict[Trouble, tuple[str, list[_Step]]] = {
    Trouble.REFUSED: ("A mail was refused for good", [_FAILED, _ELSEWHERE]),
    Trouble.RETRIES_USED_UP: ("A mail failed after all its retries", [_FAILED, *_RETRY_ALL]),
    Trouble.DEADLINE_PASSED: ("A mail could not be sent before its deadline", [_DOCTOR, _FAILED, *_RETRY_ALL]),
    Trouble.SUPPRESSED: ("A mail was not sent, as its recipient is suppressed", [_SHOW, _LIFT, _RETRY, _ELSEWHERE]),
    Trouble.UNRENDERABLE: ("A mail could not be rendered", [_FAILED, _Step("Fix the template, then", _RETRY.command)]),
    Trouble.CRASHED: ("A mail crashed the preparer five times", [_DOCTOR, _RETRY]),
    Trouble.EVENT_FAILED: (
        "An event crashed the handler five times",
        [_Step("Try again", "submissions release {item}")],
    ),
    Trouble.BOUNCED: ("A notification bounced", [_SHOW, _LIFT, _RETRY, _ELSEWHERE]),
    Trouble.HELD: ("Sending is held by a set-up fault; mail waits, and goes out once it is fixed", [_DOCTOR]),
    Trouble.FLOOD: ("A form is past notifications_per_hour for the second hour running", [_WHO_POSTS]),
    Trouble.FORM_LIMIT: ("A form has used up posts_per_day; it refuses posts until midnight UTC", [_WHO_POSTS]),
    Trouble.NETWORK_LIMIT: (
        "One network has used up its tenth of a form's posts_per_day; its posts are refused until midnight UTC",
        [_WHO_POSTS],
    ),
    Trouble.FELL_BACK: (
        "A template failed, and the next level's was used",
        [_Step("See which, and fix it in the admin", _SHOW.command)],
    ),
}


def announce(trouble: Trouble, since: datetime, scope: Scope, item: str, for_staff: bool = False) -> datetime | None:
    """Gives None once an alert has followed `since`; otherwise, when to come back."""
    now = clock.now()
    log = alert_log.get(trouble) or AlertLog(trouble, quiet_until=now)
    if log.sent_at and log.sent_at >= since:
        return None
    if log.quiet_until > now:
        return log.quiet_until
    try:
        # Only one worker publishes. If it dies first, its turn soon ends.
        turn = alert_log.save(replace(log, quiet_until=now + TRY_AGAIN))
        publish(*text(trouble, scope, item, for_staff))
        alert_log.save(replace(turn, sent_at=max(now, since), quiet_until=now + _QUIET))
    except Conflict:
        return now + TRY_AGAIN
    return None


def publish(headline: str, message: str) -> None:
    environment = wiring.current().environment
    subject = f"{topology.stack_name(environment.stage.lower())}: {headline.partition(';')[0]}"
    wiring.current().sns.publish(TopicArn=environment.alert_topic, Subject=subject[:99], Message=message)


def text(trouble: Trouble, scope: Scope, item: str, for_staff: bool) -> tuple[str, str]:
    headline, steps = _TEXTS[trouble]
    command = wiring.current().environment.command
    names = {"item": item, "scope": scope, "tenant": scope.tenant}
    steps = [step for step in steps if for_staff or not step.notifications_only]
    paragraphs = [
        f"{headline}.\nScope: {scope}\nId: {item}",
        *(f"{step.purpose}:\n    {command(step.command.format_map(names))}" for step in steps),
        f"Others may be affected: this alert comes at most once an hour. See '{trouble}' in docs/runbook.md.",
    ]
    return headline, "\n\n".join(paragraphs)
