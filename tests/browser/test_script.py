"""form.js on a website of another origin, under a strict CSP and at a phone's width."""

import itertools
import random
import re
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from tests.harness.browser import firefox
from tests.harness.servers.dev import Dev, eventually
from tests.harness.stack.template import ROOT

FIELDS = """<label>Ihr Name * <input name="name"></label>
    <label for="e">E-Mail:</label> <input id="e" name="email" aria-describedby="hint"> <small id="hint">Privat</small>
    <label>Anliegen <textarea name="message"></textarea></label>
    <label>Anhang <input type="file" name="files[]" multiple></label>"""
THANKS = "Ihre Anfrage ist angekommen"
_pages = itertools.count()


@pytest.fixture(scope="module")
def dev(tmp_path_factory, website):
    config = f"""
        [tenants.web]
        notify = ["web@example.com"]
        origins = ["{website.url}"]
        posts_per_10_minutes = 100
        [tenants.web.sites.www.forms]
        open = {{ required = ["message"], uploads = true }}
        guarded = {{ captcha = true, uploads = true }}
        tight = {{ posts_per_day = 10, uploads = true }}
        foreign = {{ origins = ["https://www.example.com"], captcha = true, uploads = true }}
        plain = {{}}
        worded = {{}}
    """
    with Dev(tmp_path_factory.mktemp("dev"), config) as running:
        yield running


def write_page(dev, website, form="open", fields=FIELDS, script=None, language="de"):
    name = f"page-{next(_pages)}.html"
    policy = (
        f"default-src 'none'; script-src 'self' {dev.url}; connect-src http://127.0.0.1:*; "
        "require-trusted-types-for 'script'"
    )
    (website.folder / name).write_text(
        f"""<!doctype html><html lang="{language}"><meta charset="utf-8"><title>Kontakt</title>
        <meta name="referrer" content="no-referrer"><meta http-equiv="Content-Security-Policy" content="{policy}">
        <script src="{script or f"{dev.url}/form.js"}" defer></script>
        <main><form method="post" action="{dev.url}/f/{form}">{fields}<button name="via" value="b">Los</button>
        </form></main>""",
        encoding="utf-8",
    )
    return f"{website.url}/{name}"


@pytest.fixture
def visit(dev, page, website):
    def open_page(*form, **more):
        page.set_viewport_size({"width": 360, "height": 740})
        page.goto(write_page(dev, website, *form, **more))
        page.evaluate(
            """() => { window.seen = []
            for (const type of ["postfach:success", "postfach:error", "securitypolicyviolation"])
              document.addEventListener(type, event => seen.push([type, event.detail])) }"""
        )

    return open_page


def stored(dev, text):
    found = dev.cli("submissions", "list", "web")
    return [row for row in found if text in str(row["fields"])]


def send(page, message):
    page.fill("[name=message]", message)
    page.get_by_role("button", name="Los").click()


def events(page):
    return page.evaluate("seen")


def test_by_keyboard_errors_stand_beside_their_fields_and_the_post_is_sent_once(dev, page, visit, violations):
    visit()
    address = page.url
    for text in ("Ada", "ada at example"):
        page.keyboard.press("Tab")
        page.keyboard.type(text)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text(
        ["Bitte prüfen Sie Ihre E-Mail-Adresse.", "Bitte füllen Sie „Anliegen“ aus."]
    )
    expect(page.locator("#e")).to_be_focused()
    expect(page.locator("#e")).to_have_accessible_description("Bitte prüfen Sie Ihre E-Mail-Adresse. Privat")
    expect(page.get_by_role("alert").first).to_have_css("color", "rgb(138, 28, 18)")
    assert violations() == []
    page.keyboard.press("Control+a")
    page.keyboard.type("ada@example.org")
    expect(page.locator("#e")).to_have_accessible_description("Privat")
    page.keyboard.press("Tab")
    page.keyboard.type("Per Tastatur")
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    page.evaluate("() => { const button = document.querySelector('button'); button.click(); button.click() }")
    expect(page.get_by_text(THANKS)).to_be_focused()
    (row,) = stored(dev, "Per Tastatur")
    assert page.url == address
    assert len(posts) == 1
    assert page.input_value("[name=name]") == ""
    assert page.context.cookies() == []
    assert ["via", "b"] in row["fields"]
    assert [(kind, detail.get("status") or detail["id"]) for kind, detail in events(page)] == [
        ("postfach:error", 422),
        ("postfach:success", row["id"]),
    ]


def test_a_language_in_the_forms_action_outranks_the_pages(page, visit):
    visit("open?_language=de", language="en")
    send(page, "In der Adresse")
    expect(page.get_by_text(THANKS)).to_be_visible()


def test_the_browsers_own_checks_speak_the_pages_language(page, visit):
    fields = """<fieldset><legend>Anrede</legend><label><input type="radio" name="title" required> Frau</label>
        <label><input type="radio" name="title"> Herr</label></fieldset>
        <label>PLZ <input name="action" pattern="[0-9]{5}" title="Fünf Ziffern." value="1"></label>
        <input type="checkbox" id="ok" name="ok" required><label for="ok">Ich bin einverstanden.</label>"""
    visit(fields=fields)
    assert page.evaluate("document.forms[0].checkValidity()") is False
    page.get_by_role("button", name="Los").click()
    expect(page.get_by_role("alert")).to_have_text(
        [
            "Bitte treffen Sie bei „Anrede“ eine Auswahl.",
            "Bitte prüfen Sie „PLZ“. Fünf Ziffern.",
            "Bitte setzen Sie hier ein Häkchen.",
        ]
    )
    expect(page.get_by_label("Frau")).to_be_focused()


def test_nothing_typed_is_lost_offline_on_a_429_or_a_503_or_with_a_lost_answer(dev, page, visit):
    visit()
    page.context.set_offline(True)
    send(page, "Unterwegs")
    expect(page.get_by_role("alert")).to_contain_text("Verbindung")
    page.context.set_offline(False)

    def refuse(status, body):
        return lambda route: route.fulfill(status=status, json=body, headers={"Access-Control-Allow-Origin": "*"})

    for answer, told in [
        (refuse(429, {"errors": [{"code": "RATE_LIMITED", "message": "Zu viele."}]}), "Zu viele."),
        (refuse(503, {"message": "Service Unavailable"}), "gerade nicht speichern"),
        (lambda route: route.fetch() and route.abort(), "Verbindung"),
    ]:
        page.route(f"{dev.url}/f/open", answer, times=1)
        page.get_by_role("button", name="Los").click()
        expect(page.get_by_role("alert").filter(has_text=told)).to_be_focused()
        assert page.input_value("[name=message]") == "Unterwegs"
    page.get_by_role("button", name="Los").click()
    expect(page.get_by_text(THANKS)).to_be_visible()
    assert len(stored(dev, "Unterwegs")) == 1


def test_the_captcha_is_solved_anew_for_each_post(dev, page, visit):
    visit("guarded")
    for text in ("Bewiesen eins", "Bewiesen zwei"):
        send(page, text)
        expect(page.locator("[name=message]")).to_have_value("")
    assert [row["spam_reason"] for row in stored(dev, "Bewiesen")] == [None, None]


def test_the_captcha_is_solved_when_the_days_allowance_asks_for_one(dev, page, visit):
    dev.submit("tight", message="This network's share")
    visit("tight")
    page.set_input_files("[type=file]", {"name": "a.txt", "mimeType": "text/plain", "buffer": b"attached"})
    send(page, "Trotzdem")
    expect(page.get_by_text(THANKS)).to_be_visible()
    assert dev.mail_with("Trotzdem").files == [("a.txt", b"attached")]


def test_twenty_megabytes_arrive_byte_for_byte_over_a_slow_network_that_is_cut_once(dev, page, visit, tmp_path):
    content = random.Random(1).randbytes(20 * 2**20)
    (tmp_path / "Pläne.zip").write_bytes(content)
    (tmp_path / "too much.zip").write_bytes(bytes(6 * 2**20))
    visit()
    asked = []
    page.on("request", lambda request: request.method == "POST" and asked.append(request.url))
    page.set_input_files("[type=file]", [tmp_path / "Pläne.zip", tmp_path / "too much.zip"])
    send(page, "Große Pläne")
    expect(page.locator("[type=file]")).to_have_accessible_description(re.compile("bis zu 25 MB"))
    assert asked == []

    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    slow = {"offline": False, "latency": 200, "downloadThroughput": -1, "uploadThroughput": 8 * 2**20}
    network.send("Network.emulateNetworkConditions", slow)
    page.set_input_files("[type=file]", tmp_path / "Pläne.zip")
    page.get_by_role("button", name="Los").click()
    expect(page.get_by_role("progressbar")).to_have_attribute("value", re.compile(r"^0\.[1-6]"))
    expect(page.locator("[name=message]")).not_to_be_editable()
    network.send("Network.emulateNetworkConditions", slow | {"offline": True})
    expect(page.get_by_role("alert")).to_contain_text("Verbindung")
    network.send("Network.emulateNetworkConditions", slow)
    page.get_by_role("button", name="Los").click()
    expect(page.get_by_text(THANKS)).to_be_visible()
    assert asked.count(f"{dev.url}/f/open/uploads") == 1
    with urlopen(re.search(r"http://\S+/files/\S+", dev.mail_with("Große Pläne").text)[0]) as download:
        assert download.read() == content


def test_files_are_uploaded_again_when_their_grant_is_used_up(dev, page, visit):
    visit()
    page.set_input_files("[type=file]", {"name": "b.txt", "mimeType": "text/plain", "buffer": b"twice"})
    page.route(f"{dev.url}/f/open", lambda route: route.fetch() and route.abort(), times=1)
    send(page, "Erste Fassung")
    expect(page.get_by_role("alert")).to_be_visible()
    send(page, "Zweite Fassung")
    expect(page.get_by_text(THANKS)).to_be_visible()
    assert dev.mail_with("Zweite Fassung").files == [("b.txt", b"twice")]


@pytest.mark.parametrize("name", ["_next", "redirect"])
def test_a_copy_on_the_sites_own_host_follows_a_relative_next(dev, page, visit, website, name):
    (website.folder / "own.js").write_bytes(dev.get("/form.js"))
    visit(fields=f'{FIELDS}<input type="hidden" name="{name}" value="index.html?danke">', script="/own.js")
    with page.expect_response(f"{dev.url}/f/open") as answer:
        send(page, "Weiter")
    expect(page).to_have_url(f"{website.url}/index.html?danke")
    assert answer.value.request.resource_type == "fetch"


def test_a_page_can_take_over_after_success(dev, page, visit):
    visit()
    page.evaluate("document.addEventListener('postfach:success', event => event.preventDefault())")
    send(page, "Selbst")
    eventually(lambda: events(page))
    assert page.input_value("[name=message]") == "Selbst"
    assert page.get_by_role("status").count() == 0


def test_a_wrong_origin_or_form_is_named_and_other_forms_are_left_alone(dev, page, visit, website):
    for form, told in (("foreign", "does not accept enquiries from the website"), ("nowhere", "does not exist")):
        visit(form, language="en")
        send(page, "Hello")
        expect(page.get_by_role("alert")).to_contain_text(told)
    page.evaluate("document.forms[0].action = '/f/search'")
    with page.expect_navigation(url=f"{website.url}/f/search"):
        send(page, "Hello")


@pytest.mark.parametrize("files", [[], [{"name": "cv.pdf", "mimeType": "application/pdf", "buffer": b"PDF"}]])
def test_what_it_sends_from_a_wrong_origin_is_kept_although_no_captcha_can_be_solved(dev, page, visit, files):
    visit("foreign", language="en")
    page.set_input_files("[type=file]", files)
    send(page, message := f"Relaunched with {len(files)} files")
    expect(page.get_by_role("alert")).to_contain_text("does not accept enquiries from the website")
    assert [row["spam_reason"] for row in stored(dev, message)] == ["origin"]


def test_in_firefox_it_shows_an_error_solves_the_captcha_and_uploads(dev, website, tmp_path):
    """Playwright cannot drive Debian's Firefox, so the page plays the visitor and posts what it has seen."""
    (website.folder / "visitor.js").write_text(
        """addEventListener("load", () => {
          const form = document.forms[0], files = new DataTransfer()
          files.items.add(new File([new Uint8Array(5 * 2 ** 20).map((_, at) => at)], "Fuchs.bin"))
          Object.assign(form["files[]"], { files: files.files })
          form.email.value = "fuchs"
          form.addEventListener("postfach:error", () => setTimeout(() => {
            const color = getComputedStyle(form.querySelector("[role=alert]")).color
            form.message.value = `Aus Firefox: ${color}, ${document.activeElement.name}`
            form.email.value = "fuchs@example.org"
            form.via.click()
          }), { once: true })
          form.via.click()
        })"""
    )
    address = write_page(dev, website, "guarded", FIELDS + '<script src="/visitor.js"></script>')
    with firefox.showing(address, tmp_path):
        text = dev.mail_with("Aus Firefox", seconds=90).text
    assert "Aus Firefox: rgb(138, 28, 18), email" in text
    with urlopen(re.search(r"http://\S+/files/\S+", text)[0]) as download:
        assert download.read() == bytes(range(256)) * 4096 * 5


def test_the_doctor_hears_of_a_mistyped_id_and_of_a_file_that_the_form_does_not_take(dev, page, visit):
    for form, told in (("kontakt", "does not exist"), ("plain", "does not accept files")):
        visit(form, language="en")
        page.set_input_files("[type=file]", {"name": "cv.pdf", "mimeType": "application/pdf", "buffer": b"PDF"})
        send(page, "Hello")
        expect(page.locator(".postfach-error").first).to_contain_text(told)
    said = dev.run("--local", "doctor").stdout
    assert "posts to the form id 'kontakt'" in said
    assert "web/www/plain refuses posts with a file in the field files" in said


def test_the_thank_you_text_has_its_paragraphs_and_links(dev, page, visit):
    text = "Danke <b>sehr</b>\n\nZu den [Stellen](https://example.org/jobs)"
    dev.cli("translations", "set", "web/www/worded", "de", "page.thanks_text", text)
    visit("worded")
    page.fill("[name=message]", "Hallo")
    page.get_by_role("button", name="Los").click()
    expect(page.locator(".postfach-success p")).to_have_text(["Danke <b>sehr</b>", "Zu den Stellen"])
    expect(page.get_by_role("link", name="Stellen")).to_have_attribute("href", "https://example.org/jobs")


def test_the_manuals_own_code_for_the_captcha_sends_a_second_post_too(dev, page, website):
    manual = (ROOT / "docs" / "forms.md").read_text(encoding="utf-8").partition("### The captcha")[2]
    markup, code = re.findall(r"(?s)```\w+\n(.*?)```", manual)[:2]
    markup = markup.replace("/altcha.min", "/modules/altcha/dist/main/altcha.min").replace("URL/f/acme-contact", "FORM")
    page_text = f'<form method="post" action="FORM"><input name="message">{markup}</form>'
    (website.folder / "own.html").write_text(page_text.replace("FORM", f"{dev.url}/f/guarded"))
    page.goto(f"{website.url}/own.html")
    expect(page.locator("altcha-widget input[type=checkbox]")).to_be_attached()
    for text in ("The first", "The second"):
        page.fill("[name=message]", text)
        page.evaluate(f"async () => {{ const form = document.forms[0]\n{code} }}")
        assert dev.mail_with(text)
