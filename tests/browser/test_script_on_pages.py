"""form.js on pages that bring Bootstrap, jQuery Validate, htmx and listeners of their own, at a phone's width."""

import itertools
import os
import re
import time

import pytest
from playwright.sync_api import expect

from tests.harness.dev import Dev

MESSAGE = '<label for="m">Anliegen</label><textarea id="m" name="message" class="form-control"></textarea>'
EMAIL = '<label for="e">E-Mail</label><input id="e" name="email" class="form-control" value="a@b">'
FILE = {"name": "a.txt", "mimeType": "text/plain", "buffer": b"attached"}
LIBRARIES = ("jquery/dist/jquery", "jquery-validation/dist/jquery.validate", "htmx.org/dist/htmx")
_numbers = itertools.count()


@pytest.fixture(scope="module")
def dev(tmp_path_factory, website):
    config = f"""
        [tenants.web]
        notify = ["web@example.com"]
        locale = "de"
        origins = ["{website.url}"]
        posts_per_10_minutes = 200
        [tenants.web.sites.www.forms]
        open = {{ uploads = true, upload_megabytes = 1 }}
        guarded = {{ captcha = true }}
    """
    with Dev(tmp_path_factory.mktemp("dev"), config) as running:
        yield running


@pytest.fixture
def visit(dev, page, website):
    """Opens a page, and gives the text with which its message is filled in."""

    def open_page(controls="", script="", form="open", attributes=""):
        number = next(_numbers)
        libraries = "".join(f'<script src="/modules/{name}.min.js"></script>' for name in LIBRARIES)
        (website.folder / f"{number}.html").write_text(
            f"""<!doctype html><html lang="de"><meta charset="utf-8"><title>Kontakt</title>
            <meta name="htmx-config" content='{{"selfRequestsOnly": false}}'>
            <link rel="stylesheet" href="/modules/bootstrap/dist/css/bootstrap.min.css">{libraries}
            <script src="{dev.url}/form.js" defer></script><main class="container py-3">
            <form method="post" action="{dev.url}/f/{form}" {attributes}>{controls}{MESSAGE}
            <button id="go" class="btn btn-primary mt-3">Senden</button></form></main>
            <script>const form = document.forms[0]; {script}</script>""",
            encoding="utf-8",
        )
        page.set_viewport_size({"width": 360, "height": 740})
        page.goto(f"{website.url}/{number}.html")
        page.fill("#m", text := f"Anfrage {number}.")
        return text

    return open_page


def stored(dev, text):
    return [row for row in dev.cli("submissions", "list", "web") if text in str(row["fields"])]


def send(page):
    page.click("#go")
    expect(page.locator(".postfach-success")).to_be_visible()


def posts_of(page):
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    return posts


BOOTSTRAPS_CHECK = """form.addEventListener("submit", event => {
    if (!form.checkValidity()) { event.preventDefault(); event.stopPropagation() }
    form.classList.add("was-validated") })"""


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
        "go.type = 'button'; go.onclick = () => { form.stamp.value = Math.random(); form.requestSubmit() }",
        "form.addEventListener('postfach:success', e => { e.preventDefault(); setTimeout(() => form.reset(), 50) })",
        "form.onreset = () => setTimeout(() => m.dispatchEvent(new Event('input', { bubbles: true })))",
    ],
)
def test_what_the_page_changes_after_a_success_is_no_new_enquiry(page, visit, script):
    visit('<select name="topic"><option>Allgemein</select><input type="hidden" name="stamp">', script)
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


def test_a_form_that_is_one_row_keeps_its_fields_width(page, visit):
    visit(EMAIL, "e.style.flex = m.style.flex = 1", attributes='class="d-flex"')
    width = page.locator("#e").bounding_box()["width"]
    page.click("#go")
    expect(page.locator(".postfach-error")).to_be_visible()
    assert page.locator("#e").bounding_box()["width"] >= width


def test_a_lost_answer_is_repeated_with_its_key_and_the_next_enquiry_has_another(dev, page, visit):
    text, keys = visit(), []
    key = re.compile(r'"_idempotency_key"\s+(\S+)')
    page.route(
        f"{dev.url}/f/open", lambda route: keys.append(key.search(route.request.post_data)[1]) or route.fallback()
    )
    page.route(
        f"{dev.url}/f/open", lambda route: keys.append(key.search(route.request.post_data)[1]) or route.abort(), times=1
    )
    page.click("#go")
    expect(page.locator(".postfach-error")).to_be_visible()
    send(page)
    page.fill("#m", text)
    send(page)
    assert keys[0] == keys[1] != keys[2]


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


def test_the_largest_file_is_marked_as_too_large_until_any_is_replaced(page, visit):
    visit('<input type="file" name="small"><input type="file" name="large">')
    page.set_input_files("[name=small]", FILE)
    page.set_input_files("[name=large]", FILE | {"buffer": bytes(2**20)})
    page.click("#go")
    expect(page.locator("[aria-invalid]")).to_have_attribute("name", "large")
    page.set_input_files("[name=small]", [])
    expect(page.locator(".postfach-error")).to_have_count(0)
    send(page)


def options(name, wrapper):
    return "".join(wrapper.format(f'type="radio" name="{name}" id="{name}{n}" required', f"{name}{n}", n) for n in "AB")


INLINE = '<div class="form-check form-check-inline"><input class="form-check-input" {}><label for="{}">{}</label></div>'
BUTTON = '<input class="btn-check" {}><label class="btn btn-outline-primary" for="{}">{}</label>'
# Each with the element that must stay in one piece, and with the message that stands below it.
LAYOUTS = {
    """<label for="b">Budget</label><div class="input-group whole"><span class="input-group-text">€</span>
        <input id="b" name="b" class="form-control" type="number" min="500" value="1">
        <span class="input-group-text">,00</span></div>""": "Der kleinste Wert für „Budget“ ist 500.",
    """<div class="input-group whole"><span class="input-group-text">@</span><div class="form-floating">
        <input id="u" name="u" class="form-control" placeholder="x" pattern="[a-z]+" value="1">
        <label for="u">Kürzel</label></div></div>""": "Bitte prüfen Sie „Kürzel“.",
    f'<p class="mb-0">Anrede *</p><div class="whole">{options("i", INLINE)}</div>': "Bitte füllen Sie „Anrede“ aus.",
    f'<div class="btn-group whole" role="group" aria-label="Tarif">{options("t", BUTTON)}</div>': (
        "Bitte füllen Sie „Tarif“ aus."
    ),
    f'<div class="whole">{options("n", "<input {0}> {2} ")}</div>': "Bitte wählen Sie eine Möglichkeit aus.",
    f"""<table class="whole"><tr><td>Farbe</td>{options("c", "<td><input {0}></td>")}</tr></table>""": (
        "Bitte füllen Sie „Farbe“ aus."
    ),
    """<label for="s">Ort</label><select id="s" name="s" required hidden><option></select>
        <div class="form-select whole">Wählen</div>""": "Bitte füllen Sie „Ort“ aus.",
    """<input type="file" id="f" name="cv_1" required hidden>
        <label for="f" class="btn btn-secondary whole">Lebenslauf</label>""": "Bitte füllen Sie „Lebenslauf“ aus.",
    """<div class="row"><div class="col"><label for="d">Termin</label><input id="d" name="d" type="date"
        class="form-control whole" max="2030-01-31" value="2031-01-01"></div><div class="col">Werktags</div></div>""": (
        "Der größte Wert für „Termin“ ist 31.1.2030."
    ),
}


def test_a_message_stands_below_its_whole_control_by_its_label_and_breaks_no_row(page, visit, tmp_path):
    visit("".join(f'<div class="mb-2">{layout}</div>' for layout in LAYOUTS))
    # Where the parts of each lie within it.
    measure = """all => all.map(whole => [...whole.querySelectorAll(":not(.postfach-error)")].map(part => {
        const [inner, outer] = [part, whole].map(one => one.getBoundingClientRect())
        return [inner.x - outer.x, inner.y - outer.y, inner.width, inner.height].map(Math.round) }))"""
    before = page.locator(".whole").evaluate_all(measure)
    page.click("#go")
    messages = page.locator(".postfach-error")
    expect(messages).to_have_text(list(LAYOUTS.values()))
    page.screenshot(path=tmp_path / "layouts.png", full_page=True)
    assert page.locator(".whole").evaluate_all(measure) == before
    for whole, message in zip(page.locator(".whole").all(), messages.all(), strict=True):
        part = (whole.locator("input:visible").last if whole.locator("input:visible").count() else whole).bounding_box()
        assert 0 <= message.bounding_box()["y"] - part["y"] - part["height"] < 40, message.inner_text()


def test_under_bootstraps_validation_a_refused_address_is_red(page, visit):
    visit(EMAIL, BOOTSTRAPS_CHECK, attributes="novalidate")
    page.click("#go")
    expect(page.locator(".postfach-error")).to_be_visible()
    expect(page.locator("#e")).to_have_css("border-top-color", "rgb(220, 53, 69)")
    page.fill("#e", "ada@example.org")
    send(page)


def test_the_notification_reads_like_the_page(dev, page, visit):
    text = visit(
        """<input type="hidden" name="acceptance-412" value="0">
        <label><input type="checkbox" name="acceptance-412" value="1" checked> Rückruf erwünscht *</label>
        <fieldset><legend>Leistungen</legend><label><input type="checkbox" name="l[]" value="Dach" checked> Dach</label>
        <label><input type="checkbox" name="l[]" value="Wand" checked> Wand</label></fieldset>
        <p>Heizung:<br><label><input type="radio" name="h" value="on" checked> an</label></p>
        <label>Fläche <select name="f-1"><option>bis 50 m²</select></label>
        <input type="hidden" name="ad" value="0"><label><input type="checkbox" name="ad" value="1"> Werbung</label>
        <p>Farbe<br><span><span><span>Rot</span><input type="radio" name="r" value="Rot"></span>
        <span><span>Blau</span><input type="radio" name="r" value="Blau" checked></span></span></p>
        <p>Budget<br><input name="text-9" placeholder="z. B. 5000" value="300"></p>
        <label>Kind 1 <input name="k[]"></label><label>Kind 2 <input name="k[]" value="Bob"></label>
        <label>Stadt <span hidden>Pflicht!</span><small>optional</small><input name="s-1" value="Bonn"></label>
        <h2>Über Sie</h2><label><input type="radio" name="t" value="Frau" checked> Frau</label>
        <label><input type="checkbox" name="n" value="monatlich" checked> Newsletter</label>"""
    )
    send(page)
    assert re.findall(r"(?m)^(.+):\n(.+)", dev.mail_with(text).text.replace("\r\n", "\n")) == [
        ("Rückruf erwünscht", "Ja"),
        ("Leistungen", "Dach, Wand"),
        ("Heizung", "on"),
        ("Fläche", "bis 50 m²"),
        ("Werbung", "Nein"),
        ("Farbe", "Blau"),
        ("Budget", "300"),
        ("k", "Bob"),
        ("Stadt", "Bonn"),
        ("t", "Frau"),
        ("Newsletter", "monatlich"),
        ("Nachricht", text),
    ]
