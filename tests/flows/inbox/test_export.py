"""The CSV's columns and its name."""

import csv
import io

from tests.harness.admin import Person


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
    assert len(first) == 106
    assert first["_other (field)"] == "typed"
    assert first["_other"] == ""
    assert first["message"] in ("first", "second")
    assert unnoticed["made-up-0-0"] == "'=x"
    assert "\nmade-up-0-449: =x" in unnoticed["_other"]

    admin, text, piece = Person.invited(postfach), "", {"progress": "{}"}
    while piece["progress"]:
        piece = admin.post("/admin/export/piece?show=everything", progress=piece["progress"]).json
        text += piece["text"]
    assert text == exported


def test_an_export_is_named_after_what_it_holds(postfach):
    admin = Person.invited(postfach, language="de")
    names = [
        admin.post(f"/admin/export{query}").headers["Content-Disposition"]
        for query in ("", "?form=contact&since=2041-01-01&until=2041-01-31")
    ]
    assert [name.partition("''")[2] for name in names] == [
        "Nachrichten_acme_2041-03-06.csv",
        "Nachrichten_acme_www_contact_2041-01-01_2041-01-31.csv",
    ]
