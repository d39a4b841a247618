"""A person at the admin, logged in through the emulator's Cognito."""

import html
import http.client
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from postfach.local import demo
from tests.harness.example import URL, URLENCODED


class Person:
    def __init__(self, postfach, language="en"):
        self.postfach, self.language, self.cookies, self.csrf = postfach, language, {}, ""

    @classmethod
    def invited(cls, postfach, role="admin", scope="acme", language="en"):
        person = cls(postfach, language)
        person.email = f"{role}-{scope.replace('/', '-')}@example.com"
        postfach.cli("users", "invite", person.email, "--scope", scope, "--role", role)
        assert person.get(person.at_cognito(person.email)).status == 303
        person.csrf = field(person.get("/admin").text, "csrf")
        return person

    def at_cognito(self, email, start="/admin/login", **tampered):
        """Gives the callback that Cognito sends the browser to."""
        password = demo.new_password()
        demo.set_password(self.postfach.wiring.user_pool, email, password)
        target = urlsplit(self.get(start).headers["Location"])
        form = urlencode({**dict(parse_qsl(target.query)), "username": email, "password": password, **tampered})
        connection = http.client.HTTPConnection(target.netloc)
        connection.request("POST", "/login", form, {"Content-Type": URLENCODED})
        return connection.getresponse().headers["Location"].removeprefix(URL)

    def get(self, path):
        return self._request("GET", path)

    def post(self, path, /, **fields):
        return self._request("POST", path, urlencode({"csrf": self.csrf, **fields}, doseq=True).encode())

    def _request(self, method, path, body=b""):
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        answer = self.postfach.request(method, path, body, cookie=cookie, accept_language=self.language)
        self.cookies.update(given.partition(";")[0].split("=", 1) for given in answer.cookies)
        return answer


def field(page, name):
    return html.unescape(re.search(f'name="{name}" value="([^"]*)"', page)[1])
