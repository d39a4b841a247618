"""Switching the receipt rule for `reply_domain` on and off. Another rule set is never deactivated or replaced."""

from typing import NamedTuple

from postfach.domain.errors import PostfachError
from postfach.domain.tenancy.actor import Actor
from postfach.foundation.topology import Environment
from postfach.transport.ses_receiving import SesReceiving


class Status(NamedTuple):
    is_listening: bool
    text: str
    fix: str = ""
    can_be_switched_on: bool = True


def status(actor: Actor, receiving: SesReceiving, environment: Environment) -> Status:
    actor.require_system_admin()
    if not receiving.rule_set:
        raise PostfachError("This stage has no receipt rule. Set reply_domain, and deploy it to AWS.")
    active, is_enabled = receiving.active_rule_set(), receiving.is_enabled()
    if is_enabled is None:
        fix = "Deploy once without reply_domain, and then with it."
        return Status(False, f"The rule is gone from the rule set {receiving.rule_set}.", fix, False)
    if active not in (None, receiving.rule_set):
        fix = f'Set reply_rule_set = "{active}" on the stage and deploy, which adds the rule to that set.'
        return Status(False, f"Another rule set, {active}, is active, and SES allows only one.", fix, False)
    if not (active and is_enabled):
        text = "The rule is switched off." if active else "No rule set is active."
        return Status(False, text, environment.command("listening on"))
    return Status(True, f"SES receives the mail for {environment.reply_domain}.")


def switch(actor: Actor, receiving: SesReceiving, environment: Environment, is_on: bool) -> None:
    found = status(actor, receiving, environment)
    if is_on and not found.can_be_switched_on:
        raise PostfachError(f"{found.text} {found.fix}")
    receiving.enable(is_on)
    if is_on and not receiving.active_rule_set():
        receiving.activate()
