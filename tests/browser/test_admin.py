"""The admin in Chromium, behind the real login."""

import csv

import pytest
from playwright.sync_api import expect

from postfach.project import config_file
from tests.harness.browser.browsing import drafts, go_to, log_in
from tests.harness.servers.dev import Dev


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    with Dev(tmp_path_factory.mktemp("dev"), config_file.EXAMPLE.read_text() + "posts_per_10_minutes = 100") as running:
        yield running


def test_a_reply_survives_the_end_of_the_session_and_reaches_the_visitor_once(dev, admin):
    submission = dev.submit("acme-contact", name="Grace", email="grace@example.org", message="A question")
    go_to(admin, "Inbox")
    admin.get_by_role("link", name="Grace").click()
    admin.get_by_label("Your reply").fill("An answer")
    admin.context.clear_cookies()
    admin.get_by_role("button", name="Send reply").click()
    admin.get_by_role("link", name="Log in").click()
    log_in(dev, admin)
    expect(admin.get_by_label("Your reply")).to_have_value("An answer")
    admin.get_by_role("button", name="Send reply").click()
    expect(admin.get_by_role("article")).to_contain_text("An answer")
    expect(admin.get_by_label("Your reply")).to_have_value("")
    assert "answer" not in drafts(admin)
    admin.go_back()
    admin.get_by_label("Your reply").fill("An answer")
    admin.get_by_role("button", name="Send reply").click()
    expect(admin.get_by_role("status")).to_contain_text("not sent again")
    admin.get_by_label("Your reply").fill("A second thought")
    admin.reload()
    expect(admin.get_by_label("Your reply")).to_have_value("A second thought")
    # Logging out deletes the draft, so it asks first.
    admin.once("dialog", lambda dialog: dialog.accept())
    admin.get_by_role("button", name="Log out").click()
    expect(admin.get_by_role("heading", level=1)).to_have_text("You are logged out")
    assert "thought" not in drafts(admin)
    assert submission in dev.mail_with("An answer").message["References"]


def test_of_two_colleagues_who_reply_the_second_is_stopped_and_may_add_a_file_that_fits(dev, admin, browser):
    submission = dev.submit("acme-contact", email="eva@example.org", message="A leak")
    invited = dev.cli("users", "invite", "bea@example.com", "--scope", "acme", "--role", "inbox")
    with browser.new_context(locale="en-GB", viewport={"width": 360, "height": 740}) as context:
        (colleague := context.new_page()).goto(f"{dev.url}/admin/inbox/{submission}")
        log_in(dev, colleague, invited["email"], invited["password"])
        colleague.get_by_label("Your reply").fill("Friday suits us")
        admin.goto(f"{dev.url}/admin/inbox/{submission}")
        admin.get_by_label("Your reply").fill("We come on Thursday")
        admin.get_by_role("button", name="Send reply").click()
        expect(admin.get_by_role("article")).to_have_count(1)
        # The draft comes back with what it was based on.
        colleague.reload()
        colleague.get_by_role("button", name="Send reply").click()
        expect(colleague.get_by_role("alert")).to_contain_text("Someone has answered")
        expect(colleague.get_by_role("article")).to_contain_text("We come on Thursday")
        expect(colleague.get_by_label("Your reply")).to_have_value("Friday suits us")

        files = colleague.get_by_label("Files")
        files.set_input_files({"name": "plan.pdf", "mimeType": "application/pdf", "buffer": bytes(7 * 2**20)})
        assert "4 MB together" in files.evaluate("input => input.validationMessage")
        files.set_input_files({"name": 'Plan "Süd".pdf', "mimeType": "application/pdf", "buffer": bytes(4 * 2**20)})
        colleague.get_by_role("button", name="Send reply").click()
        expect(colleague.get_by_role("article")).to_have_count(2)
    assert dev.mail_with("Friday suits us").files == [('Plan "Süd".pdf', bytes(4 * 2**20))]


def test_an_enquiry_is_found_and_several_are_done_at_once_on_a_phone(dev, admin):
    for name in ("Eva Obermüller", "Max Obermueller", "Someone else"):
        dev.submit("acme-contact", name=name, message="A roof")
    admin.set_viewport_size({"width": 360, "height": 740})
    go_to(admin, "Inbox")
    admin.get_by_role("searchbox").fill("obermuller")
    admin.keyboard.press("Enter")
    expect(admin.locator("mark")).to_have_text(["Obermueller", "Obermüller"])
    admin.get_by_label("Select all").check()
    admin.get_by_role("button", name="Done").click()
    expect(admin.get_by_role("status").first).to_have_text("Marked as done: 2.")
    expect(admin.get_by_role("searchbox")).to_have_value("obermuller")


def test_a_large_export_is_put_together_from_pieces(dev, admin):
    for number in range(12):
        dev.submit("acme-contact", message="large " * 20_000, **{f"field{number}": f"={number}"})
    admin.goto(f"{dev.url}/admin/inbox?show=everything")
    pieces = []
    admin.on("request", lambda request: pieces.append(request.url))
    admin.get_by_text("Export", exact=True).click()
    with admin.expect_download() as workbook:
        admin.get_by_role("button", name="Download for Excel").click()
    assert workbook.value.suggested_filename.endswith(".xlsx")
    with admin.expect_download() as download:
        admin.get_by_role("button", name="Download as CSV").click()

    def rows(text):
        return list(csv.reader(text.splitlines()))

    exported = download.value.path().read_text(encoding="utf-8")
    assert rows(exported) == rows(dev.run("--local", "submissions", "export", "system").stdout)
    assert sum("piece" in url for url in pieces) == 4
    assert download.value.suggested_filename.startswith("enquiries_with-spam_20")


def test_the_language_is_switched_and_outlasts_the_session(admin, violations):
    admin.get_by_role("link", name="Deutsch").click()
    admin.get_by_role("button", name="Abmelden").click()
    expect(admin.get_by_role("heading")).to_have_text("Sie sind abgemeldet")
    assert violations() == []
