"""The largest and the most awkward mail that an application can send."""

import pytest

from tests.harness.example import SHOP


@pytest.fixture(autouse=True)
def shop(postfach):
    postfach.configure(SHOP)


@pytest.mark.slow
def test_deeply_nested_hidden_html_stays_out_of_the_text(postfach):
    depth = 90_000
    postfach.compose(html=f"<div hidden>{'<div>' * depth}Preview{'</div>' * depth}Still hidden</div>Hello")
    assert postfach.run()[0].text == "Hello"
