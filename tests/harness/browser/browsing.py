"""What the browser tests do in the admin."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import Error


def log_in(dev, page, email="admin@example.com", password=None):
    page.fill("[name=username]", email)
    page.fill("[name=password]", password or dev.password)
    page.keyboard.press("Enter")


def go_to(page, section):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section, exact=True).click()


@contextlib.contextmanager
def admin_of(person):
    """Serves a test deployment's admin on loopback, logged in as the person. Unlike `postfach dev`, that has SES."""
    one_at_a_time = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with one_at_a_time:
                answer = person._request(self.command, self.path, body, content_type=self.headers["Content-Type"])
            # The browser may have left the page meanwhile.
            with contextlib.suppress(OSError):
                self.send_response(answer.status)
                for name, value in answer.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer.body)

        def do_POST(self):
            self.do_GET()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/admin"
        server.shutdown()
        # The last request must end before the deployment is taken down.
        with one_at_a_time:
            pass


def drafts(page):
    # A saved draft is dropped by a deferred script, which may run after the page's text is shown.
    page.wait_for_load_state()
    return page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def previewed(page):
    """Each preview replaces the frame before it, which would end Playwright's own waiting."""
    # Playwright learns of new frames only while it is called.
    page.wait_for_timeout(50)
    with contextlib.suppress(Error):
        return " ".join(frame.locator("body").inner_text(timeout=2000) for frame in page.frames[1:])
    return ""
