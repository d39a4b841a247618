"""What is shown of a composed mail, and what one person's request does to it."""

import json

import pytest

from postfach.foundation import topology
from tests.harness.data.example import COMPOSED, SHOP, VISITOR
from tests.harness.servers import ses
from tests.harness.stack.doors import Refused
from tests.harness.stack.faults import UNREACHABLE, calling
from tests.harness.users.admin import Person

GRACE = "grace@example.org"
BOTH = {
    "to": [f"Lovelace <{VISITOR}>", GRACE],
    "headers": {"X-For": VISITOR, "X-Order": "17"},
    "attachments": [{"content": "YQ=="}],
}


@pytest.fixture(autouse=True)
def shop(postfach):
    postfach.configure(SHOP)


def erase(postfach, address):
    postfach.cli("privacy", "erase", "acme", address, "--yes")


@pytest.mark.parametrize("prepared", [False, True], ids=["before its jobs", "with its jobs"])
def test_erasure_takes_one_person_out_and_the_others_still_get_it(postfach, prepared):
    postfach.compose(**BOTH)
    if prepared:
        postfach.prepare()
    erase(postfach, VISITOR)
    assert VISITOR not in postfach.dump()
    assert "Lovelace" not in postfach.dump()
    (mail,) = postfach.wait()
    assert mail.to == GRACE
    assert mail.message["To"] == GRACE
    assert mail.message["X-Order"] == "17"
    assert b"ada@" not in mail.raw
    assert len(mail.files) == 1
    erase(postfach, GRACE)
    assert [item for item in postfach.items() if item["pk"]["S"].startswith(("event#", "address#"))] == []


@pytest.mark.parametrize("kept", [False, True])
@pytest.mark.parametrize("state", ["received", "scheduled", "queued", "sent"])
def test_erasing_its_last_addressee_wipes_a_mail_and_stops_its_copies(postfach, state, kept):
    postfach.configure(SHOP | {"keep_content": kept})
    about = {"tags": [{"name": "user", "value": "Lovelace"}], "headers": {"X-Customer": "Lovelace"}}
    when = {"scheduled_at": "in 1 hour"} if state == "scheduled" else {}
    postfach.compose(bcc=GRACE, attachments=BOTH["attachments"], **about, **when)
    {"received": list, "queued": postfach.prepare}.get(state, postfach.run)()
    before = len(postfach.ses.accepted)
    assert postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")["shared_mails"] == []
    assert [trace for trace in (VISITOR, "PRIVATE", "Lovelace") if trace in postfach.dump()] == []
    assert postfach.files() == {}
    assert len(postfach.wait(3600)) == before
    (copy,) = postfach.mails()
    assert copy["to"] == GRACE
    assert copy["reason"] == (None if state == "sent" else "addressee_erased")
    assert postfach.alerts == []


@pytest.mark.parametrize("role", ["to", "cc", "bcc", "reply_to"])
def test_a_request_names_the_mail_whose_content_stays_for_other_addressees(postfach, role):
    mail = postfach.compose(scheduled_at="in 1 hour", **{"to": [GRACE]} | {role: [GRACE, VISITOR]})
    postfach.run()
    assert postfach.cli("privacy", "export", "acme", VISITOR)["shared_mails"] == [mail]
    assert f"mails show {mail}" in postfach.printed("privacy", "erase", "acme", VISITOR, "--dry-run")
    admin = Person.invited(postfach)
    assert f'href="/admin/mails?scope=acme&amp;q={mail}"' in admin.post("/admin/privacy/erase", email=VISITOR).text
    assert GRACE in admin.get(f"/admin/mails?scope=acme&amp;q={mail}").text


@pytest.mark.parametrize("more", [{}, {"tags": [{"name": "user", "value": "ada"}]}, {"headers": {"X-User": "Ada"}}])
def test_a_mail_whose_content_is_wiped_is_named_only_if_its_tags_or_headers_stay(postfach, more):
    mail = postfach.compose(to=[VISITOR, GRACE], **more)
    postfach.run()
    assert postfach.cli("privacy", "export", "acme", VISITOR)["shared_mails"] == ([mail] if more else [])


def test_the_content_goes_with_the_last_person_who_needed_it(postfach):
    postfach.ses.script = [lambda mail: ses.REJECT if mail.to == VISITOR else None] * 2
    postfach.compose(**BOTH)
    postfach.run()
    erase(postfach, VISITOR)
    assert "PRIVATE" not in postfach.dump()
    assert postfach.files() == {}
    assert [mail["to"] for mail in postfach.mails()] == [GRACE]


@pytest.mark.parametrize("kept", [False, True])
def test_its_content_is_shown_only_where_the_site_keeps_it_and_an_export_names_nobody_else(postfach, kept):
    postfach.configure(SHOP | {"keep_content": kept})
    mail = postfach.compose(**BOTH)
    postfach.prepare()
    admin, job = Person.invited(postfach), postfach.mails()[0]["id"]
    exported = json.dumps(postfach.cli("privacy", "export", "acme", GRACE))
    shown = [admin.get(f"/admin/mails{path}").text for path in ("", f"/{job}", f"/{job}/content")]
    shown += [exported, postfach.emails(path=f"/{mail}", method="GET").text]
    assert ["PRIVATE" in text for text in shown] == [kept] * 5
    assert mail in exported
    assert "ada@" not in exported
    assert "Lovelace" not in exported
    assert "Composed mail" in admin.post("/admin/privacy", email=GRACE).text
    postfach.run()
    with pytest.raises(Refused):
        postfach.cli("mails", "retry", job, "--to", "third@example.org")


def test_the_log_knows_every_tag_and_the_statistics_only_the_category_once_for_each_mail(postfach):
    for who, to in (("lovelace", [VISITOR, "a@example.org", "b@example.org"]), ("hopper", GRACE), ("turing", GRACE)):
        postfach.compose(to=to, tags=[{"name": "category", "value": "invoice"}, {"name": "user", "value": who}])
    postfach.compose(tags=[{"name": "category", "value": "4711"}])
    postfach.run()
    (week,) = postfach.cli("stats", "acme")
    assert week["sent"] == 6
    assert week["tags"] == {"category=invoice": 3}
    assert len(postfach.cli("mails", "list", "acme", "--tag", "user=lovelace")) == 3
    assert Person.invited(postfach).get("/admin/mails?q=invoice").text.count("category=invoice") == 5


def test_a_rare_category_goes_with_its_mail_without_a_look_at_the_sites_other_counts(postfach):
    for category in ("rare", "common", "common", "common"):
        postfach.compose(cc=[GRACE, "a@example.org"], tags=[{"name": "category", "value": category}])
        postfach.run()
        postfach.clock.sleep(7 * 86400)
    postfach.clock.sleep(90 * 86400)
    postfach.calls.clear()
    postfach.schedule(topology.CLEANUP)
    assert [week["tags"] for week in postfach.cli("stats", "acme")] == [{}, *[{"category=common": 1}] * 3]
    assert sum(call.operation == "Query" and "tallies#acme/www" in str(call) for call in postfach.calls) == 1


def test_the_id_that_the_application_was_given_shows_each_copy_and_no_content(postfach):
    mail = postfach.compose(**BOTH)
    assert "none yet" in postfach.printed("mails", "show", mail)
    postfach.run()
    copies = postfach.cli("mails", "show", mail)["mails"]
    assert sorted((one["to"], one["status"]) for one in copies) == [(VISITOR, "sent"), (GRACE, "sent")]
    printed = postfach.printed("mails", "show", mail)
    assert GRACE in printed
    assert "PRIVATE" not in printed + str(copies)
    with pytest.raises(Refused, match="`mails show` gives it"):
        postfach.cli("mails", "retry", mail)
    postfach.clock.sleep(91 * 86400)
    with pytest.raises(Refused, match="There is no mail"):
        postfach.cli("mails", "show", mail)


@pytest.mark.parametrize(
    ("kept", "person", "files"),
    [(True, VISITOR, [{"name": "a.pdf", "size": 1, "base64": "YQ=="}]), (True, GRACE, []), (False, VISITOR, [])],
)
def test_an_export_holds_the_files_that_a_person_was_sent_where_the_site_keeps_them(postfach, kept, person, files):
    postfach.configure(SHOP | {"keep_content": kept})
    postfach.compose(reply_to=GRACE, attachments=[{"filename": "a.pdf", "content": "YQ=="}])
    postfach.prepare()
    assert postfach.cli("privacy", "export", "acme", person)["events"][0]["files"] == files


def test_the_admins_export_names_the_files_that_are_too_large_and_keeps_the_text(postfach):
    postfach.configure(SHOP | {"keep_content": True})
    html = f"<p>PRIVATE</p><!--{'x' * 300_000}-->"
    postfach.compose(html=html, text="", attachments=[{"filename": "a.pdf", "content": "AAAA" * 1_100_000}])
    postfach.run()
    (event,) = Person.invited(postfach).post("/admin/privacy/export", email=VISITOR).json["events"]
    assert event["files"] == [{"name": "a.pdf", "left_out": "too large"}]
    assert event["mails"][0]["text"] == html


def test_repeating_a_batch_that_was_cut_off_mails_nobody_again_who_was_erased_since(postfach):
    batch = [COMPOSED | {"to": f"{number}@example.org"} for number in range(40)]
    postfach.fail(calling("TransactWriteItems"), lambda: None)
    postfach.fail(calling("TransactWriteItems"), UNREACHABLE)
    assert postfach.emails(batch, "/batch", idempotency_key="k").status == 503
    postfach.run()
    for erased in ("0@example.org", "7@example.org"):
        erase(postfach, erased)
    assert len(postfach.emails(batch, "/batch", idempotency_key="k").json["data"]) == 40
    assert sorted(mail.to for mail in postfach.run()) == sorted(mail["to"] for mail in batch)


def test_repeating_an_event_after_an_erasure_brings_neither_its_mail_nor_its_account_back(postfach):
    event = {"type": "password.changed", "account": "u-1", "email": VISITOR}
    first = postfach.api("POST", "events", event, idempotency_key="k").json
    erase(postfach, VISITOR)
    assert postfach.api("POST", "events", event, idempotency_key="k").json == first
    assert postfach.run() == []
    assert VISITOR not in postfach.dump()


@pytest.mark.parametrize("is_sent", [True, False])
def test_no_tag_outlives_the_last_addressee_on_a_copys_row(postfach, is_sent):
    postfach.compose(bcc=[GRACE], tags=[{"name": "category", "value": "paul-privat"}])
    if is_sent:
        postfach.run()
    postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")
    postfach.run()
    assert [mail["to"] for mail in postfach.mails()] == [GRACE]
    assert "paul-privat" not in postfach.dump()
