"""U+0000 goes out in no text, and stays in a file."""

import pytest

from tests.harness.data.example import SHOP, VISITOR
from tests.harness.stack.doors import Refused

GIVEN, ARRIVING = "Viele Gr\0üße", "Viele Grüße"


@pytest.fixture(autouse=True)
def shop(postfach):
    postfach.configure(SHOP)


def test_it_is_dropped_from_a_composed_mail_but_not_from_its_file(postfach):
    file = {"filename": f"{GIVEN}.txt", "content": list(GIVEN.encode())}
    postfach.compose(to=f"{GIVEN} <{VISITOR}>", subject=GIVEN, html=f"<p>{GIVEN}</p>", text=GIVEN, attachments=[file])
    (mail,) = postfach.run()
    assert mail.mailbox("To") == (ARRIVING, VISITOR)
    assert mail.subject == ARRIVING
    assert mail.html == f"<p>{ARRIVING}</p>"
    assert mail.text == ARRIVING
    assert mail.files == [(f"{ARRIVING}.txt", GIVEN.encode())]


def test_it_does_not_hide_a_tag_from_the_derived_text(postfach):
    postfach.compose(html="<di\0v hidden>Preview</div>Hello")
    assert postfach.run()[0].text == "Hello"


def test_it_is_dropped_from_a_templates_variables(postfach, set_template):
    set_template("acme", "greeting", '<p title="{{ words }}">{{ words }}</p>', subject="{{ words }}")
    postfach.compose(html=None, subject=None, template={"id": "greeting", "variables": {"words": GIVEN}})
    (mail,) = postfach.run()
    assert mail.subject == ARRIVING
    assert mail.html.count(ARRIVING) == 2
    assert mail.text.startswith(ARRIVING)


def test_it_is_dropped_from_a_forms_mail(postfach):
    postfach.submit({"email": VISITOR, "name": GIVEN, "message": GIVEN})
    (mail,) = postfach.run()
    assert mail.mailbox("Reply-To") == (ARRIVING, VISITOR)
    assert ARRIVING in mail.text
    assert "\0" not in mail.subject + mail.html + mail.text


def test_it_does_not_hide_a_leak_from_the_check_of_a_template(postfach, set_template):
    html = "<html><p>Visit evil.\0example\0/{{ code }}</p></html>"
    with pytest.raises(Refused, match="outside the site's origins"):
        set_template("acme", "login_code", html)
