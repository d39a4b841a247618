"""What a person has typed is never dropped unseen: in the editors, the settings and the reply box."""

import pytest
from playwright.sync_api import expect

from tests.harness.browser.browsing import admin_of, drafts
from tests.harness.stack.faults import UNREACHABLE, calling
from tests.harness.users.admin import Person

WORDS = "/templates/contact_confirmation"
# Each form's page, a box, a text that it takes, one that it refuses, and its button.
FORMS = {
    "words": (WORDS, "Heading", "Mine", "[Mine](/)", "Save"),
    "html": (f"{WORDS}/html", "Content (HTML)", "<p>Mine</p>", "{{ mine }}", "Save"),
    "settings": ("/settings", "Who is notified", "mine@example.com", "mine", "Save"),
    "reply": ("/inbox/{}", "Your reply", "Mine", " ", "Send reply"),
}


@pytest.fixture
def url(postfach, page):
    page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "beforeunload" else None)
    with admin_of(Person.invited(postfach, scope="acme").also("designer")) as served:
        yield served


@pytest.fixture(params=FORMS)
def form(request, postfach, url, page):
    path, label, good, bad, button = FORMS[request.param]
    page.goto(address := url + path.format(postfach.submit()))
    return address, page.get_by_label(label, exact=True), good, bad, button


def click(page, name):
    with page.expect_event("load"):
        page.get_by_role("button", name=name).first.click()


def test_after_a_save_that_failed_a_logout_asks_and_the_text_comes_back(postfach, page, form):
    address, box, good, _, button = form
    box.fill(good)
    postfach.fail(calling("TransactWriteItems"), UNREACHABLE)
    click(page, button)
    expect(page.get_by_role("heading", level=1)).to_have_text("Something went wrong")
    page.goto(address.partition("/admin")[0] + "/admin/mails")
    questions = []
    page.once("dialog", lambda dialog: questions.append(dialog.message) or dialog.dismiss())
    page.get_by_role("button", name="Log out").click()
    assert "Logging out deletes" in questions[0]
    page.goto(address)
    expect(box).to_have_value(good)
    click(page, button)
    assert "ine" not in drafts(page)


def test_what_is_typed_after_a_refusal_survives_a_reload(page, form):
    _, box, good, bad, button = form
    box.fill(bad)
    click(page, button)
    expect(page.get_by_role("alert")).to_be_visible()
    box.fill(good)
    page.reload()
    expect(box).to_have_value(good)


def test_a_restore_from_the_history_keeps_a_refused_draft(postfach, url, page):
    postfach.cli("translations", "set", "acme", "en", "contact_confirmation.text", "Theirs")
    page.goto(url + WORDS)
    page.get_by_label("Heading").fill("[Mine](/)")
    click(page, "Save")
    page.goto(f"{url}{WORDS}/history")
    page.once("dialog", lambda dialog: dialog.accept())
    click(page, "Restore")
    expect(page.get_by_label("Heading")).to_have_value("[Mine](/)")
    expect(page.get_by_label("Text", exact=True)).not_to_have_value("Theirs")


def test_a_text_whose_box_a_colleague_has_removed_is_shown_until_it_is_discarded(url, page, set_template):
    page.goto(url + WORDS)
    page.get_by_label("Heading").fill("My heading")
    set_template("acme", "contact_confirmation", '<p>{{ t("contact_confirmation.text") }}</p>')
    page.reload()
    page.get_by_label("Text", exact=True).fill("My text")
    click(page, "Save")
    expect(page.get_by_text("no longer has a box")).to_be_visible()
    expect(page.get_by_text("What you typed here earlier is back")).to_be_hidden()
    expect(page.get_by_label("Heading")).to_have_value("My heading")
    page.get_by_role("button", name="Discard it").click()
    assert "My" not in drafts(page)


def test_going_back_under_one_text_keeps_the_draft_of_another(postfach, url, page):
    postfach.cli("translations", "set", "acme", "en", "contact_confirmation.title", "Ours")
    page.goto(url + WORDS)
    page.get_by_label("Heading").fill("Dropped on purpose")
    page.get_by_label("Text", exact=True).fill("Half a sen")
    click(page, "Go back to")
    page.goto(url + WORDS)
    expect(page.get_by_label("Heading")).to_have_value("Thank you for your enquiry")
    expect(page.get_by_label("Text", exact=True)).to_have_value("Half a sen")


def test_a_save_in_one_tab_keeps_what_another_has_typed(url, page):
    page.goto(url + WORDS)
    (other := page.context.new_page()).goto(url + WORDS)
    other.get_by_label("Text", exact=True).fill("In the other tab")
    page.get_by_label("Heading").fill("In this tab")
    click(page, "Save")
    expect(page.get_by_label("Text", exact=True)).to_have_value("In the other tab")


def test_the_desktop_preview_shows_a_600_pixel_mail_at_its_width(url, page):
    page.goto(url + WORDS)
    assert page.viewport_size["width"] == 1280
    assert page.locator(".stage").evaluate("stage => stage.clientWidth") >= 615
    assert page.get_by_label("Heading").bounding_box()["y"] < page.locator(".stage").bounding_box()["y"] + 600
