"""A person at the admin, logged in through the emulator's Cognito."""

import html
import http.client
import re
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urlencode, urlsplit

from postfach.local import demo
from tests.harness.data.example import URL, URLENCODED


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

    def also(self, role, scope="acme"):
        self.postfach.cli("users", "invite", self.email, "--scope", scope, "--role", role, "--add")
        return self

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

    def open(self, path, on=None):
        """Gives the page's first form that posts to that path, as a browser would fill it in."""
        return Form(self, path, self.get(on or path).text)

    def follow(self, answer):
        assert answer.status == 303, answer.text
        return words(self.get(answer.headers["Location"].partition("#")[0]))

    def _request(self, method, path, body=b"", **headers):
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        answer = self.postfach.request(method, path, body, cookie=cookie, accept_language=self.language, **headers)
        self.cookies.update(given.partition(";")[0].split("=", 1) for given in answer.cookies)
        return answer


def field(page, name):
    return html.unescape(re.search(f'name="{name}" value="([^"]*)"', page)[1])


def words(answer):
    """What a person reads in the page's main part."""
    main = re.sub(r"(?s)<select.*?</select>", "", answer.text.partition("<main")[2].partition("</main>")[0])
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", f"<main{main}")).split())


class Form(HTMLParser):
    def __init__(self, person, path, page):
        super().__init__()
        self.person, self.path, self.values, self._is_inside, self._open = person, path, {}, False, None
        self.feed(page)

    def save(self, **changes):
        """Posts it. Unless that redirects, the form now holds what the answer shows."""
        answer = self.person.post(self.path, **self.values | changes)
        if answer.status != 303:
            self.values = Form(self.person, self.path, answer.text).values
        return answer

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            is_own = given.get("action", "").partition("?")[0] == self.path.partition("?")[0]
            self._is_inside = is_own and given.get("method") == "post" and not self.values
        elif not self._is_inside:
            return
        elif tag in ("select", "textarea"):
            self._open = (tag, given["name"])
        elif tag == "option" and ("selected" in given or self._open[1] not in self.values):
            self.values[self._open[1]] = given["value"]
        elif (
            tag == "input"
            and "name" in given
            and (given.get("type") not in ("checkbox", "radio") or "checked" in given)
        ):
            self.values[given["name"]] = given.get("value", "on" if "checked" in given else "")

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.values[self._open[1]] = data.removeprefix("\n")

    def handle_endtag(self, tag):
        self._is_inside &= tag != "form"
        self._open = self._open if tag == "option" else None
