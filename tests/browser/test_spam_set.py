"""What the spam filter makes of a seeded, model-labelled set of posts. docs/forms.md has the counts."""

import itertools
import random
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest

from tests.harness.servers.dev import Dev, eventually

EACH = 6
PITCHES = [
    "We can bring your website to the first page of Google within a month.",
    "Your wallet has a pending Bitcoin payout.",
    "Ich biete Ihnen günstige Backlinks von Seiten mit hoher Autorität.",
    "xQz9 vbnRtk lLpoW",
]
WISHES = [
    "Haben Sie im Mai noch ein Doppelzimmer frei?",
    "Our roof leaks. Could someone come this week?",
    "Je voudrais un devis pour une cuisine.",
]
LINKS = ["https://offers.example/x", "www.example.net", "example.org/page"]
FORM = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Contact</title>{script}
    <form action="{url}/f/filtered" method="post"><label>Email <input name="email" autocomplete="email"></label>
    <label>Website <input name="website" autocomplete="url"></label><label>Message <textarea name="message"></textarea>
    </label><input name="_gotcha" tabindex="-1" autocomplete="off" hidden><button>Send</button></form>"""
FORMSPREE = """async ([endpoint, fields]) => {
    const { createClient } = await import("/modules/@formspree/core/dist/index.mjs")
    await createClient().submitForm("filtered", fields, { endpoint })
}"""
AUTOFILL = """fields => { for (const [name, value] of Object.entries(fields)) document.forms[0][name].value = value }"""
_numbers = itertools.count()


@pytest.fixture(scope="module")
def dev(tmp_path_factory, website):
    config = """[tenants.web]
        notify = ["web@example.com"]
        sites.www.forms.filtered = { spam_filter = true, posts_per_10_minutes = 500 }"""
    with Dev(tmp_path_factory.mktemp("dev"), config) as running:
        script = f'<script src="{running.url}/form.js" defer></script>'
        for name, own in (("script", script), ("plain", "")):
            (website.folder / f"{name}.html").write_text(FORM.format(script=own, url=running.url))
        yield running


def posts(texts, linked=EACH // 2, **more):
    """Seeded posts, of which so many have a link in their message."""
    chance = random.Random(1)
    messages = (f"{chance.choice(texts)} {chance.choice(LINKS) if n < linked else ''}" for n in range(EACH))
    return [{"email": f"sender{next(_numbers)}@example.org", "message": message} | more for message in messages]


class Senders:
    def __init__(self, dev, page, website):
        self.dev, self.page, self.website = dev, page, website

    def program(self, fields, headers=()):
        urlopen(Request(f"{self.dev.url}/f/filtered", urlencode(fields).encode(), dict(headers))).close()

    def imitator(self, fields):
        """Reads the form, leaves its hidden field empty, and sends the headers of a browser's plain post."""
        agent = self.page.evaluate("navigator.userAgent")
        headers = {"User-Agent": agent, "Origin": self.website.url, "Sec-Fetch-Mode": "navigate"}
        self.program({"website": "", "_gotcha": ""} | fields, headers)

    def browser(self, fields, name="script"):
        self.page.goto(f"{self.website.url}/{name}.html")
        self.page.evaluate(AUTOFILL, fields)
        self.page.click("button")
        self.page.get_by_text("has arrived").wait_for()

    def browser_without_the_script(self, fields):
        self.browser(fields, "plain")

    def keyboard(self, fields):
        self.page.clock.install()
        self.page.goto(f"{self.website.url}/script.html")
        for value in (fields["email"], "", fields["message"], ""):
            self.page.keyboard.press("Tab")
            self.page.keyboard.type(value)
            self.page.clock.fast_forward("15:00")
        self.page.keyboard.press("Enter")
        self.page.get_by_text("has arrived").wait_for()

    def react(self, fields):
        self.page.goto(f"{self.website.url}/plain.html")
        self.page.evaluate(FORMSPREE, [self.dev.url, fields])


def newest(dev, count):
    def handled():
        found = dev.cli("submissions", "list", "web", "--limit", str(count))
        return all(one["state"] == "handled" for one in found) and found

    return eventually(handled)


SET = {
    "a plain program": ("program", posts(PITCHES), 6),
    "a bot that copies a browser's headers": ("imitator", posts(PITCHES), 3),
    "a headless browser": ("browser", posts(PITCHES), 0),
    "a person with the script": ("browser", posts(WISHES), 0),
    "a person through React": ("react", posts(WISHES), 0),
    "a person who types slowly": ("keyboard", posts(WISHES), 0),
    "a person without the script": ("browser_without_the_script", posts(WISHES, 0), 0),
    "the same with autofill": ("browser_without_the_script", posts(WISHES, 0, website="https://example.org"), 0),
    "the same with a link": ("browser_without_the_script", posts(WISHES, EACH), 6),
}


@pytest.mark.parametrize(("way", "sent", "held_back"), SET.values(), ids=SET)
def test_so_many_of_six_posts_are_held_back(dev, page, website, way, sent, held_back):
    for fields in sent:
        getattr(Senders(dev, page, website), way)(fields)
    stored = newest(dev, EACH)
    assert {one["email"] for one in stored} == {fields["email"] for fields in sent}
    assert sum(bool(one["spam_reason"]) for one in stored) == held_back


def test_a_headless_repeat_offender_gets_through_only_with_a_new_address_and_a_new_text(dev, page, website):
    senders, first = Senders(dev, page, website), posts(PITCHES)[0] | {"message": " ".join(PITCHES * 2)}
    senders.browser(first)
    dev.cli("submissions", "spam", newest(dev, 1)[0]["id"])
    for fields, kept in zip(posts(PITCHES), ["email", "message", None] * 2, strict=True):
        senders.browser(fields | ({kept: first[kept]} if kept else {}))
    assert [one["spam_reason"] for one in newest(dev, EACH)] == [None, "known", "known"] * 2
