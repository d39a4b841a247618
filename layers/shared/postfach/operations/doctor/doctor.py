"""Checks what breaks first deployments, and says how to fix each."""

from collections.abc import Callable, Iterator
from datetime import timedelta

from postfach.domain.address import Address
from postfach.domain.jobs.job import Status
from postfach.domain.mail.message import Message
from postfach.domain.tenancy.actor import OPERATOR, Actor
from postfach.domain.tenancy.scope import SYSTEM
from postfach.domain.tenancy.settings import SYSTEM_CONFIG
from postfach.foundation import clock, topology
from postfach.operations.doctor import doctor_ses, doctor_templates
from postfach.operations.doctor.findings import Finding, Level, aws_command, finding
from postfach.operations.mail import trial_mails
from postfach.operations.monitoring import attention
from postfach.runtime.wiring import Wiring
from postfach.services.alerts.alerter import Alerter
from postfach.services.alerts.symptom_advice import describe
from postfach.store.dynamo import due
from postfach.store.dynamo.due import DueQueue
from postfach.store.mail import holds, mails
from postfach.transport import aws

_LATE = timedelta(minutes=5)
_USUAL_CONCURRENCY_QUOTA = 1000
_PATIENCE_SECONDS = 90


class Doctor:
    """Runs the checks. It gets the whole wiring, as it looks at every part of the deployment."""

    def __init__(self, actor: Actor, wiring: Wiring) -> None:
        actor.require_system_admin()
        self._wiring, self._environment = wiring, wiring.environment

    def examine(self) -> Iterator[Finding]:
        checks: dict[str, Callable[[], Iterator[Finding]]] = {
            "alert subscription": self._alert_subscription,
            "due work": _due_work,
            "sending": self._holds,
            "dead-letter queue": self._dead_letters,
            "templates": lambda: doctor_templates.examine(self._environment),
            "intake": _intake,
        }
        if self._environment.stage != topology.LOCAL_STAGE:
            checks |= {"schedules": self._schedules, "Lambda concurrency": self._concurrency}
        if self._environment.uses_ses:
            checks["SES account"] = lambda: doctor_ses.account(self._wiring.ses, self._environment)
            checks["sender"] = lambda: doctor_ses.senders(self._wiring.ses, self._environment)
        if self._environment.reply_rule_set:
            checks["replies"] = lambda: doctor_ses.replies(self._wiring.ses, self._wiring.receiving, self._environment)
        for name, check in checks.items():
            try:
                yield from check()
            except aws.Refused as error:
                text = f"It could not be checked. {aws.explain(error)}"
                yield Finding(name, Level.WARNING, text, "Use credentials that may do this.")

    def prove(self, to: Address) -> Iterator[Finding]:
        """Sends a real mail and a real alert."""
        Alerter(self._wiring.alert_topic, self._environment).publish(
            "A test alert", "The alert path works. Nothing is wrong."
        )
        yield Finding("alert path", Level.OK, "SNS took a test alert. It should reach alert_email within a minute.", "")

        text = "The mail path works."
        body = Message("A test mail from Postfach", f'<html lang="en"><p>{text}</p></html>', text)
        sent = trial_mails.send(SYSTEM_CONFIG, to, body)
        for _ in range(_PATIENCE_SECONDS):
            sent = mails.get(sent.id) or sent
            if sent.finished or sent.held:
                break
            clock.sleep(1)
        answer = "".join(f" The provider said: {attempt.answer}" for attempt in sent.attempts[-1:] if attempt.answer)
        fix = f"Follow it: {self._environment.command(f'mails show {sent.id}')}"
        yield finding("mail path", sent.status is Status.SENT, f"The test mail is {sent.status}.{answer}", fix)

    def clear_dead_letters(self) -> None:
        """Empties the dead-letter queue. No mail is lost: the table has it, and the schedule queues it again."""
        self._wiring.queues.clear_dead_letters()

    def _alert_subscription(self) -> Iterator[Finding]:
        found, topic = self._wiring.alert_topic.subscriptions(), self._environment.alert_topic
        anew = self._aws(f"sns subscribe --topic-arn {topic} --protocol email --notification-endpoint ADDRESS")
        signed = self._aws(
            f"sns confirm-subscription --topic-arn {topic} --token TOKEN --authenticate-on-unsubscribe true"
        )
        confirm = (
            f"AWS Notifications mails a link to alert_email. Copy its Token without opening it, and run `{signed}`."
        )
        confirmed = sum(one.confirmed for one in found)
        text, fix = f"{confirmed} of {len(found)} are confirmed.", f"{confirm} For a new link, run `{anew}`."
        yield finding("alert subscription", confirmed > 0, text, fix)
        for one in filter(lambda one: one.open_to_unsubscribe, found):
            text = "Anyone who is forwarded an alert can stop all alerts with the link in it."
            end = self._aws(f"sns unsubscribe --subscription-arn {one.arn}")
            yield Finding("unsubscribe link", Level.WARNING, text, f"Run `{end}`, then `{anew}`. {confirm}")

    def _holds(self) -> Iterator[Finding]:
        held = list(map(str, holds.get().waiting(probed_since=clock.now() - _LATE)))
        fix = f"Read the provider's answer: {self._environment.command('mails list system --status pending')}"
        yield finding("sending", not held, f"Held: {', '.join(held) or 'nothing'}.", fix)

    def _dead_letters(self) -> Iterator[Finding]:
        depth, clear = self._wiring.queues.dead_letters(), self._environment.command("doctor --clear-dead-letters")
        fix = f"Look for errors in the dispatcher's and feedback's logs, then: {clear}"
        yield finding("dead-letter queue", not depth, f"It holds {depth} messages.", fix)

    def _schedules(self) -> Iterator[Finding]:
        for function in filter(lambda function: function.schedule, self._environment.functions):
            state = self._wiring.stack.schedule_state(function)
            fix = self._aws(f"events enable-rule --name {function.deployed_name(self._environment.stage)}")
            yield finding(f"{function.name} schedule", state.startswith("enabled"), f"It is {state}.", fix)

    def _concurrency(self) -> Iterator[Finding]:
        quota = self._wiring.stack.concurrency_quota()
        background = topology.background_concurrency(self._environment.send_rate)
        # As many again are left for requests and for SES's reports, which no setting caps.
        needed = 2 * background
        text = (
            f"{quota:,} functions may run at once, and the stack needs {needed:,}. "
            f"Background work alone can take {background:,}, and a post that finds none free fails."
        )
        wanted = max(needed, _USUAL_CONCURRENCY_QUOTA)
        fix = f"Ask for {wanted:,} in Service Quotas: Lambda, concurrent executions (L-B99A9384)."
        yield finding("Lambda concurrency", quota >= needed, text, fix)

    def _aws(self, words: str) -> str:
        return aws_command(self._wiring.clients.region, words)


def _due_work() -> Iterator[Finding]:
    lines = {queue: clock.now() - _LATE - due.GRACE.get(queue, timedelta()) for queue in DueQueue}
    late = [
        f"{queue} since {at:%Y-%m-%d %H:%M} UTC" for queue, line in lines.items() if (at := due.oldest(queue, line))
    ]
    fix = "A backlog drains by itself. Otherwise see 'oldest-due' in docs/runbook.md."
    yield finding("due work", not late, f"Overdue: {', '.join(late) or 'nothing'}.", fix)


def _intake() -> Iterator[Finding]:
    """Reports the current symptoms. They are warnings and not faults, as anyone can cause one by posting to a form."""
    found = attention.symptoms(OPERATOR, SYSTEM)
    yield from (Finding("intake", Level.WARNING, *describe(*one)) for one in found)
    if not found:
        yield Finding("intake", Level.OK, "No form or application shows signs of being broken.", "")
