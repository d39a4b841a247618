"""The CPU and the round trips of single features, through each interface, with a usual input and ten times as much."""

import contextlib
import io
import random
import tempfile
import time
from email.message import EmailMessage
from pathlib import Path

from tests.bench import sample
from tests.bench.inbox import add_sites
from tests.bench.scale import store_submissions
from tests.harness.data.example import BROWSER, SHOP, VISITOR
from tests.harness.servers import ses
from tests.harness.stack.deployment import Deployment
from tests.harness.users.admin import Person
from tests.harness.users.conversation import Conversation

_STAGE = '[stages.prod]\nregion = "eu-central-1"\nsender = "post@example.com"\nalert_email = "ops@example.net"\n'


def _ok(answer):
    assert answer.status in (200, 303), answer.body


def raw_mail(postfach, kilobytes):
    postfach.configure(SHOP)
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "billing@shop.example.com", VISITOR, "Invoice"
    mail.set_content(sample.MESSAGE)
    mail.add_attachment(random.randbytes(1000 * kilobytes), "application", "pdf", filename="invoice.pdf")
    raw = bytes(mail)
    yield "raw route", lambda: _ok(postfach.raw(raw, VISITOR))
    yield "sending", postfach.run


def conversation(postfach, replies):
    person, enquiry = Person.invited(postfach), postfach.submit(sample.enquiry())
    postfach.run()
    for number in range(replies):
        postfach.cli("submissions", "reply", enquiry, "--message", f"Answer {number}")
    postfach.run()
    yield "page", lambda: _ok(person.get(f"/admin/inbox/{enquiry}"))
    yield "submissions reply", lambda: postfach.cli("submissions", "reply", enquiry, "--message", "One more")


def enquiries(postfach, count):
    person = Person.invited(postfach)
    store_submissions(postfach, count)
    yield "workbook, admin", lambda: _ok(person.post("/admin/export/workbook", show="all"))
    yield "workbook, command", lambda: postfach.printed("submissions", "export", "acme", "--xlsx", "all.xlsx")
    yield "tenants export", lambda: postfach.cli("tenants", "export", "acme", "acme.zip")
    postfach.configure({"retention_days": 30})
    yield "apply-retention", lambda: postfach.cli("privacy", "apply-retention", "acme", "--yes")


def clients(postfach, count):
    add_sites(postfach, count, 2 * count)
    agency = Person.invited(postfach, scope="system")
    for page in ("clients", "usage", "audit", "people", "settings?scope=client-1"):
        yield f"{page.partition('?')[0]} page", lambda page=page: _ok(agency.get(f"/admin/{page}"))
    Path("postfach.toml").write_text(_STAGE, encoding="utf-8")
    for command in ("pull", "apply", "usage system", "audit system"):
        yield command, lambda command=command: postfach.printed(*command.split())


def waiting_mails(postfach, count):
    postfach.configure(SHOP)
    person = Person.invited(postfach)
    for _ in range(count // 50):
        _ok(postfach.emails([mail | {"scheduled_at": "in 2 days"} for mail in sample.batch(50)], "/batch"))
    postfach.prepare()
    yield "mail log", lambda: _ok(person.get("/admin/mails"))
    yield "its search", lambda: _ok(person.get("/admin/mails?q=nowhere"))
    yield "mails cancel --all", lambda: postfach.cli("mails", "cancel", "--all", "acme", "--yes")


def saved_wordings(postfach, count):
    person = Person.invited(postfach)
    for number in range(count):
        postfach.cli("translations", "set", "acme", "en", "welcome.title", f"Welcome {number}")
    yield "editor", lambda: _ok(person.get("/admin/templates/welcome"))
    yield "history", lambda: _ok(person.get("/admin/templates/welcome/history"))
    yield "translations set", lambda: postfach.cli("translations", "set", "acme", "en", "welcome.title", "Hello")


def persons_mails(postfach, count):
    postfach.configure(SHOP)
    agency = Person.invited(postfach, scope="system")
    for _ in range(count // 36):
        _ok(postfach.emails([mail | {"to": VISITOR} for mail in sample.batch(36)], "/batch"))
    postfach.wait(600)
    for action in ("", "/export", "/erase"):
        yield f"privacy{action}", lambda to=action: _ok(agency.post(f"/admin/privacy{to}?scope=acme", email=VISITOR))


def received_mails(postfach, count):
    person, enquiry = Person.invited(postfach), Conversation(postfach)
    for _ in range(count - 1):
        enquiry.write(text=sample.MESSAGE)
    yield "filing", lambda: enquiry.write(text=sample.MESSAGE)
    yield "page", lambda: _ok(person.get(f"/admin/inbox/{enquiry.id}"))
    yield "submissions show", lambda: enquiry.shown


def lost_enquiries(postfach, count):
    postfach.configure(**sample.UNLIMITED)
    person, postfach.ses.script = Person.invited(postfach), [ses.REJECT] * count
    for _ in range(count):
        postfach.submit(sample.enquiry())
        postfach.post(sample.enquiry(), origin="https://new.example", **BROWSER)
    postfach.wait(600)
    postfach.configure(**sample.UNLIMITED, notify=["new@example.com"], origins=["https://new.example"])
    yield "overview", lambda: _ok(person.get("/admin/overview"))
    for action in ("notify", "deliver"):
        yield action, lambda action=action: _ok(person.post(f"/admin/overview/{action}"))


def selected_enquiries(postfach, count):
    postfach.configure(**sample.UNLIMITED)
    person = Person.invited(postfach)
    chosen = [postfach.submit(sample.enquiry() | {"email": f"{number}@example.org"}) for number in range(count)]
    postfach.wait(600)
    for action in ("spam", "release", "delete"):
        yield action, lambda action=action: _ok(person.post("/admin/inbox", action=action, id=chosen))


# Each feature's set-up, its usual input, and that input's unit.
_FEATURES = (
    (raw_mail, 300, "KB of files"),
    (conversation, 2, "replies"),
    (enquiries, 200, "enquiries"),
    (clients, 30, "clients"),
    (waiting_mails, 100, "waiting mails"),
    (saved_wordings, 5, "saved wordings"),
    (persons_mails, 36, "mails of a person"),
    (received_mails, 5, "received mails"),
    (lost_enquiries, 20, "lost enquiries"),
    (selected_enquiries, 5, "selected enquiries"),
)


def _measure(template, feature, size):
    postfach, trips = Deployment(template.resources, template.ses), []
    postfach.own_session().register("after-call", lambda **_: trips.append(None))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.redirect_stderr(io.StringIO()):
        for name, work in feature(postfach, size):
            trips.clear()
            began = time.process_time()
            work()
            yield name, f"{(time.process_time() - began) * 1000:,.0f} ms, {len(trips):,} trips"


def small_and_large(postfach):
    for feature, size, unit in _FEATURES:
        # The first run pays for the imports.
        _, small, large = (dict(_measure(postfach, feature, one)) for one in (size, size, 10 * size))
        for name, figures in large.items():
            yield f"With {10 * size:,} {unit}: {name}", figures, f"{small[name]} with {size}"
