"""Templates on three levels, written by people whom we cannot trust."""

from unittest import mock

import pytest
from msgspec.structs import replace

from postfach.domain.tenancy.scope import Scope
from postfach.rendering.validation import mistakes
from postfach.store.tenancy import overrides
from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person

CODE = ("login.code_issued", {"code": "482913"})


def next_mail(postfach, kind="password.changed", data=None, **more):
    postfach.send(kind, data, **more)
    return postfach.run()[-1]


def test_the_nearest_level_wins_and_the_mail_records_it(postfach, set_template):
    keys = [postfach.cli("api-keys", "create", site)["key"] for site in ("acme/www", "acme/shop", "other/www")]
    for scope in ("system", "acme", "acme/www"):
        set_template(scope, "password_changed", "<p>Changed</p>", scope)
    assert [next_mail(postfach, key=key).subject for key in keys] == ["acme/www", "acme", "system"]
    versions = postfach.cli("mails", "show", postfach.mails("acme/shop")[0]["id"])["versions"]
    assert versions == {"password_changed": "acme@1", "signature": "built-in", "layout": "built-in"}
    postfach.cli("templates", "reset", "acme/www", "password_changed")
    assert next_mail(postfach).subject == "acme"
    levels = {one["name"]: one["level"] for one in postfach.cli("templates", "list", "acme/www")}
    assert levels["password_changed"] == "acme"
    assert levels["layout"] == "built-in"


def test_layout_and_signature_are_overridden_alike_and_css_is_inlined(postfach, set_template):
    set_template("acme", "layout", "<style>p { color: {{ site.color }} }</style><main>{{ content }}</main><i>Foot</i>")
    set_template("acme/www", "signature", "<p>Yours, {{ tenant.name }}</p>")
    mail = next_mail(postfach)
    assert '<p style="color: #1f4e8c;">Yours, Acme GmbH</p></main>' in mail.html
    assert mail.language == "en"
    assert mail.text.endswith("Yours, Acme GmbH\nFoot\n")


def test_the_text_part_derives_from_the_html_unless_one_is_given(postfach, set_template):
    html = '<h1>Title</h1><ul><li>One &amp; two</li></ul><p><a href="https://example.com/a?b=1&amp;c">Go</a></p>'
    set_template("acme", "password_changed", html)
    assert next_mail(postfach).text.startswith("Title\n\n- One & two\n\nGo: https://example.com/a?b=1&c\n")
    set_template("acme", "password_changed", html, text="Plain {{ site.name }}")
    assert next_mail(postfach).text.startswith("Plain Acme\n")


def test_every_save_is_a_version_that_can_be_restored(postfach, set_template):
    set_template("acme", "password_changed", "<p>Body</p>", "First")
    postfach.cli("templates", "set", "acme", "password_changed", "--subject", "Second")
    postfach.cli("templates", "reset", "acme", "password_changed")
    postfach.cli("templates", "restore", "acme", "password_changed", 1)
    history = postfach.cli("templates", "history", "acme", "password_changed")
    assert [(one["number"], one["subject"], one["html"]) for one in history] == [
        (number, subject, "<p>Body</p>") for number, subject in [(3, "First"), (2, "Second"), (1, "First")]
    ]
    assert next_mail(postfach).subject == "First"


LETTERS = '"' + "x" * 200 + '"'
BROKEN = {
    "{% if code %}": "line 2: .* endif .* is missing",
    "{{ nmae }}": "line 2: There is no variable 'nmae'",
    "{% if false %}{{ site.nmae }}{% endif %}": "line 2: There is no variable 'site.nmae'",
    "{{ code.length }}": "line 2: There is no variable '….length'",
    '{% if false %}{{ t("nowhere") }}{% endif %}': "line 2: There is no translation with the key 'nowhere'",
    '{{ t("welcome.button" ~ "s") }}': "line 2: There is no translation",
    '{{ t("error.type_numeric") }}': "line 2: The translation needs a value for {field}",
    "{{ code.__class__ }}": "'__class__' is not allowed",
    "{{ code['__cl' ~ 'ass__'] }}": "There is no variable",
    "{{ t.func }}": "is not allowed",
    "{{ t }}": "is not allowed",
    "{{ self }}": "'self' is not allowed",
    "{{ lipsum(9) }}": "is not allowed",
    "{{ code.format(1) }}": "is not allowed",
    "{{ code | attr('x') }}": "no filter",
    "{{ code | safe }}": "no filter",
    "{{ code | center(999999999) }}": "no filter",
    "{% include 'layout' %}": "is not allowed",
    "{% macro a() %}{% endmacro %}": "is not allowed",
    "{{ 9 ** (9 ** 9) }}": r"\*\* is not allowed",
    "{{ 'x' * 999999999 }}": "is not allowed",
    "{{ code * 999999999 }}": "needs numbers",
    "{{ '1e999999999' | number }}": "It fails",
    "{% set a = 99999999999 * 99999999999 %}{{ a * a }}": "needs numbers",
    f"{{% for a in {LETTERS} %}}" * 3 + "{% endfor %}" * 3: "more than a mail may",
    "{% set a = code ~ code %}" + "{% set a = a ~ a %}" * 60: "more than a mail may",
    f"{{{{ {LETTERS}" + f" | replace('x', {LETTERS})" * 9 + " }}": "more than a mail may",
    "{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}": "nested too deeply",
    "x" * 150_000: "longer than 150,000",
    f"{{% set a = {LETTERS} | replace('x', {LETTERS}) %}}" + "{{ 'y' in a }}" * 300: "more than a mail may",
    r"{{ '\ud83d' }}": "It fails: UnicodeEncodeError",
    "{{ 1 / 0 }}": "line 2: It fails: ZeroDivisionError",
}


def test_a_broken_or_costly_template_is_refused_with_line_and_cause_and_the_old_one_stays(postfach, set_template):
    set_template("acme", "two_factor_code", "<p>{{ code }}</p>", "The old one")
    for source, cause in BROKEN.items():
        with pytest.raises(Refused, match=cause):
            set_template("acme", "two_factor_code", f"{{{{ code }}}}\n{source}")
    assert next_mail(postfach, *CODE).subject == "The old one"


@pytest.mark.parametrize(
    ("name", "parts", "cause"),
    [
        ("two_factor_code", {"html": "<p>None</p>"}, "html: It must always show {{ code }}"),
        ("two_factor_code", {"html": "{% if ip %}{{ code }}{% endif %}"}, "must always show"),
        ("two_factor_code", {"html": "Hi <!-- {{ code }} -->"}, "must always show"),
        ("password_reset_code", {"html": "{{ code }}", "text": "None"}, "text: It must always show"),
        ("layout", {"html": "<p>None</p>"}, "must always show {{ content }}"),
        ("signature", {"html": "{{ code }}"}, "no variable 'code'"),
        ("contact_confirmation", {"html": "{{ fields }}"}, "no variable 'fields'"),
        (
            "contact_notification",
            {"html": "{% for field in fields %}{{ field.nmae }}{% endfor %}"},
            "no variable '….nmae'",
        ),
        ("welcome", {"html": " "}, "html: It must not be empty"),
        ("custom", {"html": "x", "subject": ""}, "subject: It must not be empty"),
        ("no name", {"html": "x"}, "not a template's name"),
    ],
)
def test_a_template_must_fit_its_mail(set_template, name, parts, cause):
    with pytest.raises(Refused, match=cause):
        set_template("acme", name, **parts)


def test_every_built_in_template_can_be_saved_and_previewed_as_it_is(postfach, set_template):
    for name in (one["name"] for one in postfach.cli("templates", "list")):
        shown = postfach.cli("templates", "show", "system", name)
        set_template("system", name, shown["html"], shown["subject"], shown["text"])
        preview = postfach.cli("templates", "preview", "acme/www", name, "--locale", "de_DE")
        assert preview["language"] == "de-DE"
        assert preview["fallbacks"] == []
        assert "Acme" in preview["text"]


def test_an_override_that_fails_when_sending_gives_way_to_the_next_level_and_alerts(postfach, set_template):
    postfach.cli("translations", "set", "acme", "en", "extra", "Extra")
    set_template("acme", "two_factor_code", "{{ code }}", "The tenant's")
    set_template("acme/www", "two_factor_code", '{{ code }}\n{{ t("extra") }}', "The site's")
    # As 0.1.0 allowed it.
    overrides.save(replace(overrides.get(Scope("acme")), translations={}))
    assert next_mail(postfach, *CODE).subject == "The tenant's"
    mail = postfach.cli("mails", "show", postfach.mails()[0]["id"])
    assert mail["fallbacks"] == ["two_factor_code of acme/www@1: html, line 2: unknown key"]
    assert "A template failed" in postfach.alerts[0]


def test_a_fallback_says_what_kind_of_failure_caused_it(postfach, set_template):
    set_template("acme", "password_changed", '{% if name == "Ada" %}{{ name | number }}{% endif %}Hello')
    postfach.send("password.changed", {"name": "Ada"})
    postfach.run()
    (fallback,) = postfach.cli("mails", "show", postfach.mails()[0]["id"])["fallbacks"]
    assert "line 1: It fails: number and currency need a number" in fallback
    assert "Ada" not in fallback


def test_a_loop_that_only_real_data_makes_costly_is_cut_off_when_sending(postfach, set_template):
    set_template("acme", "contact_notification", "{% for a in fields %}" * 3 + "x" + "{% endfor %}" * 3)
    postfach.submit({f"field{n}": "value" for n in range(400)})
    assert postfach.run()[0].text.count("value") == 400


def test_a_custom_template_that_is_gone_by_sending_time_fails_visibly(postfach, set_template):
    set_template("acme", "offer", "<p>{{ item }}</p>")
    postfach.send("mail.requested", {"item": "Tea"}, template="offer")
    postfach.cli("templates", "reset", "acme", "offer")
    postfach.run()
    assert postfach.mails()[0]["reason"] == "unrenderable"
    postfach.cli("templates", "restore", "acme", "offer", 1)
    postfach.cli("mails", "retry", postfach.mails()[0]["id"])
    assert postfach.wait()[0].text.startswith("Tea")


@pytest.mark.slow
@pytest.mark.parametrize(
    "html",
    [
        "<style>" + ":is(" * 9 + "x" + " *)" * 9 + " * { color: red }</style>" + "<div>" * 60,
        f'<p><b title="{{{{ {LETTERS} | replace("x", {LETTERS}) }}}}"></p>' + "<p>x</p>" * 2500,
        "{% for a in " + LETTERS + " %}" + "<a " * 300 + "{% endfor %}",
    ],
    ids=["nested selectors", "an unclosed element", "tags that never end"],
)
def test_html_that_would_tie_up_a_parser_is_sent_as_it_is(postfach, set_template, html):
    with mock.patch.object(mistakes, "check"):
        set_template("acme", "two_factor_code", "<p>{{ code }}</p>" + html)
    mail = next_mail(postfach, *CODE)
    assert mail.subject == "Subject"
    assert mail.text[:6] == "482913"
    assert "<p>482913</p>" in mail.html


def test_a_version_that_was_missing_once_is_used_when_it_is_there(postfach, set_template):
    set_template("acme", "password_changed", "<p>Ours</p>")
    (version,) = [item for item in postfach.items() if item["sk"]["S"].startswith("version#")]
    table = postfach.resources.dynamodb
    table.delete_item(TableName=postfach.name, Key={name: version[name] for name in ("pk", "sk")})
    postfach.send("password.changed")
    postfach.run()
    table.put_item(TableName=postfach.name, Item=version)
    postfach.send("password.changed")
    assert [mail.text.startswith("Ours") for mail in postfach.run()] == [False, True]


def test_an_editor_sees_that_their_template_fell_back_until_they_change_it(postfach, set_template):
    set_template("acme", "password_changed", "{% if name == 'Ada' %}{{ 1 / 0 }}{% endif %}<p>Ours</p>")
    editor = Person.invited(postfach, "designer", "acme/www")
    for name, fails in (("Grace", False), ("Ada", True)):
        next_mail(postfach, "password.changed", {"name": name})
        assert ("Did not work" in editor.get("/admin/templates").text) == fails
    set_template("acme", "password_changed", "<p>Fixed</p>")
    assert "Did not work" not in editor.get("/admin/templates").text
