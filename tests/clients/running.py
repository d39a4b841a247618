"""Starts the clients' programs, and reads what became of their mail."""

import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.harness.servers.dev import eventually

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(__file__).parent / "programs"
SENDMAIL = ROOT / "clients" / "sendmail"
PLUGIN = ROOT / "clients" / "wordpress" / "postfach.php"
PDF = bytes(range(256)) * 20
STORED = (200, b'{"id": "01ABC"}')


def run(*words, text="", **variables):
    """The program inherits no variable but PATH, so that no proxy or key of the developer's takes part."""
    variables = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "POSTFACH_CONFIG": os.devnull} | variables
    return subprocess.run(words, input=text, env=variables, capture_output=True, text=True, timeout=60, check=False)


def copies(dev, subject, count):
    """Waits for as many mails with this subject. Each recipient gets a copy."""

    def arrived():
        found = [mail for mail in dev.mails() if mail.subject == subject]
        return found if len(found) >= count else None

    return eventually(arrived)


def titled(dev, words):
    """Waits for a mail with these words in its subject. `Dev.mail_with` needs a text part in every mail."""
    return eventually(lambda: [mail for mail in dev.mails() if words in mail.subject])[0]


def hang(connection):
    """An answer that never comes: it waits until the client gives up."""
    connection.recv(1)


class Outcome(NamedTuple):
    returned: object
    # The messages of `wp_mail_failed`, and how often `wp_mail_succeeded` fired.
    failures: list[str]
    successes: int
    log: str


class WordPress:
    def __init__(self, folder, socket):
        self._content = folder / "content"
        self._constants = {"DB_HOST": f"localhost:{socket}", "WP_CONTENT_DIR": str(self._content)}

    def install(self):
        self.run("wp_install('Shop', 'ada', 'ada@example.org', false, '', 'secret');", {"WP_INSTALLING": True})
        (self._content / "mu-plugins").mkdir(parents=True)
        (self._content / "mu-plugins" / PLUGIN.name).symlink_to(PLUGIN)

    def run(self, code, constants):
        defined = {name: value for name, value in (self._constants | constants).items() if value is not None}
        done = run("php", PROGRAMS / "wordpress.php", text=json.dumps({"constants": defined, "code": code}))
        assert done.returncode == 0, done.stdout + done.stderr
        return Outcome(**json.loads(done.stdout), log=done.stderr)
