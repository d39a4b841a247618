"""The catalogue words every refusal that the source raises, in both languages, and no other."""

import ast
from string import Formatter

from postfach.domain import refusals
from postfach.rendering.problems import Cause
from tests.harness.stack.template import ROOT
from tests.harness.users.admin import Person, words

SOURCES = [ast.parse(file.read_text()) for folder in ("layers", "functions") for file in (ROOT / folder).rglob("*.py")]
KINDS = {"Invalid", "NotFound", "Forbidden", "Outdated"}


def strings(tree):
    return {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_each_refusal_has_the_values_that_its_words_need():
    calls = [node for tree in SOURCES for node in ast.walk(tree) if isinstance(node, ast.Call)]
    for call in (call for call in calls if getattr(call.func, "id", "") in KINDS):
        for key in strings(call.args[0]):
            texts, given = refusals.catalogue()[key], {keyword.arg for keyword in call.keywords}
            assert placeholders(texts["en"]) == placeholders(texts["de"]), key
            assert placeholders(texts["en"]) <= given, key


def test_each_entry_is_in_both_languages_and_in_use():
    named = set().union(*map(strings, SOURCES), (f"template.{cause}" for cause in Cause))
    for key, texts in refusals.catalogue().items():
        assert {"en", "de"} <= texts.keys() <= {"en", "de", "cli"}, key
        assert key.removesuffix("_agency") in named or key.startswith("value."), key


def test_a_german_admin_reads_in_german_that_a_closed_form_takes_no_test(postfach):
    postfach.configure(active=False)
    answer = Person.invited(postfach, language="de").post("/admin/forms/test", form="contact")
    assert answer.status == 422
    assert "Dieses Formular ist geschlossen" in words(answer)
