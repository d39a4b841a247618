"""The workbook and the CSV: their rows, columns and names."""

import csv
import io
from datetime import datetime

import openpyxl
import pytest

from tests.harness.users.admin import Person


def rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_made_up_names_share_one_column_and_crowd_no_real_field_out(postfach):
    for text in ("first", "second"):
        postfach.submit({"message": text, "_other": "typed"})
    for number in range(6):
        postfach.clock.sleep(1)
        postfach.submit({f"made-up-{number}-{n}": "=x" for n in range(450)} | ({"_gotcha": "x"} if number else {}))
    exported = postfach.printed("submissions", "export", "acme")
    *_, unnoticed, _, first = rows(exported)
    assert len(first) == 107
    assert first["_other (field)"] == "typed"
    assert first["_other"] == ""
    assert first["message"] in ("first", "second")
    assert unnoticed["made-up-0-0"] == "'=x"
    assert "\nmade-up-0-449: =x" in unnoticed["_other"]

    admin, text, piece = Person.invited(postfach), "", {"progress": "{}"}
    while piece["progress"]:
        piece = admin.post("/admin/export/piece", tab="everything", progress=piece["progress"]).json
        text += piece["text"]
    assert text == exported


def test_an_export_is_named_after_what_it_holds(postfach):
    admin = Person.invited(postfach, language="de")
    names = [
        admin.post(f"/admin/export{query}").headers["Content-Disposition"]
        for query in ("", "?form=contact&since=2041-01-01&until=2041-01-31")
    ]
    assert [name.partition("''")[2] for name in names] == [
        "Anfragen_acme_ohne-Spam_2041-03-06.csv",
        "Anfragen_acme_www_contact_ohne-Spam_2041-01-01_2041-01-31.csv",
    ]


def cells(content):
    """Each row of a workbook, as another library reads it."""
    header, *found = openpyxl.load_workbook(io.BytesIO(content)).active.iter_rows()
    return [{name.value or cell.column: cell for name, cell in zip(header, row, strict=True)} for row in found]


@pytest.mark.parametrize(
    "typed", ["01067", "12345678901234567890", "=1+1", "{=1+1}", "<r><t>x</t>&</r>", "https://example.org", "a\nb 😀 "]
)
def test_a_workbook_has_each_value_as_text_and_the_time_as_a_date(postfach, tmp_path, typed):
    postfach.submit({typed: typed})
    postfach.cli("submissions", "export", "acme", "--xlsx", tmp_path / "out.xlsx")
    (row,) = cells((tmp_path / "out.xlsx").read_bytes())
    assert row[typed].value == typed
    assert row[typed].data_type == "s"
    assert row["_created_at"].value == datetime.fromisoformat("2041-03-06T10:00")


def test_a_text_beyond_excels_limit_goes_on_in_further_cells(postfach):
    postfach.submit({"message": (text := "".join(f"{number} " for number in range(9000)) + "end")})
    (row,) = cells(Person.invited(postfach).post("/admin/export/workbook").body)
    assert "".join(cell.value.removeprefix("message …") for cell in list(row.values())[6:]) == text


@pytest.mark.parametrize(
    ("tab", "states", "name"),
    [
        ("all", {"open", "done"}, "without-spam"),
        ("", {"open"}, "open"),
        ("everything", {"open", "done", "spam"}, "with-spam"),
    ],
)
def test_the_person_chooses_what_is_exported_and_the_file_says_it(postfach, tab, states, name):
    postfach.submit()
    postfach.submit({"_gotcha": "x"})
    postfach.cli("submissions", "done", postfach.submit())
    form = Person.invited(postfach, "inbox").open("/admin/export/workbook", on="/admin/inbox")
    answer = form.person.post(form.path, tab=tab)
    assert {row["_state"].value for row in cells(answer.body)} == states
    assert answer.headers["Content-Disposition"].endswith(f"_acme_{name}_2041-03-06.xlsx")


def test_a_workbook_that_no_answer_can_hold_is_refused_with_a_way_out(postfach, monkeypatch):
    monkeypatch.setattr("functions.admin.pages.export._MAX_WORKBOOK_BYTES", 1000)
    assert "Choose a shorter period" in Person.invited(postfach).post("/admin/export/workbook").text
