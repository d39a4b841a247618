"""Forms in Chromium, from the demo page and from a website of another origin."""

import pytest
from playwright.sync_api import expect

from postfach.project import config_file
from tests.harness.servers.dev import Dev


@pytest.fixture(scope="module")
def dev(tmp_path_factory, website):
    more = f"""
        [tenants.web]
        notify = ["web@example.com"]
        origins = ["{website.url}"]
        [tenants.web.sites.www.forms]
        moved = {{ required = ["message"], uploads = true }}
        guarded = {{ captcha = true }}
    """
    with Dev(
        tmp_path_factory.mktemp("dev"), config_file.EXAMPLE.read_text().replace("# origins", "origins") + more
    ) as running:
        yield running


def test_the_demo_form_brings_both_mails_into_the_mailbox(dev, page, violations):
    page.goto(dev.url)
    page.get_by_label("Message").fill("Grüße aus dem Browser")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("status")).to_contain_text("Your enquiry has arrived")
    assert violations() == []
    dev.mail_with("Grüße aus dem Browser"), dev.mail_with("We have received your enquiry")
    page.goto(f"{dev.url}/mailbox")
    expect(page.get_by_role("link", name="We have received your enquiry")).to_contain_text("ada@example.org")
    page.get_by_role("link", name="Neue Anfrage von Ada Example").click()
    expect(page.frame_locator("iframe").get_by_text("Grüße aus dem Browser")).to_be_visible()


def test_the_demo_form_speaks_the_browsers_language(dev, browser):
    with browser.new_context(locale="de-DE") as context:
        page = context.new_page()
        page.goto(f"{dev.url}/?form=moved")
        page.get_by_label("Nachricht").fill("Vom Handy")
        page.get_by_role("button", name="Senden").click()
        expect(page.get_by_role("status")).to_contain_text("Ihre Anfrage ist angekommen")


def test_the_demo_form_passes_its_captcha(dev, page):
    page.goto(f"{dev.url}/?form=guarded")
    page.get_by_label("Message").fill("From the demo")
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("status")).to_contain_text("Your enquiry has arrived")
    assert dev.mail_with("From the demo").message["To"] == "web@example.com"


def test_jquery_and_htmx_get_what_they_can_use(dev, page, website):
    (website.folder / "libraries.html").write_text(
        f"""<meta name="htmx-config" content='{{"selfRequestsOnly": false}}'>
        <script src="/modules/jquery/dist/jquery.min.js"></script>
        <script src="/modules/htmx.org/dist/htmx.min.js"></script>
        <form hx-post="{dev.url}/f/moved"><input name="message" value="By htmx"><button>Go</button></form>"""
    )
    page.goto(f"{website.url}/libraries.html")
    by_jquery = "url => $.post(url, JSON.stringify({ message: 'a=b&c', _next: '/danke' }))"
    assert page.evaluate(by_jquery, f"{dev.url}/f/moved")["next"] == f"{website.url}/danke"
    page.click("button")
    expect(page.locator("form > .postfach-success")).to_contain_text("Thank you!")


def test_formspree_s_own_client_sees_success_and_field_errors(dev, page, website):
    page.goto(website.url)
    script = """async endpoint => {
        const core = await import("/modules/@formspree/core/dist/index.mjs")
        const client = core.createClient({ project: "1" }), form = new FormData()
        form.append("message", "As multipart")
        form.append("cv", new File(["content"], "Müller.txt"))
        const send = data => client.submitForm("moved", data, { endpoint })
        const [json, multipart, wrong] = await Promise.all([{ message: "As JSON" }, form, { email: "x" }].map(send))
        return [json.kind, multipart.kind, wrong.getAllFieldErrors().map(([field, errors]) => [field, errors[0].code])]
    }"""
    errors = [["message", "REQUIRED_FIELD_MISSING"], ["email", "TYPE_EMAIL"]]
    assert page.evaluate(script, dev.url) == ["success", "success", errors]
    assert dev.mail_with("As multipart").files == [("Müller.txt", b"content")]

    page.set_viewport_size({"width": 360, "height": 740})
    (number,) = [n for n, mail in enumerate(dev.mails(), 1) if mail.files]
    page.goto(f"{dev.url}/mailbox/{number}")
    expect(page.get_by_role("heading")).to_be_in_viewport()
    with page.expect_download() as download:
        page.get_by_role("link", name="Müller.txt").click()
    assert download.value.suggested_filename == "Müller.txt"
    assert download.value.path().read_bytes() == b"content"


def test_going_back_from_the_error_page_needs_no_retyping(dev, page, website, violations):
    fields = (
        '<input name="email"><textarea name="message"></textarea><input type="hidden" name="_next" value="index.html">'
    )
    (website.folder / "plain.html").write_text(
        f'<form method="post" action="{dev.url}/f/moved">{fields}<button>Go</button></form>'
    )
    page.goto(f"{website.url}/plain.html")
    page.fill("[name=email]", "mistyped")
    page.fill("[name=message]", "A long story")
    page.click("button")
    expect(page.get_by_role("listitem")).to_have_text("Please check your email address.")
    assert violations() == []
    page.get_by_role("button", name="Back to the form").click()
    expect(page.locator("[name=message]")).to_have_value("A long story")
    page.fill("[name=email]", "ada@example.org")
    page.click("button")
    expect(page).to_have_url(f"{website.url}/index.html")


def test_altcha_s_own_widget_solves_the_challenge(dev, page, website):
    (website.folder / "guarded.html").write_text(
        f"""<script type="module" src="/modules/altcha/dist/main/altcha.min.js"></script>
        <form method="post" action="{dev.url}/f/guarded"><input name="message" value="Proven">
        <altcha-widget challenge="{dev.url}/f/guarded/challenge" auto="onload"></altcha-widget>
        <button>Go</button></form>"""
    )
    page.goto(f"{website.url}/guarded.html")
    expect(page.locator("[name=altcha]")).not_to_have_value("", timeout=60_000)
    page.get_by_role("button", name="Go", exact=True).click()
    assert "altcha" not in dev.mail_with("Proven").text
