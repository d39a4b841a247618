"""Before the role `designer`, any editor could save HTML. The upgrade gives such a template no new way to leak."""

import json

import pytest

from postfach.store.tenancy import overrides
from tests.harness.data.example import ORIGIN
from tests.harness.stack.doors import Refused
from tests.harness.users.admin import Person, field, words
from tests.store.old_tables import store, stored

FONTS = "https://fonts.example.net"
LAYOUT = (
    f'<!doctype html><link rel="stylesheet" href="{FONTS}/a"><li<link href="{FONTS}">nk href="x"><svg></svg><style>'
    f"@import url({ORIGIN}/own.css); @import url({FONTS}/css?a;b); @font-face {{ src: url({FONTS}/4) }}</style>"
    "Ours {{ content }}"
)


@pytest.fixture
def saved_by(postfach, set_template):
    """Stores the layout as 0.3.0 did."""

    def save(author, html=LAYOUT):
        set_template("acme", "layout", "{{ content }}")
        item, version = stored(postfach, "version#layout")
        del version["by_designer"]
        version["template"]["html"] = html
        store(postfach, item, version | {"author": author}, version=2)
        overrides._version.cache_clear()

    return save


def code_mail(postfach):
    postfach.send("login.code_issued", {"code": "482913"})
    return postfach.run()[-1]


def findings(postfach):
    with pytest.raises(Refused) as refusal:
        postfach.cli("doctor")
    return [(one["level"], one["text"]) for one in json.loads(refusal.value.args[1]) if one["check"] == "secrets"]


def test_an_editors_template_is_sent_without_remote_styles_and_only_in_an_applications_mail(postfach, saved_by):
    saved_by(Person.invited(postfach).email)
    mail = code_mail(postfach)
    assert "Ours" in mail.text
    assert FONTS not in mail.html
    assert "<link" not in mail.html
    assert "own.css" in mail.html
    postfach.submit()
    assert FONTS in postfach.run()[-1].html


@pytest.mark.parametrize("author", ["command line", "admin-system@example.com"])
def test_the_agencys_template_keeps_its_fonts(postfach, saved_by, author):
    Person.invited(postfach, scope="system")
    saved_by(author)
    assert FONTS in code_mail(postfach).html


def test_it_is_listed_until_a_designer_saves_it_again(postfach, saved_by):
    saved_by("gone@example.com", f'<link rel="stylesheet" href="{FONTS}/a"><svg></svg>{{{{ content }}}}')
    ((level, text),) = findings(postfach)
    assert level == "warning"
    assert text.startswith("layout of acme was saved by gone@example.com")
    designer = Person.invited(postfach, "designer")
    assert "Read it, and save it again" in words(designer.get("/admin/templates/layout/html"))
    designer.open("/admin/templates/layout", on="/admin/templates/layout/html").save()
    assert FONTS in code_mail(postfach).html
    assert [level for level, _ in findings(postfach)] == ["ok"]


def test_an_editor_who_restores_its_words_does_not_make_it_trusted(postfach, saved_by):
    saved_by("gone@example.com", LAYOUT + '{{ t("common.imprint") }}')
    postfach.cli("translations", "set", "acme", "en", "common.imprint", "About")
    editor = Person.invited(postfach, "editor")
    page = editor.get("/admin/templates/layout/history").text
    answer = editor.post("/admin/templates/layout/restore", step=field(page, "step"), based_on=field(page, "based_on"))
    assert answer.status == 303
    assert FONTS not in code_mail(postfach).html
