"""What form.js reads from a page's markup: where an error goes, and what a field is called."""

import re

from playwright.sync_api import expect

from tests.harness.browser.form_pages import BOOTSTRAPS_CHECK, EMAIL, FILE, send


def test_a_form_that_is_one_row_keeps_its_fields_width(page, visit):
    visit(EMAIL, "e.style.flex = m.style.flex = 1", attributes='class="d-flex"')
    width = page.locator("#e").bounding_box()["width"]
    page.click("#go")
    expect(page.locator(".postfach-error")).to_be_visible()
    assert page.locator("#e").bounding_box()["width"] >= width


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
CHOOSE = "Bitte treffen Sie bei „{}“ eine Auswahl."
# Each with the element that must stay in one piece, and with the message that stands below it.
LAYOUTS = {
    """<label for="b">Budget</label><div class="input-group whole"><span class="input-group-text">€</span>
        <input id="b" name="b" class="form-control" type="number" min="500" value="1">
        <span class="input-group-text">,00</span></div>""": "Der kleinste Wert für „Budget“ ist 500.",
    """<div class="input-group whole"><span class="input-group-text">@</span><div class="form-floating">
        <input id="u" name="u" class="form-control" placeholder="x" pattern="[a-z]+" value="1">
        <label for="u">Kürzel</label></div></div>""": "Bitte prüfen Sie „Kürzel“.",
    f'<label>Anrede *</label><div class="whole">{options("i", INLINE)}</div>': CHOOSE.format("Anrede"),
    # A checkbox in a cell of 16 pixels, and a control with an icon laid over it, as Tailwind UI has them.
    """<div class="whole" style="display: flex; gap: 12px">
        <div style="height: 24px"><div style="display: grid; width: 16px"><input type="checkbox" id="k" name="k"
        required style="grid-area: 1/1"><i style="grid-area: 1/1"></i></div></div>
        <div><label for="k">Einverstanden</label><p class="mb-0">Jederzeit widerrufbar</p></div></div>""": (
        "Bitte setzen Sie hier ein Häkchen."
    ),
    """<div class="whole position-relative"><label for="w">Suche</label><input id="w" name="w" class="form-control"
        required><span class="position-absolute end-0 bottom-0">?</span></div>""": "Bitte füllen Sie „Suche“ aus.",
    """<label for="x">Betrag</label><div class="whole position-relative"><input id="x" name="x" class="form-control"
        required><span class="position-absolute top-50">€</span></div>""": "Bitte füllen Sie „Betrag“ aus.",
    # Pico's grid.
    """<div class="whole" style="display: grid; grid-template-columns: repeat(auto-fit, minmax(0%, 1fr))">
        <label>Ort <input name="g1" class="w-100" required></label><p class="mb-0">Oder<br>PLZ<br>dazu</p>
        </div>""": "Bitte füllen Sie „Ort“ aus.",
    f'<div class="btn-group whole" role="group" aria-label="Tarif">{options("t", BUTTON)}</div>': (
        CHOOSE.format("Tarif")
    ),
    f'<div class="whole">{options("n", "<input {0}> {2} ")}</div>': "Bitte wählen Sie eine Möglichkeit aus.",
    f"""<table class="whole"><tr><td>Farbe</td>{options("c", "<td><input {0}></td>")}</tr></table>""": (
        "Bitte wählen Sie eine Möglichkeit aus."
    ),
    """<label for="s">Ort</label><select id="s" name="s" required hidden><option></select>
        <div class="form-select whole">Wählen</div>""": CHOOSE.format("Ort"),
    """<input type="file" id="f" name="cv_1" required hidden>
        <label for="f" class="btn btn-secondary whole">Lebenslauf</label>""": "Bitte füllen Sie „Lebenslauf“ aus.",
    """<div class="row"><div class="col"><label for="d">Termin</label><input id="d" name="d" type="date"
        class="form-control whole" max="2030-01-31" value="2031-01-01"></div><div class="col">Werktags</div></div>""": (
        "Der größte Wert für „Termin“ ist 31.1.2030."
    ),
}


def test_a_message_stands_below_its_whole_control_by_its_label_and_breaks_no_row(page, visit, tmp_path):
    # Bootstrap would still be scrolling while the boxes are measured.
    page.emulate_media(reduced_motion="reduce")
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
        assert 0 <= message.bounding_box()["y"] - part["y"] - part["height"] < 48, message.inner_text()
        assert message.bounding_box()["width"] > 120, message.inner_text()


def test_under_bootstraps_validation_a_refused_address_is_red(page, visit):
    visit(EMAIL, BOOTSTRAPS_CHECK, attributes="novalidate")
    page.click("#go")
    expect(page.locator(".postfach-error")).to_be_visible()
    expect(page.locator("#e")).to_have_css("border-top-color", "rgb(220, 53, 69)")
    page.fill("#e", "ada@example.org")
    send(page)


def test_a_file_is_named_by_its_fields_label_and_not_by_its_button(page, visit):
    visit('<label>Zeugnis</label><div><label><input type="file" name="z" required> Datei wählen…</label></div>')
    page.click("#go")
    expect(page.locator(".postfach-error")).to_contain_text("„Zeugnis“")


def test_a_choice_that_was_not_made_is_empty_and_no_sign_of_a_broken_page(page, visit):
    visit('<input type="radio" name="room" value="a">', form="booking")
    with page.expect_response(lambda answer: answer.request.method == "POST") as posted:
        page.click("#go")
    assert [error["code"] for error in posted.value.json()["errors"]] == ["REQUIRED_FIELD_EMPTY"]


def test_the_notification_reads_like_the_page(dev, page, visit):
    text = visit(
        """<input type="hidden" name="acceptance-412" value="0">
        <label><input type="checkbox" name="acceptance-412" value="1" checked> Rückruf erwünscht *</label>
        <fieldset><legend>Leistungen</legend><label><input type="checkbox" name="l[]" value="Dach" checked> Dach</label>
        <label><input type="checkbox" name="l[]" value="Wand" checked> Wand</label></fieldset>
        <label>Heizung:</label><p><label><input type="radio" name="h"> an</label>
        <label><input type="radio" name="h" checked> aus</label></p>
        <label>Fläche <select name="f-1"><option value="s">bis 50 m²</select></label>
        <input type="hidden" name="ad" value="0"><label><input type="checkbox" name="ad" value="1"> Werbung</label>
        <p>Wir rufen heute zurück.<br><input name="text-9" placeholder="Durchwahl" value="300"></p>
        <div><span>+49</span><input name="tel" placeholder="30 1234" value="30 123"></div>
        <label>Geburtsdatum</label><div><div><input type="date" name="date" value="1980-02-29"></div></div>
        <label>Kind 1 <input name="k[]"></label><label>Kind 2 <input name="k[]" value="Bob"></label>
        <label>Stadt <span hidden>Pflicht!</span><small>optional</small><input name="s-1" value="Bonn"></label>
        <h2>Über Sie</h2><label><input type="radio" name="t" value="f" checked> Frau</label>
        <label><input type="checkbox" name="consent" value="opt_in" checked> Newsletter</label>"""
    )
    send(page)
    assert re.findall(r"(?m)^(.+):\n(.+)", dev.mail_with(text).text.replace("\r\n", "\n")) == [
        ("Rückruf erwünscht", "Ja"),
        ("Leistungen", "Dach, Wand"),
        ("Heizung", "aus"),
        ("Fläche", "bis 50 m²"),
        ("Werbung", "Nein"),
        ("Durchwahl", "300"),
        ("Telefon", "30 123"),
        ("Geburtsdatum", "29. Februar 1980"),
        ("k", "Bob"),
        ("Stadt", "Bonn"),
        ("t", "Frau"),
        ("Newsletter", "Ja"),
        ("Anliegen", text),
    ]
