"""The admin in Chromium, behind the real login."""

import contextlib
import csv

import pytest
from playwright.sync_api import Error, expect

from postfach import config_file
from tests.harness.dev import Dev, eventually


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    with Dev(tmp_path_factory.mktemp("dev"), config_file.EXAMPLE.read_text() + "posts_per_10_minutes = 100") as running:
        yield running


@pytest.fixture
def admin(dev, page):
    page.goto(f"{dev.url}/admin")
    log_in(dev, page)
    expect(page.get_by_role("heading", level=1)).to_have_text("Overview")
    return page


def log_in(dev, page):
    page.fill("[name=username]", "admin@example.com")
    page.fill("[name=password]", dev.password)
    page.keyboard.press("Enter")


def drafts(page):
    return page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def previewed(page):
    """Each preview replaces the frame before it, which would end Playwright's own waiting."""
    # Playwright learns of new frames only while it is called.
    page.wait_for_timeout(50)
    with contextlib.suppress(Error):
        return " ".join(frame.locator("body").inner_text(timeout=2000) for frame in page.frames[1:])
    return ""


def test_an_edit_shows_in_the_preview_at_once_and_changes_the_next_mail(dev, admin):
    admin.get_by_role("link", name="Templates").click()
    admin.get_by_label("Client or site").select_option("acme/www")
    admin.wait_for_url("**scope=acme*")
    admin.get_by_role("link", name="Confirmation").click()
    eventually(lambda: "Wir haben Ihre Nachricht erhalten" in previewed(admin))

    admin.get_by_label("Content (HTML)").fill("<p>Edited</p>\n{{ nmae }}")
    eventually(lambda: "line 2: There is no variable 'nmae'" in previewed(admin))
    hostile = '<script>top.document.title = "run"</script><img src="https://tracker.example.net/pixel">'
    admin.get_by_label("Content (HTML)").fill(f"{hostile}<p>Edited for ")
    admin.get_by_role("button", name="{{ site.name }}").click()
    eventually(lambda: "Edited for Acme" in previewed(admin))
    assert admin.title() == "Confirmation · Postfach"

    admin.get_by_role("button", name="Save").click()
    expect(admin.get_by_role("status")).to_contain_text("Saved")
    dev.submit("acme-contact", email="next@example.org", message="Hello")
    assert dev.mail_with("Edited for Acme").message["To"] == "next@example.org"


def test_a_translation_is_edited_in_place(dev, admin):
    admin.goto(f"{dev.url}/admin/translations?scope=acme&q=contact_notification.title")
    admin.get_by_label("contact_notification.title").fill("Post ist da")
    admin.get_by_role("button", name="Save").click()
    expect(admin.get_by_text("Changed here")).to_be_visible()
    dev.submit("acme-contact", message="Translated")
    assert dev.mail_with("Translated").text.startswith("Post ist da")


def test_a_reply_survives_the_end_of_the_session_and_reaches_the_visitor_once(dev, admin):
    submission = dev.submit("acme-contact", name="Grace", email="grace@example.org", message="A question")
    admin.get_by_role("link", name="Inbox").click()
    admin.get_by_role("link", name="Grace").click()
    admin.get_by_label("Your reply").fill("An answer")
    admin.context.clear_cookies()
    admin.get_by_role("button", name="Send reply").click()
    admin.get_by_role("link", name="Log in").click()
    log_in(dev, admin)
    expect(admin.get_by_label("Your reply")).to_have_value("An answer")
    admin.get_by_role("button", name="Send reply").click()
    expect(admin.locator("blockquote")).to_contain_text("An answer")
    expect(admin.get_by_label("Your reply")).to_have_value("")
    assert "answer" not in drafts(admin)
    admin.go_back()
    admin.get_by_label("Your reply").fill("An answer")
    admin.get_by_role("button", name="Send reply").click()
    expect(admin.get_by_role("status")).to_contain_text("not sent again")
    admin.get_by_label("Your reply").fill("A second thought")
    admin.reload()
    expect(admin.get_by_label("Your reply")).to_have_value("A second thought")
    admin.get_by_role("button", name="Log out").click()
    expect(admin.get_by_role("heading")).to_have_text("You are logged out")
    assert "thought" not in drafts(admin)
    assert submission in dev.mail_with("An answer").message["References"]


def test_an_enquiry_is_found_and_several_are_done_at_once_on_a_phone(dev, admin):
    for name in ("Eva Obermüller", "Max Obermueller", "Someone else"):
        dev.submit("acme-contact", name=name, message="A roof")
    admin.set_viewport_size({"width": 360, "height": 740})
    admin.get_by_role("link", name="Inbox").click()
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
    with admin.expect_download() as download:
        admin.get_by_role("button", name="Export as CSV").click()

    def rows(text):
        return list(csv.reader(text.splitlines()))

    exported = download.value.path().read_text(encoding="utf-8")
    assert rows(exported) == rows(dev.run("--local", "submissions", "export", "system").stdout)
    assert sum("piece" in url for url in pieces) == 4
    assert download.value.suggested_filename.startswith("messages_20")


def test_every_page_is_accessible_and_fits_a_phone(dev, admin, violations):
    submission = dev.submit("acme-contact", email="ada@example.org", message="x" * 300, _gotcha="x")
    dev.cli("templates", "set", "system", "welcome", "--subject", "Edited")
    dev.cli("blocks", "add", "acme", "--word", "casino")
    dev.submit("acme-contact", message="For the log")
    dev.mail_with("For the log")
    pages = [
        "",
        "/inbox",
        f"/inbox/{submission}",
        "/mails",
        f"/mails/{dev.cli('mails', 'list', 'acme')[0]['id']}",
        "/spam",
        "/blocks",
        "/inbox?show=everything&q=x",
    ]
    for path in [*pages, "/templates", "/templates/welcome", "/templates/welcome/history", "/translations", "/privacy"]:
        admin.goto(f"{dev.url}/admin{path}")
        assert violations() == [], path
    admin.get_by_role("link", name="Deutsch").click()
    admin.get_by_role("button", name="Abmelden").click()
    expect(admin.get_by_role("heading")).to_have_text("Sie sind abgemeldet")
    assert violations() == []
