"""The mail log tells one application's mail from another, and finds it."""

import html
import re

import pytest

from functions.admin import paging
from tests.harness.data.example import SHOP, VISITOR
from tests.harness.users.admin import Person

INVOICE = {
    "subject": "Rechnung 1042",
    "attachments": [{"filename": "a.pdf", "content": [1]}] * 2,
    "tags": [{"name": "category", "value": "invoice"}],
}


def found(postfach, search):
    return [row["event"] for row in postfach.cli("mails", "list", "acme", "--search", search)]


def sent(postfach, keep_content, **fields):
    postfach.configure(SHOP | {"keep_content": keep_content})
    mail = postfach.compose(**INVOICE | fields)
    postfach.run()
    return mail


def test_a_row_and_a_page_say_which_mail_it_is_without_its_content(postfach):
    mail, person = sent(postfach, False), Person.invited(postfach)
    (row,) = postfach.mails()
    assert row["from"] == "Acme Shop <billing@shop.example.com>"
    assert row["files"] == 2
    assert row["subject"] is None
    for path in (f"/admin/mails?q={mail.lower()}", f"/admin/mails/{row['id']}"):
        page = person.get(path).text
        assert [text for text in ("billing@shop", "category=invoice", row["key"], mail) if text not in page] == []
        assert "1042" not in page
    assert "1042" not in postfach.dump().replace(mail, "")


def test_another_tenant_does_not_find_the_id(postfach):
    assert postfach.cli("mails", "list", "other", "--search", sent(postfach, False)) == []


@pytest.mark.parametrize("keep_content", ["subject", True])
def test_a_kept_subject_is_shown_found_and_exported(postfach, keep_content):
    mail = sent(postfach, keep_content)
    assert found(postfach, "RECHNUNG 10") == [mail]
    assert "Rechnung 1042" in Person.invited(postfach).get("/admin/mails?q=1042").text
    assert postfach.emails(path=f"/{mail}", method="GET").json["subject"] == "Rechnung 1042"
    assert "Rechnung 1042" in str(postfach.cli("privacy", "export", "acme", VISITOR))
    assert ("PRIVATE" in postfach.dump()) is (keep_content is True)


def test_a_subject_is_hidden_once_the_site_keeps_none(postfach):
    mail = sent(postfach, "subject")
    postfach.configure(SHOP)
    assert found(postfach, "Rechnung") == []
    assert postfach.cli("mails", "show", mail)["mails"][0]["subject"] is None
    assert postfach.emails(path=f"/{mail}", method="GET").json["subject"] is None


def test_a_subject_goes_with_its_last_addressee(postfach):
    sent(postfach, "subject", bcc="archive@example.com")
    postfach.cli("privacy", "erase", "acme", VISITOR, "--yes")
    assert "Rechnung" not in postfach.dump()


def test_a_templates_subject_is_kept_unless_it_may_hold_a_code(postfach, set_template):
    postfach.configure(SHOP | {"keep_content": "subject"})
    set_template("acme", "note", "<p>Hello</p>", "Order {{ number }}")
    plain = postfach.send("mail.requested", {"number": "A-1"}, template="note")
    postfach.send("mail.requested", {"number": "A-2", "code": "123456"}, template="note")
    postfach.compose(html=None, subject=None, template={"id": "note", "variables": {"number": "A-3", "code": "1"}})
    assert len(postfach.run()) == 3
    assert found(postfach, "Order A-") == [plain]


def test_a_bounced_invoices_page_shows_its_own_calls_and_speaks_of_no_code(postfach, hook):
    hook("acme/www", "--event", "email.bounced")
    sent(postfach, False, cc="grace@example.org")
    postfach.bounce(next(mail for mail in postfach.ses.accepted if mail.to == VISITOR))
    postfach.run()
    person = Person.invited(postfach)
    pages = {row["to"]: html.unescape(person.get(f"/admin/mails/{row['id']}").text) for row in postfach.mails()}
    assert "email.bounced" in pages[VISITOR]
    assert "email.bounced" not in pages["grace@example.org"]
    assert "Its content is not kept" in pages[VISITOR]


def test_a_reply_is_listed_and_paged_at_its_own_time(postfach, monkeypatch):
    first = postfach.submit()
    postfach.wait(60)
    second = postfach.submit()
    postfach.wait(60)
    postfach.cli("submissions", "reply", first, "--message", "Gern.")
    rows = postfach.mails("acme")
    assert [row["event"] for row in rows] == [first, first, second, first]
    monkeypatch.setattr(paging, "ROWS", 1)
    person = Person.invited(postfach)
    older = re.search(r'href="([^"]*before=[^"]*)"', person.get("/admin/mails").text)[1]
    assert rows[1]["id"] in person.get(html.unescape(older)).text
