"""`postfach dev`, as a process."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.servers.dev import Dev, eventually

CONFIG = """
[tenants.a]
notify = ["office@example.com"]
[tenants.a.sites.s.forms.f]
[tenants.a.sites.s.forms.bouncing]
notify = ["bounce@simulator.amazonses.com"]
"""


def children(process):
    listed = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True, check=True).stdout
    return [int(pid) for pid, parent in map(str.split, listed.splitlines()) if int(parent) == process.pid]


def described(pid, column):
    words = ["ps", "-ww", "-o", f"{column}=", "-p", str(pid)]
    return subprocess.run(words, capture_output=True, text=True, check=False).stdout.strip()


def is_gone(pid):
    return described(pid, "stat")[:1] in ("", "Z")


def test_the_selftest_passes_and_says_what_it_cannot_show(tmp_path):
    with Dev(tmp_path, CONFIG) as dev:
        steps = dev.cli("selftest", "--from", "app@example.org")
    assert [step["step"] for step in steps if step["result"] != "ok"] == ["checksum"]


def test_it_runs_everything_keeps_its_data_and_leaves_no_process_behind(tmp_path):
    # With these, any call that got past the emulator's settings would fail.
    foreign = {"AWS_PROFILE": "nowhere", "AWS_ENDPOINT_URL_DYNAMODB": "http://127.0.0.1:1"}
    with Dev(tmp_path, CONFIG, variables=foreign) as dev:
        assert dev.get("/healthz") == b"ok"
        with ThreadPoolExecutor(8) as pool:
            submissions = list(pool.map(lambda n: dev.submit("f", message=f"Number {n}."), range(8)))
        assert [dev.mail_with(f"Number {n}.").message["References"][1:27] for n in range(8)] == submissions

        _, url, _, header, _, body = shlex.split(re.search("curl .*", dev.printed)[0])
        with urlopen(Request(url, body.encode(), dict([header.split(": ")]))):
            assert dev.mail_with(json.loads(body)["data"]["code"]).message["To"] == "ada@example.org"

        dev.submit("bouncing", message="Hello")
        eventually(lambda: "ALERT postfach-local: A notification bounced" in dev.printed)
        assert b"A notification bounced" in dev.get("/mailbox")
        assert "already running" in dev.run("dev", "--port", "0").stderr
        started = children(dev.process)
    assert dev.process.returncode == 0
    assert len(started) > 5
    assert all(map(is_gone, started))

    with dev:
        assert len(dev.cli("submissions", "list", "a")) == 9
        last = dev.submit("f", message="After the restart")
        assert dev.mail_with("After the restart").raw == dev.mails()[0].raw
        started = children(dev.process)
        dev.process.kill()
    eventually(lambda: all(map(is_gone, started)))
    with dev:
        assert dev.cli("submissions", "show", last)["fields"] == [["message", "After the restart"]]


def test_it_is_not_healthy_without_its_emulator(tmp_path):
    with Dev(tmp_path, CONFIG) as dev:
        (emulator,) = [pid for pid in children(dev.process) if "emulator" in described(pid, "args")]
        os.kill(emulator, signal.SIGKILL)
        eventually(lambda: is_gone(emulator))
        with pytest.raises(HTTPError, match="503"):
            dev.get("/healthz")


def test_a_taken_port_or_a_bad_file_gives_one_sentence(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = Dev(tmp_path).run("dev", "--port", str(port))
    assert done.returncode == 1
    assert done.stderr == f"Port {port} cannot be used: address already in use. Choose another with --port.\n"
    done = Dev(tmp_path, "[tenants.a]\nnotfy = []").run("dev")
    assert done.returncode == 1
    assert done.stderr == "postfach.toml: Unknown key 'notfy' in [tenants.a]. Did you mean 'notify'?\n"


def test_a_body_that_lambda_would_not_take_gets_the_gateways_bare_answer(tmp_path):
    def post(megabytes):
        body = multipart([("message", "a")], [("cv", "cv.pdf", bytes(int(megabytes * 2**20)))])
        request = Request(f"{dev.url}/f/acme-contact", body, {"Content-Type": MULTIPART, "Origin": dev.url})
        with pytest.raises(HTTPError) as refusal:
            urlopen(request)
        return refusal.value.code, "Access-Control-Allow-Origin" in refusal.value.headers, json.load(refusal.value)

    with Dev(tmp_path) as dev:
        assert post(4.4)[:2] == (422, True)
        assert post(4.6) == post(12) == (413, False, {"message": "Request Entity Too Large"})
