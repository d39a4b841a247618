"""Finding a submission by its words."""

import unicodedata

import pytest

from tests.harness.data.messages import MULTIPART, multipart
from tests.harness.stack.doors import Refused


def found(postfach, text):
    return postfach.cli("submissions", "list", "acme", "--search", text)


@pytest.mark.parametrize(
    "spellings",
    [
        ["Obermüller", "OBERMUELLER", "obermuller", unicodedata.normalize("NFD", "Obermüller")],
        ["Hauptstraße", "HAUPTSTRASSE", "hauptstraẞe"],
        ["Søren Wałęsa", "walesa soeren", "Sören, Walesa"],
        ["O’Neill", "o'neill"],
        ["030 1234567", "(030) 123 45-67", "0301234567", "030/12.34.567", "+49 (0) 30 1234567", "+49301234567"],
        ["Joe", "JOE"],
    ],
)
def test_each_spelling_finds_the_others(postfach, spellings):
    postfach.submit({"message": "Some job, 030 7654321"})
    stored = {postfach.submit({"note": f"Call {text}."}) for text in spellings}
    for text in spellings:
        assert {row["id"] for row in found(postfach, text)} == stored, text


def test_every_word_must_occur_in_a_value_or_a_file_name_and_the_match_is_shown(postfach):
    postfach.configure(uploads=True)
    fields = [
        ("name", "Michael Bauer"),
        ("message", "ß" * 100 + " Fünf Wintergartendächer (a+b)"),
        ("tel", "+49 30 1234567"),
    ]
    wanted = postfach.submit(multipart(fields, [("cv", "Grundriss.pdf", b"")]), content_type=MULTIPART)
    postfach.submit({"name": "Michael Bauer"}, "other")
    for text in ("el er", "grundriss BAUER", '"gartendaecher"', "(a+b)", "0301234567"):
        assert [row["id"] for row in found(postfach, text)] == [wanted], text
    assert [found(postfach, text) for text in ("michael schmidt", "message", "m.chael")] == [[], [], []]
    assert found(postfach, "dach")[0]["excerpt"] == "…" + "ß" * 22 + " Fünf Wintergartendächer (a+b)"
    with pytest.raises(Refused, match="200 characters"):
        found(postfach, "x" * 201)


def test_without_a_search_the_command_lines_excerpt_is_the_longest_value(postfach):
    postfach.submit({"order": "A-1234567", "size": "M"})
    assert postfach.cli("submissions", "list", "acme")[0]["excerpt"] == "A-1234567"
