#!/usr/bin/env python3
"""An SMTP server that hands each mail to Postfach. It needs aiosmtpd 1.4. See docs/clients.md.

It has no queue: a mail gets its 250 only once Postfach has stored it. The password is a site's sending key.
"""

import argparse
import asyncio
import contextlib
import hashlib
import http.client
import ipaddress
import json
import logging
import mmap
import os
import re
import secrets
import signal
import socket
import ssl
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session

# Postfach takes requests of 4,600,000 bytes, which hold the recipients too.
MAX_MAIL_BYTES = 4_580_000
MAX_RECIPIENTS = 50
# What all mails in memory may have together. A small mail is taken even then.
MAX_HELD_BYTES, SMALL_MAIL_BYTES = 48_000_000, 100_000
MAX_CONNECTIONS, MAX_CONNECTIONS_PER_ADDRESS = 200, 50
# Some clients try each mechanism in turn, so this is two logins.
MAX_AUTH_COMMANDS = 4
MAX_WRONG_KEYS_PER_ADDRESS, MAX_ADDRESSES_WITH_WRONG_KEYS, WRONG_KEY_SECONDS = 10, 1000, 600
LOGIN_SECONDS, IDLE_SECONDS = 30, 120
# Keycloak and Nextcloud wait ten seconds for a reply.
ANSWER_SECONDS = 8
# The seconds before each try of a request. The second follows at once, as a kept connection may have been closed.
PAUSES = (0, 0, 1)
# An older connection to Postfach is not used again, as a router may have dropped it without a word.
KEEP_ALIVE_SECONDS = 30

CRLF, END_OF_DATA = b"\r\n", b"\r\n.\r\n"
WRONG_KEY = "535 5.7.8 The password is no sending key of this Postfach."

log = logging.getLogger("smtp_relay")


class Answer(NamedTuple):
    # 0 if there was no answer.
    status: int
    said: dict[str, Any]

    @property
    def is_final(self) -> bool:
        return 0 < self.status < 500 and self.status not in (408, 429)

    @property
    def cause(self) -> str:
        """Postfach's own words, as one line that fits into an SMTP reply."""
        usual = f"Postfach answered {self.status}." if self.status else "Postfach cannot be reached."
        return re.sub(r"[^ -~]", "?", str(self.said.get("message") or usual))[:450]


class Postfach:
    """Postfach's API. Its requests run in threads, each of which keeps a connection open."""

    def __init__(self, url: str) -> None:
        self._url = urlsplit(url)
        self._threads = ThreadPoolExecutor(MAX_CONNECTIONS)
        self._kept = threading.local()
        self._tls = ssl.create_default_context() if self._url.scheme == "https" else None

    async def check(self, key: str) -> Answer:
        """Asks a question that changes nothing, and that only a sending key may ask."""
        return await self._ask("GET", "/v1/accounts?email=relay@example.com", {"Authorization": f"Bearer {key}"}, [])

    async def send(self, key: str, envelope: Envelope, mail: memoryview) -> Answer:
        head = bytes(mail[:64_000]).partition(b"\r\n\r\n")[0]
        fields = {"to": ",".join(sorted(set(envelope.rcpt_tos)))}
        if not re.search(rb"(?im)^From:(.*\n[ \t])*.*@[\w-]+\.", head):
            fields["default_from"] = str(envelope.mail_from)
        # Without a Message-ID, the same bytes may well be a second mail, such as the same warning an hour later.
        identity = hashlib.sha256(json.dumps(fields).encode())
        identity.update(mail if re.search(rb"(?im)^Message-ID:\s*<", head) else secrets.token_bytes())

        boundary = secrets.token_hex(16)
        part = f"--{boundary}\r\nContent-Disposition: form-data; name="
        before = "".join(f'{part}"{name}"\r\n\r\n{value}\r\n' for name, value in fields.items())
        before += f'{part}"message"; filename="message.mime"\r\n\r\n'
        body = [memoryview(before.encode()), mail, memoryview(f"\r\n--{boundary}--\r\n".encode())]
        headers = {
            "Authorization": f"Bearer {key}",
            "Idempotency-Key": identity.hexdigest(),
            "Content-Type": f"multipart/form-data; boundary={boundary}",
            "Content-Length": str(sum(map(len, body))),
        }
        return await self._ask("POST", "/v3/smtp/messages.mime", headers, body)

    async def _ask(self, method: str, path: str, headers: dict[str, str], body: Sequence[memoryview]) -> Answer:
        answer, loop = Answer(0, {}), asyncio.get_running_loop()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(ANSWER_SECONDS):
                for pause in PAUSES:
                    await asyncio.sleep(pause)
                    answer = await loop.run_in_executor(self._threads, self._request, method, path, headers, body)
                    if answer.is_final:
                        break
        return answer

    def _request(self, method: str, path: str, headers: dict[str, str], body: Sequence[memoryview]) -> Answer:
        connection = self._connection()
        try:
            connection.request(method, self._url.path.rstrip("/") + path, iter(body) if body else None, headers)
            response = connection.getresponse()
            text = response.read()
        except (OSError, http.client.HTTPException) as error:
            log.warning("Postfach gave no answer: %s", error)
            connection.close()
            return Answer(0, {})
        try:
            return Answer(response.status, {**json.loads(text)})
        except (ValueError, TypeError):
            return Answer(response.status, {})

    def _connection(self) -> http.client.HTTPConnection:
        kept = vars(self._kept)
        if not kept:
            kept["connection"] = (
                http.client.HTTPSConnection(self._url.netloc, timeout=ANSWER_SECONDS, context=self._tls)
                if self._tls
                else http.client.HTTPConnection(self._url.netloc, timeout=ANSWER_SECONDS)
            )
        elif time.monotonic() > kept["used_at"] + KEEP_ALIVE_SECONDS:
            kept["connection"].close()
        kept["used_at"] = time.monotonic()
        connection: http.client.HTTPConnection = kept["connection"]
        return connection


class Logins:
    """Checks keys with Postfach, and stops an address that guesses. A key that has worked here is never stopped."""

    def __init__(self, postfach: Postfach) -> None:
        self._postfach = postfach
        # Both hold only hashes.
        self._right = set[bytes]()
        self._wrong_by_address = defaultdict[str, set[bytes]](set)
        self._forget_at = 0.0

    async def refusal(self, address: str, key: str) -> str | None:
        """The reply that refuses this login, or None if the key may send."""
        if time.monotonic() > self._forget_at:
            self._wrong_by_address.clear()
            self._forget_at = time.monotonic() + WRONG_KEY_SECONDS
        hashed, wrong = hashlib.sha256(key.encode()).digest(), self._wrong_by_address.get(address, ())
        if hashed in wrong or not re.fullmatch(r"[A-Za-z0-9_-]{1,200}", key):
            return WRONG_KEY
        is_guessing = len(wrong) >= MAX_WRONG_KEYS_PER_ADDRESS
        if hashed not in self._right and (is_guessing or len(self._wrong_by_address) >= MAX_ADDRESSES_WITH_WRONG_KEYS):
            return "454 4.7.0 Too many wrong keys. Try again in ten minutes."
        answer = await self._postfach.check(key)
        if answer.status == 200 and "accounts" in answer.said:
            self._right.add(hashed)
            return None
        if answer.status in (401, 403) and "errors" in answer.said:
            self._wrong_by_address[address].add(hashed)
            return WRONG_KEY
        return f"454 4.7.0 The key cannot be checked now. {answer.cause}"


class Certificate:
    """A certificate and its key, which are read again when a handshake finds that their files have changed."""

    def __init__(self, *files: Path) -> None:
        self._files = files
        self._stamps, self._newest = self._file_stamps(), self._load()
        self.context = self._newest
        self.context.sni_callback = self._choose

    def _choose(self, connection: ssl.SSLObject | ssl.SSLSocket, *_: object) -> None:
        try:
            if (stamps := self._file_stamps()) != self._stamps:
                self._stamps, self._newest = stamps, self._load()
                log.info("The certificate is renewed.")
        except OSError as error:
            # A renewal may have written one file and not yet the other.
            log.warning("The earlier certificate stays in use: %s", error)
        connection.context = self._newest

    def _file_stamps(self) -> list[tuple[int, int]]:
        return [(found.st_ino, found.st_ctime_ns) for found in map(Path.stat, self._files)]

    def _load(self) -> ssl.SSLContext:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(self._files[0], self._files[1])
        return context


class Relay:
    """What all connections share. aiosmtpd calls the methods whose names begin with `handle_`."""

    def __init__(self, postfach: Postfach) -> None:
        self.postfach, self.logins = postfach, Logins(postfach)
        self.connections = set["Connection"]()

    @property
    def held_bytes(self) -> int:
        return sum(connection.held_bytes for connection in self.connections)

    def has_room_for(self, address: str) -> bool:
        own = [connection for connection in self.connections if connection.address == address]
        return len(self.connections) < MAX_CONNECTIONS and len(own) < MAX_CONNECTIONS_PER_ADDRESS

    async def handle_RCPT(self, _: SMTP, session: Session, envelope: Envelope, address: str, *options: object) -> str:
        if len(envelope.rcpt_tos) >= MAX_RECIPIENTS:
            return f"452 4.5.3 A mail may have {MAX_RECIPIENTS} recipients."
        envelope.rcpt_tos.append(address)
        return "250 2.1.5 OK"

    async def handle_exception(self, error: Exception) -> str:
        # An error's text could quote a key or a mail.
        log.warning("A connection had a %s.", type(error).__name__)
        return "451 4.3.0 The relay had an error."


class Connection(SMTP):
    """One client's connection."""

    def __init__(self, relay: Relay, starttls: ssl.SSLContext | None) -> None:
        super().__init__(
            relay,
            hostname=socket.gethostname(),
            ident="Postfach",
            data_size_limit=MAX_MAIL_BYTES,
            timeout=IDLE_SECONDS,
            tls_context=starttls,
            auth_require_tls=starttls is not None,
            authenticator=_unchecked,
            command_call_limit={"AUTH": MAX_AUTH_COMMANDS, "*": 2**62},
        )
        self._relay, self.address, self._key = relay, "", ""
        # The size of the mail that is being received or handed on.
        self.held_bytes = 0

    async def _handle_client(self) -> None:
        assert self.transport
        self.address = self.transport.get_extra_info("peername")[0]
        if not self._relay.has_room_for(self.address):
            await self.push("421 4.3.2 There are too many connections.")
            return self.transport.close()
        self._relay.connections.add(self)
        login_deadline = self.loop.call_later(LOGIN_SECONDS, self._close_unless_logged_in)
        try:
            await super()._handle_client()
        finally:
            login_deadline.cancel()
            self._relay.connections.remove(self)

    def _close_unless_logged_in(self) -> None:
        if isinstance(self.transport, asyncio.WriteTransport) and not self._key:
            # Closing would wait for a client that reads no replies.
            self.transport.abort()

    async def auth_PLAIN(self, server: SMTP, words: list[str]) -> AuthResult:
        return await self._checked(await super().auth_PLAIN(server, words))

    async def auth_LOGIN(self, server: SMTP, words: list[str]) -> AuthResult:
        return await self._checked(await super().auth_LOGIN(server, words))

    async def _checked(self, unchecked: AuthResult) -> AuthResult:
        if not unchecked.auth_data:
            return unchecked
        key = unchecked.auth_data.password.decode(errors="replace").strip()
        if refusal := await self._relay.logins.refusal(self.address, key):
            log.warning("%s could not log in: %s", self.address, refusal)
            return AuthResult(success=False, handled=False, message=refusal)
        self._key = key
        return AuthResult(success=True)

    async def smtp_MAIL(self, arg: str | None) -> None:
        if self._key:
            # RFC 4954 lets a client add AUTH=, which aiosmtpd would refuse.
            await super().smtp_MAIL(arg and re.sub(r"(?i) AUTH=\S+", "", arg))
        else:
            await self.push("530 5.7.0 Log in first, with a sending key as the password.")

    async def smtp_DATA(self, arg: str) -> None:
        """Takes a mail into one buffer. aiosmtpd would keep each line apart, and refuse long ones."""
        if not (self.envelope and self.envelope.rcpt_tos):
            await self.push("503 5.5.1 Name a recipient first.")
            return
        await self.push("354 End the mail with a line that is one dot.")
        envelope, self.envelope = self.envelope, Envelope()
        # A mapping takes memory only as it is filled, and gives all of it back.
        buffer = mmap.mmap(-1, MAX_MAIL_BYTES + len(CRLF))
        refusal = await self._receive(buffer)
        reply = refusal or await self._hand_on(envelope, memoryview(buffer)[: buffer.tell() - len(CRLF)])
        self.held_bytes = 0
        await self.push(reply)

    async def _receive(self, buffer: mmap.mmap) -> str | None:
        """Reads up to the mail's end, and gives the reply that refuses the mail if there was no room for it."""
        refusal, latest = None, CRLF
        while not latest.endswith(END_OF_DATA):
            try:
                piece = await self._reader.readuntil(b"." + CRLF)
            except asyncio.LimitOverrunError as overrun:
                piece = await self._reader.read(overrun.consumed)
            self._reset_timeout()
            # A client adds a dot to each line that begins with one. The last line's dot goes the same way.
            text = (latest[-len(CRLF) :] + piece).replace(CRLF + b".", CRLF)[len(CRLF) :]
            latest = (latest + piece)[-len(END_OF_DATA) :]
            if not (refusal := refusal or self._lack_of_room(self.held_bytes + len(text))):
                self.held_bytes += buffer.write(text)
        return refusal

    def _lack_of_room(self, size: int) -> str | None:
        if size > MAX_MAIL_BYTES + len(CRLF):
            return f"552 5.3.4 A mail may have {MAX_MAIL_BYTES:,} bytes, which hold about 3.2 MB of files."
        if size > SMALL_MAIL_BYTES and self._relay.held_bytes - self.held_bytes + size > MAX_HELD_BYTES:
            return "452 4.3.1 The relay has no room for a large mail now."
        return None

    async def _hand_on(self, envelope: Envelope, mail: memoryview) -> str:
        answer = await self._relay.postfach.send(self._key, envelope, mail)
        if answer.status == 200 and "id" in answer.said:
            log.info("%s sent the mail %s.", self.address, answer.said["id"])
            return f"250 2.0.0 Stored as {answer.said['id']}"
        # Postfach's words may quote the mail, so only the client gets them.
        log.warning("%s's mail was not stored: status %s.", self.address, answer.status)
        is_refused = answer.is_final and answer.status >= 400 and "message" in answer.said
        return f"554 5.6.0 {answer.cause}" if is_refused else f"451 4.3.0 {answer.cause}"


def _unchecked(_: SMTP, session: Session, envelope: Envelope, mechanism: str, login: LoginPassword) -> AuthResult:
    """Hands a login on to be checked. aiosmtpd would take an authenticator that awaits anything for a success."""
    return AuthResult(success=False, auth_data=login)


async def serve(relay: Relay, host: str, port: int, tls: ssl.SSLContext | None, is_implicit: bool) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stopping.set)
    if is_implicit:
        server = await loop.create_server(
            lambda: Connection(relay, None), host, port, ssl=tls, ssl_handshake_timeout=LOGIN_SECONDS
        )
    else:
        server = await loop.create_server(lambda: Connection(relay, tls), host, port)
    log.info("Listening on %s:%s.", *server.sockets[0].getsockname()[:2])
    await stopping.wait()
    server.close()
    # The mails that are under way still get their answers.
    deadline = loop.time() + ANSWER_SECONDS + 1
    while relay.held_bytes and loop.time() < deadline:
        await asyncio.sleep(0.05)


def is_loopback(host: str) -> bool:
    return all(ipaddress.ip_address(found[4][0]).is_loopback for found in socket.getaddrinfo(host, None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Set POSTFACH_URL to the stack's ApiUrl.")
    parser.add_argument("--listen", default="127.0.0.1:2525", metavar="HOST:PORT")
    parser.add_argument("--cert", type=Path, metavar="FILE", help="the certificate with its chain, for STARTTLS")
    parser.add_argument("--key", type=Path, metavar="FILE", help="the certificate's private key")
    parser.add_argument("--implicit-tls", action="store_true", help="begin with TLS, as on port 465")
    options, url = parser.parse_args(), os.environ.get("POSTFACH_URL", "")
    listen = re.fullmatch(r"\[?(.+?)\]?:(\d{1,5})", options.listen)
    if not listen:
        parser.error("Write --listen as HOST:PORT, such as 0.0.0.0:587.")
    if not re.fullmatch(r"https://[^/]+(/.*)?|http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?(/.*)?", url):
        parser.error("Set POSTFACH_URL to https://…, or to http://127.0.0.1:PORT for postfach dev.")
    if bool(options.cert) != bool(options.key) or (options.implicit_tls and not options.cert):
        parser.error("TLS needs both --cert and --key.")

    logging.basicConfig(format="%(message)s", level=logging.INFO)
    # aiosmtpd logs what clients send.
    logging.getLogger("mail.log").disabled = True
    try:
        if not (options.cert or is_loopback(listen[1])):
            parser.error("Beyond loopback, keys would travel in the clear. Give --cert and --key.")
        tls = Certificate(options.cert, options.key).context if options.cert else None
        asyncio.run(serve(Relay(Postfach(url)), listen[1], int(listen[2]), tls, options.implicit_tls))
    except (OSError, OverflowError) as error:
        parser.exit(1, f"The relay cannot start: {error}\n")


if __name__ == "__main__":
    main()
