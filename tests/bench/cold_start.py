"""Fresh processes on the built layer: CPU to the first answer, and peak memory."""

import base64
import json
import os
import random
import subprocess
import sys
import sysconfig
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode

from functions.events_api.composed.draft import MAX_CONTENT_BYTES
from functions.events_api.composed.routes import MAX_BYTES
from infra import bundles
from postfach.foundation import topology
from postfach.local import payloads
from postfach.store.webhooks import calls
from tests.bench import sample
from tests.bench.figures import compared
from tests.harness.data.example import COMPOSED, SHOP, URLENCODED
from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.servers.receiver import Receiver
from tests.harness.users.admin import Person

_RUNS = 15


def first_invocation(postfach, name, payload, built=None, function=None):
    """Without built code, it runs on this environment's own libraries."""
    path = [built.functions / (function or name), built.layer / "python"] if built else [sysconfig.get_path("purelib")]
    variables = os.environ | postfach.environment.variables() | {"PYTHONPATH": os.pathsep.join(map(str, path))}
    command = [sys.executable, "-SP", Path(__file__).with_name("first_invocation.py"), name]
    done = subprocess.run(
        command, input=json.dumps(payload), env=variables, capture_output=True, text=True, check=False
    )
    assert not done.returncode, done.stderr
    assert '"ERROR"' not in done.stdout, done.stdout
    result = json.loads(done.stdout.splitlines()[-1])
    assert (result["answer"] or {}).get("statusCode", 200) < 400, result["answer"]
    return result


def chain(postfach, built, post, event):
    """One post through the functions, each in a fresh process."""
    postfach.changes()
    yield (
        "events_api",
        first_invocation(
            postfach, "events_api", _http(postfach, "POST", "/v1/events", json.dumps(event).encode()), built
        ),
    )
    postfach.changes()
    yield "contact_api", first_invocation(postfach, "contact_api", _http(postfach, "POST", "/f/contact", *post), built)
    yield from _onwards(postfach, built)


def _onwards(postfach, built):
    for function in (topology.HANDLER, topology.PREPARER):
        postfach.clock.time = datetime.now(UTC)
        yield (
            function.name,
            first_invocation(postfach, function.name, payloads.stream(function, postfach.changes())[0], built),
        )
    sent, mail = len(postfach.ses.accepted), postfach.queued().pop().mail
    yield (
        "dispatcher",
        first_invocation(postfach, "dispatcher", payloads.queue([{"MessageId": mail, "Body": mail}]), built),
    )
    assert len(postfach.ses.accepted) == sent + 1


def cold_starts(postfach):
    built, seconds = bundles.build(for_this_machine=True), defaultdict(list)
    postfach.configure(**sample.UNLIMITED)
    item = {"TableName": postfach.name, "Item": {"pk": {"S": "a"}, "sk": {"S": "b"}}}
    for _ in range(_RUNS):
        seconds["baseline"].append(first_invocation(postfach, "baseline", item)["seconds"])
        for name in ("bare client", "import and client"):
            seconds[name].append(first_invocation(postfach, name, {}, built, "contact_api")["seconds"])
        enquiry = sample.enquiry()
        event = {
            "type": "login.code_issued",
            "account": enquiry["email"],
            "email": enquiry["email"],
            "data": {"code": "1"},
        }
        for name, result in chain(postfach, built, (urlencode(enquiry).encode(), URLENCODED), event):
            seconds[name].append(result["seconds"])
    baseline, bare, ours = (seconds.pop(name) for name in ("baseline", "bare client", "import and client"))
    yield "Importing contact_api and building a client", *compared(ours, bare, "a bare client of the same botocore")
    for name, runs in seconds.items():
        yield f"Cold start of {name}", *compared(runs, baseline, "one PutItem")


def largest_inputs(postfach):
    """Gives each function's peak in megabytes."""
    built, noise = bundles.build(for_this_machine=True), random.Random(1)
    postfach.clock.time = datetime.now(UTC)
    postfach.configure(SHOP, uploads=True)
    fields = [(f"{number}", '"\n' * 129) for number in range(500)]
    post = multipart(fields, [("file", "a.bin", noise.randbytes(4 * 2**20))]), MULTIPART
    event = {"type": "mail.requested", "email": "a@example.org", "template": "large", "data": {"text": '"' * 65_000}}
    admin = Person.invited(postfach).also("designer")
    admin.post("/admin/templates/large", subject="Large", html="{{ text }}", based_on="0-inherited")
    results = dict(chain(postfach, built, post, event))
    mail = postfach.ses.accepted[-1].tags[topology.MAIL_TAG]
    cookie = ("Cookie", f"__Host-session={admin.cookies['__Host-session']}")
    download = payloads.http("GET", f"/admin/inbox/{mail[:26]}/files/0", [cookie], b"", "203.0.113.7")
    results["admin"] = first_invocation(postfach, "admin", download, built)
    results["feedback"] = first_invocation(postfach, "feedback", payloads.ses_event(mail, 0, "Complaint"), built)
    postfach.changes()
    for mail_fields in _largest_mails(noise):
        body = json.dumps(COMPOSED | mail_fields, ensure_ascii=False).encode()
        sent = first_invocation(postfach, "events_api", _http(postfach, "POST", "/emails", body), built)
        for name, result in [("events_api", sent), *_onwards(postfach, built)]:
            results[name] = max(results[name], result, key=lambda one: one["megabytes"])
    with Receiver() as receiver:
        postfach.cli("webhooks", "add", "acme", receiver.url, "--format", "slack")
        submission = postfach.submit(multipart(fields[1:], []), content_type=MULTIPART)
        postfach.prepare()
        call = calls.of_event(submission)[0].id
        results["webhook"] = first_invocation(
            postfach, "webhook", payloads.queue([{"MessageId": call, "Body": call}]), built
        )
        assert receiver.calls
    postfach.clock.time = datetime(2020, 1, 1, tzinfo=UTC)
    postfach.submit(post[0], content_type=MULTIPART)
    postfach.prepare()
    results["cleanup"] = first_invocation(postfach, "cleanup", payloads.SCHEDULE, built)
    return {function: results[function.name]["megabytes"] for function in topology.FUNCTIONS}


def _largest_mails(noise):
    size = MAX_BYTES - 1000
    # The most HTML of all, and the most that still gets a derived text part.
    for html_bytes in (size, MAX_CONTENT_BYTES // 2 - 1000):
        yield {"html": "山" * (html_bytes // 3)}
        # One emoji makes Python take four bytes for every character.
        yield {"html": "😀" + "=" * html_bytes}
    # A file takes a third more in base64, and nearly five times as much as a list of integers.
    for content in (list(noise.randbytes(1_200_000)), base64.b64encode(noise.randbytes(size * 3 // 4)).decode()):
        yield {"attachments": [{"filename": "a.pdf", "content": content}]}


def peak_memory(postfach):
    for function, peak in largest_inputs(postfach).items():
        yield (
            f"Peak memory of {function.name}",
            f"{peak:.0f} MB, {peak / function.memory_mb:.0%}",
            f"{function.memory_mb} MB",
        )


def _http(postfach, method, path, body, kind="application/json"):
    headers = {"Content-Type": kind, "Accept": "application/json", "Authorization": f"Bearer {postfach.key}"}
    return payloads.http(method, path, headers.items(), body, "203.0.113.7")
