"""An agency's work in Chromium: setting a client up, and changing its settings."""

import pytest
from playwright.sync_api import expect

from tests.harness.browser.browsing import admin_of, drafts, go_to, log_in
from tests.harness.servers.dev import Dev
from tests.harness.users.admin import Person

ONLY_A_STAGE = """
[stages.prod]
region = "eu-central-1"
sender = "post@agency.example.com"
alert_email = "ops@example.net"
"""
RECEPTION = "reception@example.com"


@pytest.fixture
def dev(tmp_path):
    with Dev(tmp_path, ONLY_A_STAGE) as running:
        yield running


@pytest.fixture
def settings(postfach, page):
    """The settings page of the form `contact`, as its client's admin."""
    with admin_of(Person.invited(postfach)) as url:
        page.goto(f"{url}/settings?scope=acme/www/contact")
        yield page


def save(page):
    with page.expect_event("load"):
        page.get_by_role("button", name="Save").click()


def fill_route(row, field, answer, address):
    row.get_by_label("If the field").fill(field)
    row.get_by_label("is", exact=True).fill(answer)
    row.get_by_label("notify").fill(address)


def routes(page):
    return page.locator("[data-row]:visible")


def typed_routes(page):
    rows = [[box.input_value() for box in row.get_by_role("textbox").all()] for row in routes(page).all()]
    return [row for row in rows if any(row)]


def test_an_empty_deployment_leads_to_a_new_client_s_first_answered_enquiry(dev, page, website, violations):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{dev.url}/admin")
    log_in(dev, page)
    expect(page.get_by_role("heading", level=1)).to_contain_text("first client")
    page.get_by_label("Client’s name").fill("Linden Dental")
    page.get_by_label("Website").fill(website.url)
    page.get_by_label("Who is notified").fill(RECEPTION)
    with page.expect_event("load"):
        page.get_by_role("button", name="Create the client").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    snippet = page.evaluate("navigator.clipboard.readText()")
    (website.folder / "contact.html").write_text(f'<!doctype html><html lang="en">{snippet}', encoding="utf-8")

    go_to(page, "People")
    page.get_by_role("textbox", name="Email").fill(RECEPTION)
    with page.expect_event("load"):
        page.get_by_role("button", name="Invite").click()
    first_password = page.locator("#password").inner_text()
    assert violations() == []
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("You are logged out")

    page.goto(f"{website.url}/contact.html")
    page.get_by_label("Name").fill("Grace Hopper")
    page.get_by_label("Email").fill("grace@example.org")
    page.get_by_label("Message").fill("Do you take new patients?")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("status")).to_contain_text("Your enquiry has arrived")
    assert dev.mail_with("Do you take new patients?").message["To"] == RECEPTION

    page.goto(f"{dev.url}/admin")
    log_in(dev, page, RECEPTION, first_password)
    for label in ("New password", "Confirm new password"):
        page.get_by_label(label, exact=True).fill("My-own-password-2041")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Inbox")
    page.get_by_role("link", name="Grace Hopper").click()
    page.get_by_label("Your reply").fill("Yes, from Monday.")
    page.get_by_role("button", name="Send reply").click()
    reply = dev.mail_with("Yes, from Monday.").message
    assert "grace@example.org" in reply["To"]
    assert "Linden Dental" in reply["From"]
    assert RECEPTION in reply["Reply-To"]


def test_routes_are_added_and_removed_as_rows(settings):
    fill_route(routes(settings).last, "topic", "Bills", "bills@example.com")
    for answer in ("Jobs", "Press"):
        settings.get_by_role("button", name="Add a row").click()
        fill_route(routes(settings).last, "topic", answer, f"{answer.lower()}@example.com")
    routes(settings).nth(1).get_by_role("button", name="Remove").click()
    save(settings)
    assert typed_routes(settings) == [["topic", "Bills", "bills@example.com"], ["topic", "Press", "press@example.com"]]
    routes(settings).first.get_by_role("button", name="Remove").click()
    save(settings)
    assert typed_routes(settings) == [["topic", "Press", "press@example.com"]]


def test_unsaved_settings_come_back_with_added_rows_and_folded_fields(settings):
    settings.get_by_label("Who is notified").fill(RECEPTION)
    fill_route(routes(settings).last, "topic", "Bills", "bills@example.com")
    settings.get_by_role("button", name="Add a row").click()
    fill_route(routes(settings).last, "topic", "Jobs", "jobs@example.com")
    settings.get_by_text("Logo, colour and language").click()
    settings.get_by_label("Colour", exact=True).fill("#0a7d6b")
    settings.reload()
    expect(settings.get_by_text("What you typed here earlier is back")).to_be_visible()
    expect(settings.get_by_label("Who is notified")).to_have_value(RECEPTION)
    expect(settings.get_by_label("Colour", exact=True)).to_be_visible()
    assert typed_routes(settings) == [["topic", "Bills", "bills@example.com"], ["topic", "Jobs", "jobs@example.com"]]
    save(settings)
    expect(settings.get_by_role("status")).to_contain_text("Saved")
    assert RECEPTION not in drafts(settings)


def test_a_colleague_s_change_of_the_same_setting_is_shown_before_it_is_replaced(postfach, settings):
    settings.get_by_label("Who is notified").fill("mine@example.com")
    colleague = Person.invited(postfach, scope="system")
    colleague.open("/admin/settings?scope=acme/www/contact").save(notify="theirs@example.com", required="phone")
    # A draft that comes back is still based on the value from before the colleague's change.
    settings.reload()
    save(settings)
    expect(settings.get_by_role("alert")).to_contain_text("Someone else has just changed this to: theirs@example.com")
    expect(settings.get_by_label("Who is notified")).to_have_value("mine@example.com")
    save(settings)
    expect(settings.get_by_role("status")).to_contain_text("Saved")
    expect(settings.get_by_label("Who is notified")).to_have_value("mine@example.com")
    expect(settings.get_by_label("Required fields")).to_have_value("phone")


@pytest.mark.parametrize(("zone", "chosen"), [("America/Chicago", "America/Chicago"), ("UTC", "")])
def test_a_new_client_is_offered_the_browsers_time_zone(postfach, browser, zone, chosen):
    with admin_of(Person.invited(postfach, scope="system")) as url, browser.new_context(timezone_id=zone) as context:
        page = context.new_page()
        page.goto(f"{url}/clients/new")
        expect(page.get_by_label("Time zone")).to_have_value(chosen)


def test_a_sender_domain_can_be_set_up_under_postfach_dev(dev, page):
    page.goto(f"{dev.url}/admin")
    log_in(dev, page)
    go_to(page, "Undeliverable")
    expect(page.get_by_text("Every address can be reached")).to_be_visible()
    go_to(page, "Sender domains")
    page.get_by_label("Domain").fill("bäckerei.example")
    page.get_by_role("button", name="Set it up").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("bäckerei.example")
    expect(page.get_by_text("_dmarc.xn--bckerei-5wa.example")).to_be_visible()
