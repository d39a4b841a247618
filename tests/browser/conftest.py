import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.harness.browser.browsing import log_in
from tests.harness.servers.website import serving
from tests.harness.stack.template import ROOT

# The first request to each function starts its worker, on a machine that runs other tests too.
expect.set_options(timeout=30_000)

LOOKS = [(1280, "light"), (1280, "dark"), (360, "light")]
SERIOUS = """async () => {
    const { violations } = await axe.run({ iframes: false, preload: false, resultTypes: ["violations"] })
    const serious = violations.filter(one => ["serious", "critical"].includes(one.impact))
    const found = serious.map(one => [one.id, one.nodes[0].html])
    return document.documentElement.scrollWidth > innerWidth ? [...found, ["too wide"]] : found
}"""


@pytest.fixture(scope="module")
def browser():
    """The machine's Chromium, or else the one that `make test` has had Playwright fetch."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("google-chrome"))


@pytest.fixture(scope="module")
def website(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("website")) as server:
        yield server


@pytest.fixture
def page(browser):
    """Also holds that no page asks anything of a third party, or fails in a script."""
    with browser.new_context(locale="en-GB") as context:
        foreign, errors = [], []
        context.route(
            lambda url: not url.startswith("http://127.0.0.1"),
            lambda route: foreign.append(route.request.url) or route.abort(),
        )
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert foreign == []
    assert errors == []


@pytest.fixture
def violations(page):
    """What axe-core finds serious on the page, and whether it scrolls sideways, in each of `LOOKS`."""
    source = (ROOT / "node_modules" / "axe-core" / "axe.min.js").read_text()

    def find():
        page.evaluate(source)
        found = []
        for width, scheme in LOOKS:
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            found += [(width, scheme, *one) for one in page.evaluate(SERIOUS)]
        page.set_viewport_size({"width": 1280, "height": 800})
        page.emulate_media(color_scheme="light")
        return found

    return find


@pytest.fixture
def admin(dev, page):
    page.goto(f"{dev.url}/admin")
    log_in(dev, page)
    expect(page.get_by_role("heading", level=1)).to_have_text("Clients")
    return page
