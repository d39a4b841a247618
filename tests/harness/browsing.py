"""What the browser tests do in the admin."""

import contextlib

from playwright.sync_api import Error


def log_in(dev, page):
    page.fill("[name=username]", "admin@example.com")
    page.fill("[name=password]", dev.password)
    page.keyboard.press("Enter")


def drafts(page):
    return page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def previewed(page):
    """Each preview replaces the frame before it, which would end Playwright's own waiting."""
    # Playwright learns of new frames only while it is called.
    page.wait_for_timeout(50)
    with contextlib.suppress(Error):
        return " ".join(frame.locator("body").inner_text(timeout=2000) for frame in page.frames[1:])
    return ""
