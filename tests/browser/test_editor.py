"""The editors in Chromium."""

import pytest
from playwright.sync_api import expect

from postfach.project import config_file
from tests.harness.browser.browsing import drafts, go_to, log_in, previewed
from tests.harness.servers.dev import Dev, eventually


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    with Dev(tmp_path_factory.mktemp("dev"), config_file.EXAMPLE.read_text()) as running:
        yield running


@pytest.fixture
def colleague(dev, browser):
    """A second browser, with its own session and drafts."""
    with browser.new_context(locale="en-GB") as context:
        page = context.new_page()
        page.goto(f"{dev.url}/admin")
        log_in(dev, page)
        expect(page.get_by_role("heading", level=1)).to_have_text("Clients")
        yield page


def save(page):
    page.get_by_role("button", name="Save").click()


def test_someone_rewords_and_translates_a_mail_without_touching_html(dev, admin):
    admin.get_by_role("link", name="Acme GmbH").click()
    go_to(admin, "Templates")
    expect(admin.get_by_role("heading", level=1)).to_have_text("Templates")
    admin.wait_for_load_state()
    admin.get_by_label("Client or site").select_option("acme/www/acme-contact")
    admin.wait_for_url("**/templates?scope=acme/www/acme-contact")
    admin.get_by_role("link", name="Confirmation").click()
    admin.get_by_label("Heading").fill("Danke, sagt ")
    admin.get_by_role("button", name="Website").click()
    eventually(lambda: "Danke, sagt Acme" in previewed(admin))
    admin.get_by_label("Closing words").fill("Bis bald")
    save(admin)
    expect(admin.get_by_role("status")).to_contain_text("Saved")

    admin.get_by_label("Add a language").select_option(label="French")
    expect(admin.get_by_text("7 of 7")).to_be_visible()
    # The editor's script replaces the frame once it has loaded.
    admin.wait_for_load_state()
    admin.get_by_label("Subject").fill("Merci beaucoup")
    admin.get_by_role("button", name="Send me a test").click()
    eventually(lambda: "on its way" in previewed(admin))
    save(admin)
    expect(admin.get_by_text("6 of 7")).to_be_visible()
    admin.reload()
    assert "Merci" not in drafts(admin)
    for language in ("de", "fr"):
        dev.submit("acme-contact", email=f"{language}@example.org", message="Hello", _language=language)
    eventually(lambda: len(dev.mails()) == 5)
    mails = {mail.message["To"]: mail for mail in dev.mails()}
    assert "Danke, sagt Acme" in mails["de@example.org"].text
    assert "Bis bald" in mails["de@example.org"].text
    assert mails["fr@example.org"].subject == "Merci beaucoup"
    assert mails["admin@example.com"].subject == "[Test] Merci beaucoup"


def test_html_shows_in_the_preview_at_once_and_can_do_nothing_there(dev, admin):
    admin.goto(f"{dev.url}/admin/templates/contact_reply/html?scope=acme/www")
    admin.get_by_label("Content (HTML)").fill("<p>Edited</p>\n{{ nmae }}")
    eventually(lambda: "line 2: There is no variable 'nmae'" in previewed(admin))
    expect(admin.locator(".numbered pre").first).to_have_text("1 2")
    hostile = '<script>top.document.title = "run"</script><img src="https://tracker.example.net/pixel">'
    admin.get_by_label("Content (HTML)").fill(f"{hostile}<p>Edited for ")
    admin.get_by_role("button", name="{{ site.name }}").click()
    eventually(lambda: "Edited for Acme" in previewed(admin))
    assert admin.title() == "Reply · Postfach"
    save(admin)
    expect(admin.get_by_role("status")).to_contain_text("Saved")
    assert dev.cli("templates", "show", "acme/www", "contact_reply")["html"].endswith("Edited for {{ site.name }}")


def test_typed_text_survives_a_cut_network_and_an_ended_session_and_hides_no_conflict(dev, admin):
    address, answers = f"{dev.url}/admin/templates/password_changed/html?scope=acme", ["dismiss"]
    admin.on("dialog", lambda dialog: getattr(dialog, answers[-1])())
    admin.goto(address)
    subject = admin.get_by_label("Subject")
    subject.click()
    subject.fill("Mine")
    with admin.expect_event("dialog"):
        admin.get_by_label("Client or site").select_option("system", no_wait_after=True)
    expect(admin.get_by_label("Client or site")).to_have_value("acme")
    answers.append("accept")

    admin.context.set_offline(True)
    save(admin)
    admin.wait_for_url("chrome-error://**")
    admin.context.set_offline(False)
    admin.goto(address)
    expect(subject).to_have_value("Mine")
    admin.context.clear_cookies()
    save(admin)
    admin.get_by_role("link", name="Log in").click()
    log_in(dev, admin)
    expect(subject).to_have_value("Mine")

    # A preview that arrives makes Chromium close the question about leaving.
    eventually(lambda: "Mine" in previewed(admin))
    go_to(admin, "Inbox")
    expect(admin.get_by_role("heading", level=1)).to_have_text("Inbox")
    dev.cli("templates", "set", "acme", "password_changed", "--subject", "Theirs")
    admin.go_back()
    expect(subject).to_have_value("Mine")
    save(admin)
    expect(admin.get_by_role("alert")).to_contain_text("Someone else changed")
    save(admin)
    expect(admin.get_by_role("status")).to_contain_text("Saved")
    assert "Mine" not in drafts(admin)
    assert dev.cli("templates", "show", "acme", "password_changed")["subject"] == "Mine"


def test_two_colleagues_change_one_sentence_and_neither_loses_theirs(dev, admin, colleague, violations):
    address = f"{dev.url}/admin/templates/welcome%s?scope=acme"
    admin.on("dialog", lambda dialog: dialog.accept("example.org/jobs"))
    admin.goto(address % "")
    colleague.goto(address % "/html")
    text = admin.get_by_label("Text", exact=True)
    text.fill("Our jobs")
    text.select_text()
    admin.get_by_role("button", name="Link", exact=True).click()
    expect(text).to_have_value("[Our jobs](https://example.org/jobs)")
    save(admin)
    expect(admin.get_by_role("status")).to_contain_text("Saved")

    colleague.get_by_label("Content (HTML)").fill("<p>Only HTML</p>")
    save(colleague)
    expect(colleague.get_by_role("alert")).to_contain_text("Someone else changed")
    expect(colleague.locator("del").last).to_contain_text("Our jobs")
    save(colleague)
    expect(colleague.get_by_role("status")).to_contain_text("Saved")

    text.fill("Second thoughts")
    save(admin)
    expect(admin.get_by_role("alert")).to_contain_text("changed this mail’s HTML")
    expect(text).to_have_value("Second thoughts")
    assert violations() == []
    colleague.on("dialog", lambda dialog: dialog.accept())
    colleague.get_by_role("link", name="History").click()
    colleague.get_by_role("button", name="Restore").first.click()
    eventually(lambda: "Our jobs" in previewed(colleague))


def test_a_draft_outlasts_a_logout_that_is_called_off_and_a_login_from_the_preview(dev, admin):
    admin.goto(f"{dev.url}/admin/templates/new_device_login?scope=acme")
    admin.get_by_label("Heading").fill("Mine")
    eventually(lambda: "Mine" in previewed(admin))
    admin.once("dialog", lambda dialog: dialog.dismiss())
    admin.get_by_role("button", name="Log out").click()
    admin.on("dialog", lambda dialog: dialog.accept())
    admin.context.clear_cookies()
    admin.get_by_label("Heading").fill("Mine still")
    eventually(lambda: "session has ended" in previewed(admin))
    admin.frame_locator(".stage iframe:last-child").get_by_role("link", name="Log in").click()
    log_in(dev, admin)
    expect(admin.get_by_label("Heading")).to_have_value("Mine still")


def test_the_other_texts_are_accessible_and_enter_adds_a_new_one(dev, admin, violations):
    dev.cli("translations", "set", "acme", "de", "field.city", "Stadt")
    admin.goto(f"{dev.url}/admin/templates/_other?scope=acme")
    assert violations() == []
    admin.fill("[name=key]", "field.floor")
    admin.fill("[name=text]", "Etage")
    admin.keyboard.press("Enter")
    expect(admin.get_by_label("“floor”")).to_have_value("Etage")
    expect(admin.get_by_label("“city”")).to_have_value("Stadt")
