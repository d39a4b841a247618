"""A newcomer answers mails in the local mailbox, and sees the enquiry follow."""

import pytest
from playwright.sync_api import expect

from tests.harness.servers.dev import Dev

CONFIG = """[tenants.web]
    notify = ["office@example.com"]
    sites.www.forms.contact = { send_confirmation = true }"""


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    with Dev(tmp_path_factory.mktemp("dev"), CONFIG, "--reply-domain", "replies.example.com") as running:
        yield running


def reply(dev, page, subject, text):
    page.goto(f"{dev.url}/mailbox")
    page.get_by_role("link", name=subject).last.click()
    page.get_by_text("Reply", exact=True).click()
    page.fill("[name=text]", text)
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"Re: {subject}")


def test_the_enquiry_closes_and_opens_again(dev, admin, violations):
    enquiry = dev.submit("contact", email="ada@example.org", message="A room?")
    dev.mail_with("A room?"), dev.mail_with("We have received")
    for subject, text, state in (("New enquiry", "Gladly", "done"), ("We have received", "For two", "open")):
        reply(dev, admin, subject, text)
        assert dev.cli("submissions", "show", enquiry)["inbox_state"] == state
    admin.goto(f"{dev.url}/admin/inbox/{enquiry}")
    expect(admin.locator(".received > .typed")).to_have_text(["Gladly", "For two"])
    assert violations() == []


def test_the_selftest_finds_its_reply(dev):
    assert [one["result"] for one in dev.cli("selftest") if one["step"] == "reply"] == ["ok"]
