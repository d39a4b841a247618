"""A page that brings Bootstrap, jQuery Validate and htmx, at a phone's width."""

import itertools

import pytest

from tests.harness.servers.dev import Dev

MESSAGE = '<label for="m">Anliegen</label><textarea id="m" name="message" class="form-control"></textarea>'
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
        booking = {{ required = ["room"] }}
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
