"""Hands a claimed mail to the transport. It leaves at most once."""

from datetime import timedelta

from postfach import clock, wiring
from postfach.domain.address import Address
from postfach.domain.mail import Body, Mail
from postfach.domain.outcome import Outcome, Verdict
from postfach.domain.settings import SYSTEM_CONFIG, ScopeConfig
from postfach.domain.submission import File
from postfach.domain.values import Value
from postfach.rendering import mime
from postfach.transport.outgoing import Outgoing

# A throttled mail has not left, so a code tries again after each of these.
_PAUSES = (0.2, 0.4, 0.8, 1.6)


class Sender(Value):
    address: Address
    name: str


def sender_for(config: ScopeConfig | None) -> Sender:
    """Read when sending, so that a fixed setting frees the mail that it held."""
    config = config or SYSTEM_CONFIG
    settings = config.settings
    return Sender(settings.sender or wiring.current().environment.sender, settings.sender_name or config.site_name)


def attachments(mail: Mail, body: Body) -> dict[File, bytes | None]:
    wanted = () if mail.files_refused else body.files
    return {file: wiring.current().bucket.get(mail.event, file.number) for file in wanted}


def send(mail: Mail, body: Body, sender: Sender, attached: dict[File, bytes | None]) -> Outcome:
    current = wiring.current()
    to = current.environment.redirect_all_to or mail.to
    files = [(file.name, content or b"") for file, content in attached.items()]
    raw = mime.compose(mail, body, sender.address, sender.name, to, files, clock.now())
    outgoing = Outgoing(mail.id, mail.round, sender.address, to, raw)
    outcome = current.transport.send(outgoing)
    for pause in _PAUSES if mail.express else ():
        if outcome.verdict is not Verdict.THROTTLED or clock.now() + timedelta(seconds=pause) >= mail.deadline:
            break
        clock.sleep(pause)
        outcome = current.transport.send(outgoing)
    return outcome
