"""Real SMTP clients through `clients/smtp_relay.py`, over TLS that each of them verifies."""

import pytest

from tests.clients.running import PROGRAMS, copies, run
from tests.harness.servers.relay import Certificates, Relay

TEXT = "Grüße\n.\nEnde"
JARS = "/usr/share/java/javax.mail.jar:/usr/share/java/javax.activation.jar"


def written(subject):
    return f"From: app@shop.example.com\nTo: ada@example.org\nSubject: {subject}\n\n{TEXT}\n"


def swaks(port, tls, authority, key, subject):
    server = ["--server", f"127.0.0.1:{port}", "--ehlo", "client.example", "--tls-verify", "--tls-ca-path", authority]
    login = ["--tls-on-connect" if tls == "ssl" else "--tls", "--auth-user", "any", "--auth-password", key]
    envelope = ["--from", "app@shop.example.com", "--to", "ada@example.org,hidden@example.org"]
    return run("swaks", *server, *login, *envelope, "--data", "-", text=written(subject))


def msmtp(port, tls, authority, key, subject):
    server = ["--host=127.0.0.1", f"--port={port}", "--tls", f"--tls-trust-file={authority}"]
    login = [f"--tls-starttls={'off' if tls == 'ssl' else 'on'}", "--auth", "--user=any", f"--passwordeval=echo {key}"]
    return run("msmtp", *server, *login, "--read-envelope-from", "-t", "hidden@example.org", text=written(subject))


def phpmailer(*words):
    return run("php", PROGRAMS / "phpmailer.php", *words, text=TEXT)


def javamail(*words):
    return run("java", "--class-path", JARS, PROGRAMS / "JavaMail.java", *words, text=TEXT)


@pytest.mark.parametrize("tls", ["tls", "ssl"])
@pytest.mark.parametrize("client", [swaks, msmtp, phpmailer, javamail])
def test_a_mail_arrives_and_a_wrong_key_fails(dev, tmp_path, client, tls):
    certificates, subject = Certificates(tmp_path), f"{client.__name__} {tls}"
    with Relay(tmp_path, dev.url, *certificates.options, *(["--implicit-tls"] if tls == "ssl" else [])) as relay:
        server = (str(relay.port), tls, certificates.authority_file)
        done = client(*server, dev.key, subject)
        assert done.returncode == 0, done.stdout + done.stderr
        assert client(*server, "pf_wrong", subject).returncode != 0
        assert "535" in relay.printed
    for mail in copies(dev, subject, 2):
        assert mail.text.strip() == TEXT
        assert b"hidden@" not in mail.raw
