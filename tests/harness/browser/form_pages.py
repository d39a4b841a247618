"""Controls and steps for the tests of form.js on pages with libraries."""

from playwright.sync_api import expect

EMAIL = '<label for="e">E-Mail</label><input id="e" name="email" class="form-control" value="a@b">'
FILE = {"name": "a.txt", "mimeType": "text/plain", "buffer": b"attached"}
BOOTSTRAPS_CHECK = """form.addEventListener("submit", event => {
    if (!form.checkValidity()) { event.preventDefault(); event.stopPropagation() }
    form.classList.add("was-validated") })"""


def stored(dev, text):
    return [row for row in dev.cli("submissions", "list", "web") if text in str(row["fields"])]


def send(page):
    page.click("#go")
    expect(page.locator(".postfach-success")).to_be_visible()


def posts_of(page):
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    return posts
