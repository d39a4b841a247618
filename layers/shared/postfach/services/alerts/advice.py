"""What each kind of alert says, and the commands that it advises."""

from typing import NamedTuple

from postfach.domain.alerts import AlertKind
from postfach.domain.tenancy.scope import Scope


class Alert(NamedTuple):
    kind: AlertKind
    scope: Scope
    # The id of the job, event or webhook. An alert about the scope itself has none.
    item: str
    about_notification: bool = False
    # For an alert that lists several things.
    lines: tuple[str, ...] = ()


class _Step(NamedTuple):
    """A command that an alert advises. It must be safe to run as printed, by someone who has read nothing else."""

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
_WEBHOOKS = [
    _Step("See its host", "webhooks list {scope}"),
    _Step("See its calls and their answers", "webhooks log {item}"),
    _Step("Once its receiver works, try it", "webhooks test {item}"),
]
_SHOW = _Step("See why", "mails show {item}")

# What happened, and the commands that fix it.
_TEXTS: dict[AlertKind, tuple[str, list[_Step]]] = {
    AlertKind.REFUSED: ("A mail was refused for good", [_FAILED, _ELSEWHERE]),
    AlertKind.RETRIES_USED_UP: ("A mail failed after all its retries", [_FAILED, *_RETRY_ALL]),
    AlertKind.DEADLINE_PASSED: ("A mail could not be sent before its deadline", [_DOCTOR, _FAILED, *_RETRY_ALL]),
    AlertKind.SUPPRESSED: ("A mail was not sent, as its recipient is suppressed", [_SHOW, _LIFT, _RETRY, _ELSEWHERE]),
    AlertKind.UNRENDERABLE: (
        "A mail could not be rendered",
        [_FAILED, _Step("If its template is the cause, fix that, and then", _RETRY.command)],
    ),
    AlertKind.UNCONFIRMED: (
        "The mail server twice gave no answer to a mail; it may have arrived",
        [_Step("See whom to ask before you send it again", _SHOW.command)],
    ),
    AlertKind.SENDER_WITHDRAWN: (
        "A mail was not sent, as its site may no longer send from that address",
        [_SHOW, _Step("If it should go, put its domain back in sender_domains, and then", _RETRY.command)],
    ),
    AlertKind.MISSED: (
        "A scheduled mail's time has come, but a restore has stopped it",
        [
            _Step("See what the restore has stopped", "mails retry --all-failed {tenant} --dry-run"),
            _Step(
                "Unless the old stack has sent it, send it (one that held a code needs a new request)", _RETRY.command
            ),
        ],
    ),
    AlertKind.CRASHED: ("A mail crashed the preparer five times", [_DOCTOR, _RETRY]),
    AlertKind.EVENT_FAILED: (
        "An event crashed the handler five times",
        [_Step("Try again", "submissions release {item}")],
    ),
    AlertKind.BOUNCED: ("A notification bounced", [_SHOW, _LIFT, _RETRY, _ELSEWHERE]),
    AlertKind.HELD: ("Sending is held by a set-up fault; mail waits, and goes out once it is fixed", [_DOCTOR]),
    AlertKind.BROKEN: (
        "A form or an application may be broken; its messages are refused, or have stopped coming",
        [_Step("See how to fix each", "doctor")],
    ),
    AlertKind.FLOOD: ("A form is past notifications_per_hour for the second hour running", [_WHO_POSTS]),
    AlertKind.FORM_LIMIT: ("A form has used up posts_per_day; it refuses posts until midnight UTC", [_WHO_POSTS]),
    AlertKind.NETWORK_LIMIT: (
        "One network has used up its tenth of a form's posts_per_day; its posts are refused until midnight UTC",
        [_WHO_POSTS],
    ),
    AlertKind.MAIL_LIMIT: (
        "A site has used up mails_per_day for today or a later day; further requests for that day are refused",
        [
            _Step("See what it sends", "mails list {scope} --limit 50"),
            _Step("See its keys", "api-keys list {scope}"),
            _Step("See what could still be canceled", "mails cancel --all {scope} --dry-run"),
        ],
    ),
    AlertKind.STRAY_MAIL: (
        "More than 1,000 mails came to reply_domain today that no enquiry has kept; SES bills each",
        [_Step("See whether SES still receives them", "listening status")],
    ),
    AlertKind.PAUSED: (
        "A site is paused, as too much of its application mail bounces or draws complaints; that mail is held, "
        "and so are login codes that it sends through /emails or as custom mail",
        [
            _Step("See which", "mails list {scope} --bounced --since 2d"),
            _Step("See what is held, and could be canceled", "mails cancel --all {scope} --dry-run"),
            _Step("Once the cause is fixed", "sites resume {scope} --only application"),
        ],
    ),
    AlertKind.CONFIRMATIONS_PAUSED: (
        "A site's confirmations are paused, as too many bounce or draw complaints; they are left out, and enquiries "
        "still arrive",
        [_WHO_POSTS, _Step("Once the bot is stopped", "sites resume {scope} --only confirmations")],
    ),
    AlertKind.REPLIES_PAUSED: (
        "A site's replies and redirects are paused, as too many bounce or draw complaints; its people cannot send any",
        [
            _Step("See which", "mails list {scope} --bounced"),
            _Step("See who has a login", "users list {tenant}"),
            _Step("Once the cause is fixed", "sites resume {scope} --only replies"),
        ],
    ),
    AlertKind.WEBHOOK_FAILING: ("A webhook's calls fail", _WEBHOOKS),
    AlertKind.WEBHOOK_GONE: ("A webhook is switched off, as its receiver says that it is gone", _WEBHOOKS),
    AlertKind.FELL_BACK: (
        "A template failed, and the next level's was used",
        [_Step("See which, and fix it in the admin", _SHOW.command)],
    ),
}


def advice(alert: Alert) -> tuple[str, list[tuple[str, str]]]:
    """The headline, and each command with its purpose."""
    headline, steps = _TEXTS[alert.kind]
    names = {"item": alert.item, "scope": alert.scope, "tenant": alert.scope.tenant}
    fitting = (step for step in steps if alert.about_notification or not step.notifications_only)
    return headline, [(step.purpose, step.command.format_map(names)) for step in fitting]
