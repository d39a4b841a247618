"""The real `postfach dev`, in a process of its own."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from tests.harness.data.messages import Received

COMMAND = Path(sys.executable).parent / "postfach"


def eventually(probe, seconds=30):
    """For other processes, whose clock is real."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.02)
    return found


class Dev:
    def __init__(self, folder, config=None, *options, command=COMMAND, variables=None):
        self.folder, self._command, self._options = folder, command, options
        self._variables = {**os.environ, "POSTFACH_STATE": str(folder / "state"), **(variables or {})}
        if config is not None:
            (folder / "postfach.toml").write_text(config, encoding="utf-8")

    def __enter__(self):
        log = self.folder / "printed"
        with log.open("w") as out:
            words = [self._command, "dev", "--port", "0", "--tick", "1", *self._options]
            self.process = subprocess.Popen(words, cwd=self.folder, env=self._variables, stdout=out, stderr=out)
        eventually(lambda: "Mailbox" in self.printed or self.process.poll() is not None, 90)
        assert self.process.poll() is None, self.printed
        self.url = re.search(r"http://127.0.0.1:\d+", self.printed)[0]
        self.password = re.search(r"password (\S+)", self.printed)[1]
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGTERM)
        self.process.wait(30)

    @property
    def printed(self):
        return (self.folder / "printed").read_text()

    def run(self, *words):
        return subprocess.run(
            [self._command, *words], cwd=self.folder, env=self._variables, capture_output=True, text=True, check=False
        )

    def cli(self, *words):
        done = self.run("--local", "--json", *words)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def get(self, path):
        with urlopen(self.url + path) as answer:
            return answer.read()

    def submit(self, form, **fields):
        with urlopen(
            Request(f"{self.url}/f/{form}", urlencode(fields).encode(), {"Accept": "application/json"})
        ) as answer:
            return json.load(answer)["id"]

    def mails(self):
        newest = int(self.get("/mailbox/counts").split(b"-")[0])
        return [Received(None, self.get(f"/mailbox/{number + 1}/eml")) for number in range(newest)]

    def mail_with(self, text, seconds=30):
        return eventually(lambda: [mail for mail in self.mails() if text in mail.subject + mail.body], seconds)[0]
