"""An application's events become mails."""

import re

import pytest

from tests.harness.data.example import VISITOR
from tests.harness.servers import ses

DEVICE = {"ip": "203.0.113.7", "location": "Köln", "device": "Firefox on Linux"}
EVENTS = {
    "account.created": {"login_url": "https://www.example.com/login?token=s3cr3t&x=1"},
    "login.code_issued": {"code": "QX7-4ZK", **DEVICE},
    "login.new_device": DEVICE,
    "password.reset_issued": {"code": "QX7-4ZK"},
    "password.changed": {"name": "Ada <Example>"},
    "account.deactivated": {"reason": "Unpaid"},
}


@pytest.mark.parametrize(("locale", "formality"), [("en", "formal"), ("de", "formal"), ("de", "informal")])
def test_every_event_has_its_mail(postfach, locale, formality):
    postfach.configure({"formality": formality})
    subjects = set()
    for kind, data in EVENTS.items():
        postfach.send(kind, data, locale=locale)
        mail = postfach.run()[-1]
        subjects.add(mail.subject)
        assert mail.to == VISITOR
        assert mail.language == locale
        assert mail.raw.isascii() is True
        assert [value for value in data.values() if value not in mail.text] == []
        assert not re.search(r"\bNone\b|[{}]", mail.text)
        if locale == "de":
            assert bool(re.search(r"\b(Sie|Ihr\w*|Ihnen)\b", mail.subject + mail.text)) == (formality == "formal")
    assert len(subjects) == len(EVENTS)


@pytest.mark.parametrize("script", [[], [ses.REJECT] * 9], ids=["sent", "failed"])
def test_codes_links_and_devices_are_wiped_from_every_item_once_the_mail_is_finished(postfach, script):
    postfach.ses.script = list(script)
    for number, (kind, data) in enumerate(EVENTS.items()):
        postfach.api(
            "POST", "events", {"type": kind, "account": 1, "email": VISITOR, "data": data}, idempotency_key=str(number)
        )
    secrets = ["QX7-4ZK", "s3cr3t", *DEVICE.values()]
    assert all(secret in postfach.dump() for secret in secrets)
    postfach.prepare()
    shown = str(
        [
            postfach.cli("privacy", "export", "acme", VISITOR),
            *(postfach.cli("mails", "show", m["id"]) for m in postfach.mails()),
        ]
    )
    postfach.run()
    assert [secret for secret in secrets if secret in postfach.dump() + shown] == []


@pytest.mark.parametrize(
    ("locale", "data", "valid_until"),
    [
        ("de", {}, "6. März 2041, 10:10 MEZ"),
        ("en-GB", {"expires_at": "2041-03-06T04:05:00-05:00"}, "6 March 2041, 10:05 CET"),
        ("de", {"expires_at": 2246173500}, "6. März 2041, 10:05 MEZ"),
    ],
)
def test_dates_are_in_the_readers_language_and_the_sites_time_zone(postfach, locale, data, valid_until):
    postfach.send("login.code_issued", {"code": 482913, **data}, locale=locale)
    assert valid_until in postfach.run()[0].text


def test_a_code_that_has_expired_already_fails_visibly(postfach):
    event = postfach.send("login.code_issued", {"code": "482913", "expires_at": "2041-03-06T08:59:59Z"})
    assert postfach.run() == []
    assert [(mail["status"], mail["reason"]) for mail in postfach.api("GET", f"events/{event}").json["mails"]] == [
        ("failed", "deadline_passed")
    ]


def test_data_that_no_template_can_show_is_not_stored(postfach):
    postfach.send("password.changed", {"birthday": "1815-12-10"})
    assert "1815-12-10" not in postfach.dump()


def test_a_custom_template_gets_its_data_and_needs_no_account(postfach, set_template):
    html = "{% for item in order.items %}<p>{{ item.name }}: "
    html += "{{ item.price | currency('EUR') }}{{ item.note }}</p>{% endfor %}"
    set_template("acme", "order", html, "Order {{ order.number }}")
    order = {"number": 7, "items": [{"name": "<Tea>", "price": 1234.5, "note": None}]}
    postfach.send("mail.requested", {"order": order}, template="order", account=None, locale="de")
    (mail,) = postfach.run()
    assert mail.subject == "Order 7"
    assert mail.text.startswith("<Tea>: 1.234,50\xa0€\n")
    assert "&lt;Tea&gt;" in mail.html


def test_branding_comes_from_the_settings(postfach):
    links = {"logo_url": "https://www.example.com/logo.png", "imprint_url": "https://www.example.com/imprint"}
    postfach.configure(
        {"color": "#ffcc00", "sender_name": "Acme, Kundendienst", "reply_to": "help@example.com", **links}
    )
    postfach.send("account.created", EVENTS["account.created"])
    (mail,) = postfach.run()
    assert re.search(r'<a class="button"[^>]*background: #ffcc00;\s*color: #111111', mail.html)
    assert all(link in mail.html for link in links.values())
    assert mail.mailbox("From")[0] == "Acme, Kundendienst"
    assert mail.mailbox("Reply-To")[1] == "help@example.com"


def test_a_secret_deep_in_a_custom_mails_data_is_wiped_too(postfach, set_template):
    set_template("acme", "invite", "{{ users[0].login_url }}")
    postfach.send("mail.requested", {"users": [{"login_url": "s3cr3t"}]}, template="invite")
    assert postfach.run()[0].text.startswith("s3cr3t")
    assert "s3cr3t" not in postfach.dump()


def test_a_password_is_reset_by_a_link_that_is_as_secret_as_a_code(postfach, set_template):
    link = "https://app.example.net/reset?token=PRIVATE&a=b"
    set_template("acme", "password_reset_code", "<p>Ours: {{ code }}</p>")
    postfach.send("password.reset_issued", {"reset_url": link})
    postfach.send("password.reset_issued", {"reset_url": link, "code": "482913"})
    by_link, by_both = sorted(postfach.run(), key=lambda mail: mail.text.startswith("Ours"))
    assert link in by_link.text
    assert "code" not in by_link.text
    assert by_both.text[:12] == "Ours: 482913"
    assert "PRIVATE" not in postfach.dump()
    for data, error in [
        ({}, ("REQUIRED_FIELD_MISSING", "data.code")),
        ({"reset_url": "javascript:x"}, ("INVALID_FIELD", "data.reset_url")),
    ]:
        body = {"type": "password.reset_issued", "account": "u-1", "data": data}
        assert postfach.api("POST", "events", body).errors == [error]
