"""The text part that is derived from a mail's HTML."""

import pytest

from tests.harness.data.example import SHOP

SITE = '<a href="https://www.example.com/">{}</a>'


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            "<table><tr><th>Plan</th><th>Seats</th></tr>"
            "<tr>\n<td> Team </td>\n<td>5</td><td>&nbsp;</td><td>100 €</td></table>",
            "Plan | Seats\nTeam | 5 | 100 €",
        ),
        ("<table><tr><td>•</td><td>Total:</td><td><b>5</b> €</td></tr></table>", "• Total: 5 €"),
        ("<table><tr><td><p>Left</p></td><td><p>Right</p></td></tr></table>", "Left\n\nRight"),
        ("<ol><li>One</li><li><p>Two</p></li></ol><ul><li>Dot</li></ul>", "1. One\n2. Two\n\n- Dot"),
        ('<ol start="3"><li>A<ul><li>x</li></ul></li><li>B</li></ol>', "3. A\n\n- x\n\n4. B"),
        (f"<p>See {SITE.format('www.example.com')}.</p>", "See www.example.com."),
        (f"<p>See {SITE.format('our shop')}, today.</p>", "See our shop (https://www.example.com/), today."),
        (f"<p>{SITE.format('Shop')}918273</p>", "Shop (https://www.example.com/) 918273"),
        (f"<p>{SITE.format('Shop')} </p><p>Bye</p>", "Shop: https://www.example.com/\n\nBye"),
        ('<a href="https://www.example.com/"><div>Shop</div></a>', "Shop: https://www.example.com/"),
        ('<p><a href="tel:+4930123">030 123</a></p>', "030 123"),
        ('<p><a href="tel:+4930123">Call us</a></p>', "Call us: +4930123"),
        ('<p>Write to <a href="mailto:a@example.com?subject=Hi">a@example.com</a>.</p>', "Write to a@example.com."),
    ],
)
def test_tables_lists_and_links_read_as_they_look(postfach, html, text):
    postfach.configure(SHOP)
    postfach.compose(html=html)
    assert postfach.run()[0].text.rstrip("\n") == text
