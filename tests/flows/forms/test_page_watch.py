"""A form that has left the page in `page_url` is a finding."""

import gzip
import json
import threading
from unittest import mock

import pytest

from postfach.domain.errors import PostfachError
from postfach.foundation import topology
from postfach.transport import page_client
from postfach.transport.stack import Stack
from tests.flows.forms.test_symptoms import findings, overview
from tests.harness.data.example import BROWSER
from tests.harness.servers.receiver import Receiver
from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person, words

FORM = (200, b'<form action="https://forms.example.com/f/contact?_language=de">')
RELAUNCHED = (200, b'<!-- <form action="/f/contact"> --><form action="/f/contact-2">')
LOST = "no longer found"


def origin(server):
    return f"http://127.0.0.1:{server.server_port}"


def unzipping(body):
    return lambda socket: socket.sendall(b"HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(body))


@pytest.fixture
def site(postfach):
    with Receiver() as server:
        postfach.configure(page_url=f"{origin(server)}/kontakt", origins=[origin(server)])
        yield server


def nights(postfach, site, *answers):
    for answer in answers:
        site.answers = [answer]
        postfach.clock.sleep(24 * 3600)
        postfach.schedule(topology.CLEANUP, topology.CLEANUP)
        postfach.wait()
    return findings(postfach)


def test_a_watch_outlives_a_year_without_checks(postfach, site):
    nights(postfach, site, FORM)
    (item,) = (item for item in postfach.items() if item["pk"]["S"] == "symptoms")
    assert int(item["ttl"]["N"]) > postfach.clock.seconds() + 365 * 86400


def check(postfach):
    try:
        return postfach.cli("forms", "check", "acme/www/contact")
    except Refused as refusal:
        return json.loads(refusal.args[1])


@pytest.mark.parametrize("answer", [404, 410, RELAUNCHED, (301, {"Location": "https://neu.example.com/"})])
def test_the_second_night_without_the_form_is_a_finding_until_it_is_back(postfach, site, answer):
    assert nights(postfach, site, FORM, answer, FORM, answer, 503) == []
    (found,) = nights(postfach, site, answer)
    assert f"{LOST} at {origin(site)}/kontakt" in found
    assert len(site.calls) == 6
    postfach.submit(origin=origin(site), **BROWSER)
    assert len(nights(postfach, site, answer, 429)) == 1
    assert LOST in overview(postfach)
    assert sum(LOST in str(alert) for alert in postfach.alerts) == 1
    assert nights(postfach, site, FORM) == []


@pytest.mark.parametrize(
    "answer",
    [403, 429, 500, (202, b"One moment"), lambda socket: socket.close(), unzipping(bytes(50 * 2**20)), 302],
    ids=["403", "429", "500", "a firewall's question", "no answer", "too large", "a redirect to nowhere"],
)
def test_some_answers_prove_nothing(postfach, site, answer):
    assert nights(postfach, site, FORM, answer, answer) == []
    site.answers = [answer]
    assert [(row["found"], row["result"]) for row in check(postfach)] == [(False, "unknown")]


def test_a_form_is_watched_only_once_it_was_found_at_its_present_address_and_while_it_is_open(postfach, site):
    assert nights(postfach, site, RELAUNCHED, RELAUNCHED) == []
    assert nights(postfach, site, FORM, 404, 404) != []
    postfach.configure(page_url=f"{origin(site)}/neu", origins=[origin(site)])
    assert findings(postfach) == nights(postfach, site, 404, 404) == []
    postfach.configure(page_url=f"{origin(site)}/neu", origins=[origin(site)], active=False)
    site.calls.clear()
    nights(postfach, site, FORM)
    assert site.calls == []


def test_redirects_are_followed_within_the_origins_and_never_to_a_private_address(postfach, site):
    moved = (301, {"Location": "/neu/"})
    site.answers = [moved, unzipping(rb'{"action": "https:\/\/forms.example.com\/f\/contact"}')]
    assert [(row["form"], row["found"]) for row in check(postfach)] == [("contact", True)]
    assert [call.path for call in site.calls] == ["/kontakt", "/neu/"]
    site.answers = [moved] * 7
    assert (check(postfach)[0]["result"], len(site.answers)) == ("unknown", 1)
    postfach.redeploy(stage="prod")
    assert (check(postfach)[0]["result"], len(site.answers)) == ("unknown", 1)


def test_a_slow_host_is_given_up_and_holds_up_no_other(postfach, site, monkeypatch):
    monkeypatch.setattr(page_client, "MAX_SECONDS", 1)
    asked, waited = threading.Event(), []
    with Receiver() as slow:
        other = f"http://localhost:{slow.server_port}"
        postfach.configure(page_url=origin(site), origins=[origin(site)])
        agency = Person.invited(postfach, "admin", "system")
        agency.open("/admin/settings?scope=acme/shop/orders").save(page_url=other)
        slow.answers = [lambda socket: (waited.append(asked.wait(5)), socket.recv(1))]
        site.answers = [lambda socket: (asked.set(), socket.sendall(b"HTTP/1.0 200 OK\r\n\r\n/f/contact"))]
        with pytest.raises(Refused) as refusal:
            postfach.cli("forms", "check", "acme")
    assert "Not found: orders." in refusal.value.args[0]
    results = {row["form"]: row["result"] for row in json.loads(refusal.value.args[1])}
    assert (results, waited) == ({"contact": "found", "orders": "unknown"}, [True])


def test_the_admin_says_what_is_watched_and_checks_now_without_counting_a_night(postfach, site):
    client = Person.invited(postfach)

    def check_now(answer):
        site.answers = [answer]
        return client.follow(client.post("/admin/forms/check", form="contact"))

    assert "has not been checked yet" in words(client.get("/admin/forms"))
    assert "only once it has been found" in check_now(RELAUNCHED)
    assert "Watched" in check_now(FORM)
    for _ in range(2):
        assert "HTTP 404" in check_now(404)
    assert 'id="page-contact" class="flash warn"' in client.get("/admin/forms").text
    assert findings(postfach) == []
    assert "/kontakt" not in Person.invited(postfach, "editor").get("/admin/forms").text


@pytest.mark.parametrize(
    ("url", "cause"), [("http://www.example.com/", "https://"), ("https://example.net/", "allowed websites")]
)
def test_the_page_must_be_secure_and_within_the_origins(postfach, url, cause):
    with pytest.raises(PostfachError, match=cause):
        postfach.configure(page_url=url)


def test_a_night_goes_on_in_a_further_run_when_its_time_is_up(postfach, site):
    agency = Person.invited(postfach, "admin", "system")
    agency.open("/admin/settings?scope=acme/shop/orders").save(page_url=f"{origin(site)}/orders")
    site.answers = [lambda socket: postfach.clock.sleep(800)]
    with mock.patch.object(Stack, "start") as start:
        postfach.schedule(topology.CLEANUP)
        assert [call.path for call in site.calls] == ["/kontakt"]
        postfach.invoke(topology.CLEANUP, start.call_args.args[1])
    assert ([call.path for call in site.calls], start.call_count) == (["/kontakt", "/orders"], 1)
