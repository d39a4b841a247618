"""A slip is refused where it is made, with its line and a cause."""

from unittest import mock

import pytest

from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person

REFUSED = {
    '<a href="{{ login_url }}>Go</a>': "quotation mark is missing in href=",
    '<a href={{ login_url }}">Go</a>': "quotation mark is missing in href=",
    '<a href="{{ login_url }} class="button">Go</a>': "quotation mark is missing in href=",
    "<img alt='A logo>": "quotation mark is missing in alt=",
    "<a href=„https://www.example.com“>Go</a>": "quotation mark is missing in href=",
    "<!-- <p>Old</p>": "--> is missing",
    "<!--[if mso]><table><p>Hello</p><!--[if mso]></table><![endif]-->": "--> is missing",
    "<style>p { top: 0 }": "</style> is missing",
    '<a href="{{ login_url }}"Go</a>': "> is missing",
    '<p class="a"<b>Go</b></p>': "> is missing",
    "<p>Go</p<p>On</p>": "> is missing",
    '<a href="{{ login_url }}">Go': "</a> is missing",
    '<a href="/a">Go <a href="/b">On</a>': "</a> is missing",
    '{% if name %}A{% elif name %}<a href="/a">B{% else %}C{% endif %}': "</a> is missing",
    "<table><tr><td><table><tr><td>Go</table>": "</table> is missing",
    "<title>Go": "</title> is missing",
    "<p><strong>Go</p>": "</strong> is missing",
    "<p>Hello ⟦Name⟧</p>": "⟦Name⟧ would be sent",
    '<img alt="⟦Website⟧">': "⟦Website⟧ would be sent",
    "<p>Hello {name}</p>": "{name} would be sent",
    '<a href="{ login_url }">Go</a>': "{ login_url } would be sent",
    "<p>{{ site }}</p>": "{{ site }} holds several",
    '<p>{{ name or "By " ~ tenant | upper }}</p>': "{{ tenant }} holds several",
    '<p>{{ t("welcome.title) }}</p>': 'quotation mark is missing in {{ t\\("welcome.title\\) }}$',
    '<p>{{ t(welcome.title") }}</p>': "quotation mark is missing",
    "<p>{{ t(“welcome.title”) }}</p>": "quotation mark is missing",
    '<p>{{ t("welcome.title" }}</p>': r"\) is missing",
    "<p>{{ name }</p>": "}} is missing",
    "<p>{{ name </p><p>It's": "}} is missing",
    "{% if name %}": "{% endif %} is missing",
    "{% endfor %}": "{% endfor %} is unknown, or closes",
    "{% fi name %}": "{% fi %} is unknown",
    "{# A note": "#} is missing",
    "<p>{{ name name }}</p>": "The syntax is wrong: <p>{{ name name }}</p>",
}
FINE = """<!--[if !mso]><!--><p title="a < b > c" data-x=1 hidden>{{ "{name}" }} {{ site.name }}</p><!--<![endif]-->
<!--[if !mso]><!-- --><style>p{color:red}a{b}</style><!-- {note} -->
<a {% if name %}href="/a?b="{% else %}href='/b'{% endif %}
>1 < 2 {3}</a><br/><a href={{ login_url }}>{% raw %}{name}{% endraw %}</a>
{% if name %}<a href="/a">{% else %}<a href="/b">{% endif %}Go</a><a name="top"/><div><ul><li>One<li>Two</ul></span>
<!--[if mso]><table><tr><td><v:rect fill="t"><![endif]--><o:p></o:p><img src=/a?b=c width="1"height="1" alt="" alt="">
<!--[if mso]></td></tr></table><![endif]--><style>/* <a href='x'> a<b */</style>"""


def test_a_slip_is_blamed_on_its_own_line(set_template):
    later = '<p class="a">{{ t("welcome.text") }}</p>\n<!-- End -->{% if name %}!{% endif %}'
    for slip, cause in REFUSED.items():
        with pytest.raises(Refused, match=f"html, line 2: .*{cause.removesuffix('$')}"):
            set_template("acme", "welcome", f"<p>One</p>\n{slip}\n{later}")
    with pytest.raises(Refused, match=r"subject, line 1: \{name\}"):
        set_template("acme", "welcome", "<p>One</p>", subject="Hello {name}")
    assert set_template("acme", "welcome", FINE)["number"] == 1


def test_the_cause_is_in_the_editors_language(postfach):
    page = Person.invited(postfach, "designer", language="de").post(
        "/admin/templates/welcome/preview", subject="S", html='{{ t("a) }}\n{{ t("b") }}'
    )
    assert "Zeile 1" in page.text
    assert "Anführungszeichen" in page.text


def test_a_stored_slip_keeps_rendering_and_blocks_no_other_change(postfach, set_template):
    with mock.patch("postfach.rendering.validation.mistakes.check"):
        set_template("acme", "password_changed", "<p>Hello {name}</p>")
    postfach.cli("templates", "set", "acme", "password_changed", "--subject", "New")
    postfach.send("password.changed")
    assert [(mail.subject, mail.text[:12]) for mail in postfach.run()] == [("New", "Hello {name}")]


@pytest.mark.parametrize("text", ["At {site.name}", "Hello {name", "Hello name}", "Hello { name }", "Hello {näme}x {"])
def test_a_broken_placeholder_is_refused(postfach, text):
    with pytest.raises(Refused, match=r"would be sent as it is|no placeholder"):
        postfach.cli("translations", "set", "acme", "de", "welcome.text", text)


def test_a_version_with_a_slip_can_still_be_restored(postfach, set_template):
    with mock.patch("postfach.rendering.validation.mistakes.check"):
        set_template("acme", "password_changed", "<table><tr><td>Hello")
    set_template("acme", "password_changed", "<p>Other</p>")
    postfach.cli("templates", "restore", "acme", "password_changed", 1)
    postfach.send("password.changed")
    assert postfach.run()[0].text.startswith("Hello")
