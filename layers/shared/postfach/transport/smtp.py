"""Sends through an SMTP server, and sorts its replies into verdicts."""

import contextlib
import re
import smtplib
import ssl
from functools import cached_property, partial
from typing import Annotated, Literal

import msgspec

from postfach.domain.errors import PostfachError
from postfach.domain.jobs.outcome import Outcome, Verdict
from postfach.domain.values import Value
from postfach.foundation import clock
from postfach.foundation.topology import Environment
from postfach.transport import aws
from postfach.transport.outgoing import Envelope
from postfach.transport.secrets import Secrets, is_temporary

_TIMEOUT_SECONDS = 10
_GOODBYE_SECONDS = 2
_LOGIN_CODES = {530, 534, 535, 538}
# Replies about the set-up, which may come as late as after DATA.
_SET_UP_FAULTS = {
    # Gmail's and Microsoft's daily limits, and an account that Microsoft has blocked.
    re.compile(r"5\d\d (5\.4\.5|5\.7\.232|5\.7\.233|5\.1\.90|5\.7\.705)\b"): Verdict.ACCOUNT_FAULT,
    # The login may not send as this address.
    re.compile(r"553 5\.7\.1 .*(?i:sender address)|5\d\d (5\.2\.252|5\.7\.60|5\.1\.7|5\.1\.8)\b"): Verdict.SENDER_FAULT,
    # Such as "relaying denied", which may be about this recipient alone.
    re.compile(r"553 5\.7\.1\b"): Verdict.UNCLEAR_FAULT,
}


class SmtpServer(Value):
    host: Annotated[str, msgspec.Meta(pattern=r"^[^\s\x00]+\Z")]
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)] = 587


class SmtpLogin(SmtpServer, kw_only=True, forbid_unknown_fields=True):
    """The JSON in a stage's `smtp_secret`. A login always goes over verified TLS."""

    username: str
    password: str
    tls: Literal["starttls", "implicit"] | None = None

    @property
    def encryption(self) -> str:
        return self.tls or ("implicit" if self.port == 465 else "starttls")


class Smtp:
    name = "smtp"

    def __init__(self, environment: Environment, secrets: Secrets) -> None:
        self._environment, self._secrets = environment, secrets

    def _server(self) -> SmtpServer:
        """The SMTP server and its login.

        They are read for each mail, so that a corrected password is used without a new deployment.
        """
        if self._environment.plain_smtp:
            host, _, port = self._environment.plain_smtp.rpartition(":")
            return SmtpServer(host, int(port))
        return msgspec.json.decode(self._secrets.read(self._environment.smtp_secret), type=SmtpLogin, strict=False)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        """The TLS context, built once: loading the trusted certificates takes about 25 ms of CPU, too much per mail."""
        return ssl.create_default_context()

    def send(self, envelope: Envelope) -> Outcome:
        try:
            server = self._server()
        except (*aws.ERRORS, PostfachError, msgspec.DecodeError) as error:
            if isinstance(error, aws.ERRORS) and is_temporary(error):
                return Outcome(Verdict.TEMPORARY, f"smtp_secret could not be read: {error}")
            return Outcome(Verdict.ACCOUNT_FAULT, f"smtp_secret cannot be used: {error}")
        with contextlib.ExitStack() as cleanup:
            try:
                connection = self._open(server, envelope.sender.domain, cleanup)
            except smtplib.SMTPResponseException as error:
                return _reply(error.smtp_code, error.smtp_error, permanent=Verdict.ACCOUNT_FAULT)
            except (ssl.SSLEOFError, smtplib.SMTPServerDisconnected) as error:
                return Outcome(Verdict.TEMPORARY, str(error))
            except (UnicodeError, ssl.SSLError, smtplib.SMTPException) as error:
                return Outcome(Verdict.ACCOUNT_FAULT, str(error))
            except OSError as error:
                return Outcome(Verdict.TEMPORARY, str(error))
            return _transfer(connection, envelope)

    def _open(self, server: SmtpServer, own_name: str, cleanup: contextlib.ExitStack) -> smtplib.SMTP:
        tls = server.encryption if isinstance(server, SmtpLogin) else None
        connect = partial(smtplib.SMTP_SSL, context=self._tls) if tls == "implicit" else smtplib.SMTP
        connection = connect(server.host, server.port, own_name, timeout=_TIMEOUT_SECONDS)
        cleanup.callback(_leave, connection)
        if tls == "starttls":
            connection.starttls(context=self._tls)
        connection.ehlo_or_helo_if_needed()
        if isinstance(server, SmtpLogin):
            connection.login(server.username, server.password)
        return connection


def _transfer(connection: smtplib.SMTP, envelope: Envelope) -> Outcome:
    on_silence = Verdict.TEMPORARY
    try:
        # Only a mail that came as raw MIME can hold bytes beyond ASCII.
        is_8bit = not envelope.raw.isascii() and connection.has_extn("8bitmime")
        code, text = connection.mail(envelope.sender, ["BODY=8BITMIME"] if is_8bit else [])
        if code >= 300:
            # The server has seen nothing but the sender yet.
            return _reply(code, text, permanent=Verdict.SENDER_FAULT)
        code, text = connection.rcpt(envelope.to)
        if code >= 300:
            return _reply(code, text)
        # Not `connection.data`, whose errors do not tell whether the message had been sent by then.
        code, text = connection.docmd("DATA")
        if code != 354:
            return _reply(code, text) if code >= 400 else Outcome(Verdict.TEMPORARY, f"DATA got the reply {code}.")
        # Wait as long as possible: a server may scan the mail before it answers, and giving up early sends it twice.
        assert connection.sock
        connection.sock.settimeout(max(1, (envelope.answer_by - clock.now()).total_seconds()))
        # A dot that begins a line is doubled, as a line of one dot ends the message.
        connection.send(envelope.raw.replace(b"\n.", b"\n..").removesuffix(b"\r\n") + b"\r\n.\r\n")
        on_silence = Verdict.UNKNOWN
        code, text = connection.getreply()
    except OSError as error:
        return Outcome(on_silence, str(error))
    if code // 100 not in (2, 4, 5):
        return Outcome(Verdict.UNKNOWN, "The server's reply has no valid code.")
    return _reply(code, text)


def _reply(code: int, text: bytes | str, permanent: Verdict = Verdict.REFUSED) -> Outcome:
    answer = f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}"
    if code in _LOGIN_CODES:
        return Outcome(Verdict.ACCOUNT_FAULT, answer)
    permanent = next((verdict for pattern, verdict in _SET_UP_FAULTS.items() if pattern.match(answer)), permanent)
    return Outcome({2: Verdict.ACCEPTED, 5: permanent}.get(code // 100, Verdict.TEMPORARY), answer)


def _leave(connection: smtplib.SMTP) -> None:
    # The mail's fate is decided by now, whatever the server does.
    with contextlib.closing(connection), contextlib.suppress(OSError):
        if connection.sock:
            connection.sock.settimeout(_GOODBYE_SECONDS)
        connection.quit()
