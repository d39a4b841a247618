"""Checks what breaks first deployments, and says how to fix each."""

import contextlib
from collections.abc import Callable, Iterator
from datetime import timedelta

from botocore.exceptions import ClientError

from postfach import clock, topology, wiring
from postfach.alerts import alerting
from postfach.domain.actor import OPERATOR, Actor, Role
from postfach.domain.address import Address
from postfach.domain.mail import Body, Status
from postfach.domain.scope import SYSTEM
from postfach.domain.settings import SYSTEM_CONFIG
from postfach.operations import doctor_ses, leaks, trial_mails
from postfach.operations.findings import Finding, Level, finding
from postfach.store import due, holds, mails
from postfach.store.due import DueQueue

_LATE = timedelta(minutes=5)
_COMFORTABLE_CONCURRENCY = 50
_PATIENCE_SECONDS = 90


def examine(actor: Actor) -> Iterator[Finding]:
    actor.require(Role.ADMIN, SYSTEM)
    environment = wiring.current().environment
    checks: list[Callable[[], Iterator[Finding]]] = [_alert_subscription, _due_work, _holds, _dead_letters, _secrets]
    if environment.stage != topology.LOCAL_STAGE:
        checks += [_schedules, _concurrency]
    if environment.uses_ses:
        checks += [doctor_ses.account, doctor_ses.senders]
    for check in checks:
        try:
            yield from check()
        except ClientError as error:
            name = check.__name__.strip("_").replace("_", " ")
            yield Finding(name, Level.WARNING, f"It could not be checked. {error}", "Use credentials that may do this.")


def prove(actor: Actor, to: Address) -> Iterator[Finding]:
    """Sends a real mail and a real alert."""
    actor.require(Role.ADMIN, SYSTEM)
    alerting.publish("A test alert", "The alert path works. Nothing is wrong.")
    yield Finding("alert path", Level.OK, "SNS took a test alert. It should reach alert_email within a minute.", "")
    text = "The mail path works."
    sent = trial_mails.send(
        SYSTEM_CONFIG, to, Body("A test mail from Postfach", f'<html lang="en"><p>{text}</p></html>', text)
    )
    for _ in range(_PATIENCE_SECONDS):
        sent = mails.get(sent.id) or sent
        if sent.finished or sent.held:
            break
        clock.sleep(1)
    answer = "".join(f" The provider said: {attempt.answer}" for attempt in sent.attempts[-1:] if attempt.answer)
    fix = wiring.current().environment.command(f"mails show {sent.id}")
    yield finding(
        "mail path", sent.status is Status.SENT, f"The test mail is {sent.status}.{answer}", f"Follow it: {fix}"
    )


def clear_dead_letters(actor: Actor) -> None:
    """No mail is lost by this: the table holds it, and the schedule queues it again."""
    actor.require(Role.ADMIN, SYSTEM)
    wiring.current().queues.purge(wiring.current().environment.dead_letter_queue)


def _alert_subscription() -> Iterator[Finding]:
    current = wiring.current()
    found = current.sns.list_subscriptions_by_topic(TopicArn=current.environment.alert_topic)["Subscriptions"]
    confirmed = sum(one["SubscriptionArn"].startswith("arn:") for one in found)
    topic = current.environment.alert_topic
    anew = f"aws sns subscribe --topic-arn {topic} --protocol email --notification-endpoint ADDRESS"
    fix = f"Follow the link in the mail from AWS Notifications to alert_email. If it has expired: {anew}"
    yield finding("alert subscription", confirmed > 0, f"{confirmed} of {len(found)} are confirmed.", fix)


def _due_work() -> Iterator[Finding]:
    now = clock.now()
    lines = {queue: now - _LATE - due.GRACE.get(queue, timedelta()) for queue in DueQueue}
    late = [
        f"{queue} since {at:%Y-%m-%d %H:%M} UTC" for queue, line in lines.items() if (at := due.oldest(queue, line))
    ]
    fix = "A backlog drains by itself. Otherwise see 'oldest-due' in docs/runbook.md."
    yield finding("due work", not late, f"Overdue: {', '.join(late) or 'nothing'}.", fix)


def _holds() -> Iterator[Finding]:
    # A hold that nothing has probed lately has no mail waiting.
    held = [sender for sender, at in holds.get().next_probes.items() if at > clock.now() - _LATE]
    fix = f"Read the provider's answer: {wiring.current().environment.command('mails list system --status pending')}"
    yield finding("sending", not held, f"Held senders: {', '.join(held).replace('*', 'all') or 'none'}.", fix)


def _dead_letters() -> Iterator[Finding]:
    current = wiring.current()
    depth = current.queues.depth(current.environment.dead_letter_queue)
    clear = current.environment.command("doctor --clear-dead-letters")
    fix = f"Look for errors in the dispatcher's and feedback's logs, then: {clear}"
    yield finding("dead-letter queue", not depth, f"It holds {depth} messages.", fix)


def _secrets() -> Iterator[Finding]:
    found = list(leaks.stored(OPERATOR, SYSTEM))
    for site, name, problem in found:
        fix = "Change that template, or the layout, signature or translation in it. Or add the host to origins."
        yield Finding("secrets", Level.FAULT, f"{name} of {site} is not used as it is saved. {problem}", fix)
    if not found:
        yield Finding("secrets", Level.OK, "No template carries a code or login link to another host.", "")


def _schedules() -> Iterator[Finding]:
    current = wiring.current()
    client = current.client("events")
    for function in filter(lambda function: function.schedule, topology.FUNCTIONS):
        rule, state = function.deployed_name(current.environment.stage), "MISSING"
        with contextlib.suppress(client.exceptions.ResourceNotFoundException):
            state = client.describe_rule(Name=rule)["State"]
        fix = f"aws events enable-rule --name {rule}"
        yield finding(f"{function.name} schedule", state.startswith("ENABLED"), f"It is {state.lower()}.", fix)


def _concurrency() -> Iterator[Finding]:
    quota = wiring.current().client("lambda").get_account_settings()["AccountLimit"]["ConcurrentExecutions"]
    fix = "Ask for 1,000 in Service Quotas: Lambda, concurrent executions (L-B99A9384)."
    text = f"{quota} functions may run at once. Posts beyond that are refused."
    yield finding("Lambda concurrency", quota >= _COMFORTABLE_CONCURRENCY, text, fix, Level.WARNING)
