"""The commands that switch the receiving of replies on and off."""

import typer

from postfach.cli import output, target
from postfach.operations.mail import listening

commands = typer.Typer()


@commands.command()
def status() -> None:
    """Say whether SES receives the mail for reply_domain."""
    found = listening.status(target.connect(), target.wired().receiving, target.wired().environment)
    output.result({"is_listening": found.is_listening, "text": found.text}, f"{found.text} {found.fix}".strip())


@commands.command()
def on() -> None:
    """Switch the receipt rule on, and activate its rule set if no other is active."""
    listening.switch(target.connect(), target.wired().receiving, target.wired().environment, is_on=True)
    status()


@commands.command()
def off() -> None:
    """Switch the receipt rule off. SES then refuses that mail, and bills none of it."""
    listening.switch(target.connect(), target.wired().receiving, target.wired().environment, is_on=False)
    status()
