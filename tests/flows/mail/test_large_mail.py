"""The largest and the most awkward mail that an application can send."""

import pytest

from tests.harness.data.example import COMPOSED, SHOP


@pytest.fixture(autouse=True)
def shop(postfach):
    postfach.configure(SHOP)


@pytest.mark.slow
def test_deeply_nested_hidden_html_stays_out_of_the_text(postfach):
    depth = 80_000
    postfach.compose(html=f"<div hidden>{'<div>' * depth}Preview{'</div>' * depth}Still hidden</div>Hello")
    assert postfach.run()[0].text == "Hello"


@pytest.mark.parametrize(
    "html", [f"<p {'a ' * 300_000}>Hello", f"&#{'1' * 5000};"], ids=["countless attributes", "endless entity"]
)
def test_html_from_which_no_text_can_be_derived_goes_out_alone(postfach, html):
    postfach.compose(html=html)
    (mail,) = postfach.run()
    assert mail.message.get_content_type() == "text/html"
    assert mail.html == html


@pytest.mark.parametrize("line", ["山川", "Привет", "==", "Viele Grüße aus der Stadt am Rhein, und bis bald"])
def test_encoding_adds_less_than_half_to_a_text_in_any_script(postfach, line):
    text = f"{line * 20}\n" * 200
    postfach.compose(html=None, text=text)
    (mail,) = postfach.run()
    assert mail.text == text
    assert len(mail.raw) < 1.5 * len(text.encode())


@pytest.mark.slow
def test_a_derived_text_is_left_out_where_it_would_make_the_mail_too_large(postfach):
    html = "x" * 4_100_000
    postfach.compose(html=html)
    (mail,) = postfach.run()
    assert mail.message.get_content_type() == "text/html"
    assert mail.html == html


@pytest.mark.slow
def test_a_template_that_makes_the_mail_too_large_is_refused(postfach, set_template):
    set_template("acme", "echo", "<p>{{ words }}{{ words }}</p>")
    template = {"id": "echo", "variables": {"words": "山" * 700_000}}
    answer = postfach.emails(COMPOSED | {"html": None, "template": template})
    assert answer.status == 422
    assert "8,000,000 bytes" in answer.json["message"]
