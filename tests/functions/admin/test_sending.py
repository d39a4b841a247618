"""API keys, webhooks, sender domains, suppressions and a paused site in the admin."""

import re

import pytest
from botocore.retries.standard import ExponentialBackoff

from tests.harness.data.example import COMPOSED, OWNER, SHOP
from tests.harness.servers.receiver import Receiver
from tests.harness.users.admin import Person, words


@pytest.fixture
def agency(postfach):
    return Person.invited(postfach, scope="system")


def secret(answer):
    return re.search(r'id="secret">([^<]+)<', answer.text)[1]


def test_a_key_is_shown_once_works_and_is_revoked_with_its_waiting_mail(postfach, agency):
    postfach.configure(SHOP)
    key = secret(agency.post("/admin/api-keys?scope=acme", site="acme/www", can="send"))
    assert postfach.emails(COMPOSED | {"scheduled_at": "in 1 day"}, key=key).status == 200
    postfach.run()
    assert key not in agency.get("/admin/api-keys").text + postfach.dump()
    (identifier,) = (one["id"] for one in postfach.cli("api-keys", "list"))
    assert "have not left yet: 1" in agency.follow(agency.post("/admin/api-keys/revoke", id=identifier))
    assert postfach.emails(COMPOSED, key=key).status in (401, 403)
    agency.post("/admin/api-keys/cancel", id=identifier)
    assert postfach.wait(2 * 86400) == []


def test_a_webhook_is_added_tested_and_removed_and_its_secret_and_url_are_shown_no_more(postfach):
    admin = Person.invited(postfach)
    with Receiver() as receiver:
        shown = secret(admin.open("/admin/webhooks").save(url=receiver.url, format="json"))
        path = f"/admin/webhooks/{postfach.cli('webhooks', 'list', 'acme')[0]['id']}"
        receiver.answers = [(500, b"")]
        admin.post(f"{path}/test")
        postfach.run()
    assert [call.json["type"] for call in receiver.calls] == ["webhook.test"]
    assert "500" in words(admin.get(path))
    pages = "".join(admin.get(one).text for one in (path, "/admin/webhooks", "/admin/audit"))
    assert shown not in pages
    assert "SECRET-PATH" not in pages
    admin.post(f"{path}/remove")
    assert postfach.cli("webhooks", "list", "acme") == []


@pytest.mark.parametrize("url", ["http://crm.example/", "https://10.0.0.1/", "crm"])
def test_a_webhook_that_is_not_public_is_refused(postfach, url):
    answer = Person.invited(postfach).post("/admin/webhooks", url=url, format="json", topic="submission.created")
    assert "Enter a public address" in words(answer)
    assert postfach.cli("webhooks", "list", "acme") == []


def test_a_domain_shows_each_record_with_its_state(postfach, agency):
    page = agency.follow(agency.post("/admin/domains", domain="Bäckerei.example"))
    assert "CNAME DKIM Not found yet Name one._domainkey.xn--bckerei-5wa.example" in page
    identity = postfach.ses.identities["xn--bckerei-5wa.example"]
    identity["VerifiedForSendingStatus"], identity["DkimAttributes"]["Status"] = True, "SUCCESS"
    page = words(agency.get("/admin/domains/xn--bckerei-5wa.example"))
    assert "This domain is verified." in page
    assert "CNAME DKIM Found" in page


def test_a_client_lifts_a_bounce_and_only_the_agency_lifts_it_at_ses(postfach, agency):
    admin = Person.invited(postfach)
    postfach.submit()
    postfach.bounce(postfach.run()[0])
    postfach.ses.suppressed = [OWNER, "foreign@example.net"]
    assert "foreign@" not in admin.get("/admin/suppressions").text
    assert "keeps a list too" in admin.follow(admin.post("/admin/suppressions", address=OWNER))
    assert OWNER in postfach.ses.suppressed
    agency.post("/admin/suppressions", address=OWNER)
    assert postfach.ses.suppressed == ["foreign@example.net"]
    postfach.submit()
    assert [mail.to for mail in postfach.run()[1:]] == [OWNER]


@pytest.mark.parametrize(("path", "field"), [("/admin/suppressions", "address"), ("/admin/privacy/erase", "email")])
def test_only_the_agency_lifts_a_complaint(postfach, agency, path, field):
    postfach.submit()
    complaint = {"complainedRecipients": [{"emailAddress": OWNER}]}
    postfach.report(postfach.run()[0], "Complaint", complaint=complaint)
    Person.invited(postfach).post(path, **{field: OWNER})
    assert len(postfach.cli("suppressions", "list", "acme")) == 1
    agency.post(path, **{field: OWNER})
    assert postfach.cli("suppressions", "list", "acme") == []


def test_a_page_reads_only_the_start_of_ses_s_list_and_lifts_beyond_it(postfach, agency):
    postfach.configure(notify=["Office@example.com"])
    postfach.submit()
    postfach.bounce(postfach.run()[0])
    postfach.ses.suppressed = ["first@example.net", "second@example.net", "Office@example.com"]
    page = words(agency.get("/admin/suppressions"))
    assert ("first@" in page, "second@" in page, "may have more" in page) == (True, False, True)
    for address in (OWNER, "second@example.net"):
        agency.post("/admin/suppressions", address=address)
    assert postfach.ses.suppressed == ["first@example.net"]


def test_a_page_gives_up_early_on_ses_and_says_so(postfach, agency, monkeypatch):
    monkeypatch.setattr(ExponentialBackoff, "delay_amount", lambda *_: 0)
    postfach.ses.throttled_reads = 100
    assert "Maximum sending rate" in words(agency.get("/admin/domains/example.com"))
    assert postfach.ses.throttled_reads == 96
    assert "Maximum sending rate" in words(agency.post("/admin/domains", domain="example.com"))
    assert "Maximum sending rate" in words(agency.post("/admin/suppressions", address=OWNER))
    assert "may have more" in words(agency.get("/admin/suppressions"))
