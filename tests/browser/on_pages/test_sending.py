"""form.js sends each enquiry once, whatever the page's own listeners do."""

import os
import re
import time

import pytest
from playwright.sync_api import expect

from tests.harness.browser.form_pages import BOOTSTRAPS_CHECK, EMAIL, FILE, posts_of, send, stored


@pytest.mark.parametrize(
    ("script", "attributes"),
    [
        ("", ""),
        ("m.required = true", ""),
        (f"m.required = true; {BOOTSTRAPS_CHECK}", "novalidate"),
        ("$(form).validate({ rules: { message: 'required' }, submitHandler: form => form.submit() })", ""),
    ],
    ids=["plain", "required", "Bootstrap", "jQuery Validate"],
)
def test_a_second_click_changes_nothing_until_the_visitor_types_again(page, visit, script, attributes):
    visit('<select name="topic"><option>Allgemein</select>', script, attributes=attributes)
    posts = posts_of(page)
    send(page)
    page.click("#go")
    expect(page.locator(".postfach-success")).to_be_visible()
    assert page.locator(".postfach-error, .postfach-progress, .was-validated, label.error:visible").count() == 0
    page.fill("#m", "Noch etwas")
    expect(page.locator(".postfach-success")).to_have_count(0)
    send(page)
    assert len(posts) == 2


@pytest.mark.parametrize(
    "script",
    [
        "form.addEventListener('postfach:success', e => { e.preventDefault(); setTimeout(() => form.reset(), 50) })",
        "form.onreset = () => setTimeout(() => m.dispatchEvent(new Event('input', { bubbles: true })))",
    ],
)
def test_what_the_page_changes_after_a_success_is_no_new_enquiry(page, visit, script):
    visit('<select name="topic"><option>Allgemein</select>', script)
    page.click("#go")
    expect(page.locator("#m")).to_have_value("")
    page.clock.set_fixed_time(time.time() + 60)
    posts = posts_of(page)
    page.click("#go")
    assert page.locator(".postfach-sending").count() == 0
    assert posts == []


def test_a_text_that_the_page_copies_in_on_submitting_is_a_new_enquiry(dev, page, visit):
    visit("", "let editor = ''; form.addEventListener('submit', () => m.value ||= editor)")
    send(page)
    page.clock.set_fixed_time(time.time() + 60)
    page.evaluate("editor = 'Aus dem Editor'")
    with page.expect_response(f"{dev.url}/f/open"):
        page.click("#go")
    assert len(stored(dev, "Aus dem Editor")) == 1


def test_a_field_that_the_page_corrects_by_script_can_be_sent(page, visit):
    visit(EMAIL, "go.type = 'button'; go.onclick = () => form.requestSubmit()")
    page.click("#go")
    expect(page.locator(".postfach-error")).to_be_visible()
    page.evaluate("e.value = 'ada@example.org'")
    send(page)


def test_a_reset_takes_the_errors_away(page, visit):
    visit(f'{EMAIL}<button type="reset">Leeren</button>')
    page.click("#go")
    expect(page.locator(".postfach-error")).to_be_visible()
    page.get_by_role("button", name="Leeren").click()
    expect(page.locator(".postfach-error, [aria-invalid]")).to_have_count(0)


@pytest.mark.parametrize(
    "script",
    ["", "form.addEventListener('postfach:success', () => form.product.value = 'Sofa')"],
    ids=["later", "at once"],
)
def test_one_dialog_serves_several_products(dev, page, visit, script):
    visit(f'<input type="hidden" name="product" value="Stuhl"><input name="from" value="{time.time()}">', script)
    page.fill("#m", "")
    send(page)
    page.evaluate("form.product.value = 'Sofa'")
    with page.expect_response(f"{dev.url}/f/open"):
        page.click("#go")
    assert len(stored(dev, page.input_value("[name=from]"))) == 2


def test_a_dialog_that_is_opened_again_thanks_for_nothing(page, visit):
    visit()
    send(page)
    page.evaluate("form.hidden = true")
    expect(page.locator(".postfach-success")).to_have_count(0)


def test_the_same_text_after_a_reload_is_one_enquiry_for_ten_minutes_also_if_its_answer_was_lost(dev, page, visit):
    text = visit()
    page.route(f"{dev.url}/f/open", lambda route: route.fetch() and route.abort(), times=1)
    page.click("#go")
    expect(page.locator(".postfach-error")).to_be_visible()
    for minutes, enquiries in ((30, 1), (39, 1), (50, 2)):
        page.clock.set_fixed_time(time.time() + 60 * minutes)
        page.reload()
        page.fill("#m", text)
        send(page)
        assert len(stored(dev, text)) == enquiries


def test_two_people_who_send_the_same_make_two_enquiries_also_without_storage(dev, page, visit):
    text = visit()
    send(page)
    other = page.context.new_page()
    other.add_init_script("Object.defineProperty(window, 'sessionStorage', { get() { throw new Error() } })")
    other.goto(page.url)
    other.fill("#m", text)
    send(other)
    assert len(stored(dev, text)) == 2


@pytest.mark.parametrize(
    "script",
    [
        "go.onclick = () => go.classList.add('is-loading', 'pe-none')",
        "form.onsubmit = () => { go.innerHTML = '<i></i> …'; go.ariaBusy = true; go.style.pointerEvents = 'none' }",
        "go.type = 'button'; go.onclick = () => { go.firstChild.data = '…'; setTimeout(() => form.requestSubmit()) }",
    ],
)
@pytest.mark.parametrize("is_required", [False, True], ids=["refused", "invalid"])
def test_a_button_that_the_page_has_made_a_spinner_is_put_back(page, visit, script, is_required):
    visit(EMAIL, f"e.required = {is_required:d}; {script}")
    page.fill("#e", "" if is_required and "requestSubmit" not in script else "a@b")
    before = page.evaluate("go.outerHTML")
    page.click("#go")
    expect(page.locator(".postfach-error")).to_be_visible()
    assert page.evaluate("go.outerHTML") == before
    page.fill("#e", "ada@example.org")
    send(page)
    assert page.evaluate("go.outerHTML") == before


@pytest.mark.parametrize(
    "script",
    [
        "form.addEventListener('submit', () => go.disabled = true)",
        "go.addEventListener('click', () => setTimeout(() => go.disabled = true))",
        "go.type = 'button'; go.onclick = () => { go.disabled = true; form.submit() }",
        "go.type = 'button'; go.onclick = () => { go.disabled = true; form.requestSubmit() }",
        "$(form).validate({ submitHandler: form => { go.disabled = true; form.submit() } })",
    ],
)
def test_a_button_that_the_page_disables_works_again_after_an_error(page, visit, script):
    visit(EMAIL, script)
    page.click("#go")
    expect(page.locator(".postfach-error")).to_be_visible()
    page.fill("#e", "ada@example.org")
    send(page)


@pytest.mark.parametrize(
    "script",
    [
        "$(form).validate({ submitHandler: form => form.submit() })",
        "go.onclick = () => { $(form).submit(); return false }",
        "form.addEventListener('submit', event => event.stopPropagation())",
        "form.addEventListener('submit', event => event.stopImmediatePropagation())",
        "document.addEventListener('submit', event => event.stopPropagation(), true)",
    ],
)
def test_however_the_page_submits_the_captcha_is_solved(dev, page, visit, script):
    text = visit("", script, "guarded")
    send(page)
    assert [row["spam_reason"] for row in stored(dev, text)] == [None]


@pytest.mark.parametrize(
    "script",
    [
        "form.onsubmit = () => false",
        "form.addEventListener('submit', event => { event.stopImmediatePropagation(); event.preventDefault() })",
        "$(form).validate({ rules: { message: { minlength: 99 } } })",
    ],
)
def test_a_post_that_the_page_cancels_is_not_sent(page, visit, script):
    visit("", script)
    page.click("#go")
    assert page.locator(".postfach-sending, .postfach-success").count() == 0


def test_a_form_that_htmx_sends_is_sent_once(dev, page, visit):
    visit(attributes=f'hx-post="{dev.url}/f/open"')
    posts = posts_of(page)
    send(page)
    assert len(posts) == 1


def test_fields_may_hide_any_property_of_the_form(dev, page, visit):
    names = ["elements", "action", "method", "submit", "reset", "closest", "classList", "getAttribute", "appendChild"]
    names += ["dispatchEvent", "addEventListener", "parentElement", "lang", "matches", "contains"]
    # Neither htmx nor Playwright can bear some of these names, so they come late, and the page clicks by itself.
    text = visit(EMAIL)
    page.evaluate(
        "names => m.before(...names.map(name => Object.assign(document.createElement('input'), { name, value: 1 })))",
        names,
    )
    page.evaluate("go.click()")
    page.wait_for_function("document.querySelector('.postfach-error')")
    page.evaluate("e.value = 'ada@example.org'; go.click()")
    page.wait_for_function("document.querySelector('.postfach-success')")
    assert {name for name, _ in stored(dev, text)[0]["fields"]} == {*names, "email", "message"}


def test_nothing_can_be_chosen_or_ticked_during_a_slow_post(dev, page, visit):
    visit('<input type="file" name="f"><input type="checkbox" name="c"><select name="s"><option>a</select>')
    waiting, choices = [], page.locator("[name=f]:enabled, [name=c]:enabled, [name=s]:enabled")
    page.route(f"{dev.url}/f/open", lambda route: waiting.append(route))
    with page.expect_request(f"{dev.url}/f/open"):
        page.click("#go")
    expect(choices).to_have_count(0)
    waiting[0].fallback()
    expect(choices).to_have_count(3)


def test_a_file_that_has_changed_on_disk_is_named(page, visit, tmp_path):
    visit('<label>Lebenslauf <input type="file" name="cv"></label>')
    (file := tmp_path / "cv.txt").write_text("first")
    page.set_input_files("[name=cv]", file)
    page.evaluate("form.cv.files[0].text()")
    file.write_text("second draft")
    os.utime(file, (0, 0))
    page.click("#go")
    expect(page.locator("[name=cv]")).to_have_accessible_description(re.compile("„Lebenslauf“ wurde geändert"))
    page.set_input_files("[name=cv]", FILE)
    send(page)


def test_a_file_is_put_again_after_a_fault_of_s3_and_the_others_are_not(dev, page, visit):
    text = visit('<input type="file" name="f" multiple>')
    page.set_input_files("[name=f]", [FILE, FILE | {"name": "b.txt"}])
    posts, faults = posts_of(page), iter([None, 500, 503, 500, None])

    def answer(route):
        status = next(faults) if route.request.method == "POST" else None
        route.fulfill(status=status, headers={"Access-Control-Allow-Origin": "*"}) if status else route.fallback()

    page.route(lambda url: not url.startswith(dev.url), answer)
    page.click("#go")
    expect(page.locator(".postfach-error")).to_contain_text("gerade nicht speichern")
    send(page)
    assert posts.count(f"{dev.url}/f/open/uploads") == 1
    assert [name for name, _ in dev.mail_with(text).files] == ["a.txt", "b.txt"]
