"""`clients/smtp_relay.py` in a process of its own, and certificates for it."""

import re
import smtplib
import ssl
import subprocess
import sys
from pathlib import Path

import trustme

from tests.harness.servers.dev import eventually

PROGRAM = Path(__file__).parents[3] / "clients" / "smtp_relay.py"
_WITH_LIMITS = (
    "import sys; sys.path.insert(0, {!r}); import smtp_relay; vars(smtp_relay).update({!r}); smtp_relay.main()"
)


class Certificates:
    def __init__(self, folder):
        self._authority = trustme.CA()
        self.authority_file, self.file, self.key_file = (folder / f"{name}.pem" for name in ("ca", "cert", "key"))
        self._authority.cert_pem.write_to_path(self.authority_file)
        self.trust = ssl.create_default_context(cafile=self.authority_file)
        self.options = ["--cert", self.file, "--key", self.key_file]
        self.renew()

    def renew(self, with_key=True):
        issued = self._authority.issue_cert("127.0.0.1", "localhost", common_name="127.0.0.1")
        issued.cert_chain_pems[0].write_to_path(self.file)
        if with_key:
            issued.private_key_pem.write_to_path(self.key_file)


class Relay:
    """`limits` replace the program's constants, so that no test waits for the real ones."""

    def __init__(self, folder, url, *options, **limits):
        self._log = folder / "relay.log"
        program = ["-c", _WITH_LIMITS.format(str(PROGRAM.parent), limits)] if limits else [PROGRAM]
        with self._log.open("w") as out:
            words = [sys.executable, *program, "--listen", "127.0.0.1:0", *options]
            self.process = subprocess.Popen(words, env={"POSTFACH_URL": url}, stdout=out, stderr=out)
        eventually(lambda: "Listening" in self.printed or self.process.poll() is not None)
        self.port = int(found[1]) if (found := re.search(r"Listening on \S+:(\d+)", self.printed)) else None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)

    @property
    def printed(self):
        return self._log.read_text()

    @property
    def peak_megabytes(self):
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) * 1024 / 1e6

    def connect(self, key=None, starttls=None):
        client = smtplib.SMTP("127.0.0.1", self.port, "client.example", timeout=20)
        if starttls:
            client.starttls(context=starttls)
        client.ehlo()
        if key:
            client.login("any", key)
        return client
