"""`clients/sendmail`, as PHP, Ruby, Symfony and cron call it."""

import os
import shutil

import pytest

from tests.clients.running import SENDMAIL, STORED, copies, run
from tests.harness.servers.dev import eventually

# PHP's mail() counts both as sent.
SENT = (0, 75)


def written(subject):
    head = f"From: app@shop.example.com\nTo: ada@example.org\nSubject: {subject}\n"
    return head + "Content-Type: text/plain; charset=UTF-8\n\nGrüße\n.\nEnde\n"


MAIL = written("Any")


@pytest.fixture
def sendmail(settings):
    return lambda *words, text=MAIL, **more: run(SENDMAIL, *words, text=text, **settings | more)


@pytest.fixture
def php_mail(settings):
    def send(subject, **more):
        code = f"exit(mail('ada@example.org', '{subject}', 'Hi', 'Bcc: hidden@example.org', '-fwww-data') ? 0 : 1);"
        return run("php", f'-dsendmail_path="{SENDMAIL} -t -i"', "-r", code, **settings | more)

    return send


def test_phps_mail_without_a_sender_arrives_from_the_default_one(php_mail, dev):
    assert php_mail("From PHP").returncode == 0
    for mail in copies(dev, "From PHP", 2):
        assert mail.mailbox("From") == ("Bäckerei", "post@shop.example.com")
        assert b"hidden@" not in mail.raw


def test_phps_mail_returns_false_for_a_refused_mail(php_mail):
    done = php_mail("Refused", POSTFACH_KEY="pf_wrong")
    assert done.returncode == 1
    assert "Postfach answered 40" in done.stderr


@pytest.mark.parametrize(
    ("flags", "count"),
    [
        ("-ti", 1),
        ("-t -oi -f app@shop.example.com bea@example.org", 2),
        ("-i -fapp@shop.example.com bea@example.org cy@example.org", 2),
        ("-i -f app@shop.example.com -- bea@example.org", 1),
        ("bea@example.org -fapp@shop.example.com", 1),
        ("bea@example.org -f app@shop.example.com cy@example.org -t", 3),
    ],
)
def test_it_takes_the_flags_of_php_symfony_and_ruby(sendmail, dev, flags, count):
    done = sendmail(*flags.split(), text=written(flags))
    assert done.returncode == 0, done.stderr
    assert [mail.text for mail in copies(dev, flags, count)] == ["Grüße\n.\nEnde\n"] * count
    assert not any("app@" in mail["to"] for mail in dev.cli("mails", "list", "a"))


def test_a_piped_line_with_a_colon_is_the_mails_text(sendmail, dev):
    assert sendmail("ops@example.org", text="Fehler: Platte ist voll\n").returncode == 0
    assert eventually(
        lambda: [mail for mail in dev.mails() if mail.raw.endswith(b"\r\n\r\nFehler: Platte ist voll\r\n")]
    )


def test_crons_mail_arrives_without_its_environment(sendmail, dev):
    text = "From: root (Cron Daemon)\nTo: ops@example.org\nSubject: Cron <root@web>\nX-Cron-Env: <A=secret>\n\nDone\n"
    assert sendmail("-FCronDaemon", "-i", "-B8BITMIME", "-oem", "ops@example.org", text=text).returncode == 0
    (mail,) = copies(dev, "Cron <root@web>", 1)
    assert mail.mailbox("From") == ("Bäckerei", "post@shop.example.com")
    assert b"secret" not in mail.raw


@pytest.mark.parametrize(
    ("words", "more", "cause"),
    [
        (["-bs"], {}, "no SMTP"),
        (["-q"], {}, "-q is not supported"),
        (["-f"], {}, "needs a value"),
        (["-i"], {}, "Name a recipient"),
        (["-FCronDaemon", "root"], {}, "Invalid `to` field"),
        (["-t"], {"POSTFACH_URL": ""}, "POSTFACH_URL"),
        (["-t"], {"POSTFACH_KEY": ""}, "POSTFACH_KEY"),
        (["-t"], {"POSTFACH_KEY": 'pf_a"\nverbose'}, "POSTFACH_KEY"),
    ],
)
def test_it_fails_loudly(sendmail, words, more, cause):
    done = sendmail(*words, **more)
    assert done.returncode not in SENT
    assert cause in done.stderr


def test_it_reads_its_settings_from_a_file(settings, dev, tmp_path):
    url, key, sender = settings.values()
    config = tmp_path / "postfach.conf"
    config.write_text(f'# Mail\r\nPOSTFACH_URL="{url}/"\r\nPOSTFACH_KEY={key}\nPOSTFACH_FROM={sender}', "utf-8")
    done = run(SENDMAIL, "ada@example.org", text="Subject: From a file\n\nHi\n", POSTFACH_CONFIG=str(config))
    assert done.returncode == 0, done.stderr
    assert copies(dev, "From a file", 1)[0].mailbox("From") == ("Bäckerei", "post@shop.example.com")


def test_the_key_is_in_none_of_curls_arguments_and_no_file_is_left(scripted, sendmail, dev, tmp_path):
    (spy := tmp_path / "curl").write_text(f'#!/bin/sh\necho "$@" >"$0.words"\nexec {shutil.which("curl")} "$@"\n')
    spy.chmod(0o755)
    (temporary := tmp_path / "a;b,c").mkdir()
    scripted.answers = [STORED]
    assert sendmail("-t", PATH=f"{tmp_path}:{os.environ['PATH']}", TMPDIR=str(temporary)).returncode == 0
    assert scripted.calls[0].headers["Authorization"] == f"Bearer {dev.key}"
    assert dev.key not in (tmp_path / "curl.words").read_text("utf-8")
    assert list(temporary.iterdir()) == []


def test_a_recipient_stays_text_whatever_curl_would_make_of_it(scripted, sendmail, tmp_path):
    (file := tmp_path / "private").write_text("Private")
    recipients = [f"@{file}", f"<{file}", "team: a@example.org;type=x", "-o@example.org"]
    scripted.answers = [STORED]
    sendmail("--", *recipients)
    assert f'name="to"\r\n\r\n{",".join(recipients)}\r\n'.encode() in scripted.calls[0].body


def test_it_repeats_a_broken_or_throttled_request_with_one_idempotency_key(scripted, sendmail):
    scripted.answers = [lambda connection: None, 429, STORED]
    assert sendmail("-t").returncode == 0
    assert len(scripted.calls) == 3
    assert len({call.headers["Idempotency-Key"] for call in scripted.calls}) == 1
    assert MAIL.encode() in scripted.calls[2].body


@pytest.mark.parametrize(
    "answers", [[(503, b'{"message": "Down"}')] * 3, [(200, b"<html>")], [(307, {"Location": "/elsewhere"})]]
)
def test_no_other_answer_than_an_id_counts_as_sent(scripted, sendmail, answers):
    scripted.answers = [*answers, STORED]
    done = sendmail("-t")
    assert done.returncode not in SENT
    assert f"Postfach answered {answers[0][0]}" in done.stderr
    assert len(scripted.calls) == len(answers)
