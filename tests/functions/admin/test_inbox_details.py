"""What the inbox's list, tabs and export say is true of what the person has chosen."""

import re

import pytest

from tests.harness.data.example import VISITOR
from tests.harness.users.admin import Person, words

BOOKING = {"name": "Ada Lovelace", "email": VISITOR, "iban": "DE89 3704 0044 0532 0130 00", "street": "Am Alten Hafen"}


@pytest.mark.parametrize(
    ("more", "shown"),
    [
        ({"Nachricht": "Hi", "subject": "Rooms"}, "Hi"),
        ({"wishes": "We would like a quiet room.", "subject": "Rooms"}, "We would like a quiet room."),
        ({"room": "Double", "subject": "Easter"}, "Easter"),
        ({"room": "Double", "topic": "Booking"}, "Booking"),
        ({"room": "Double", "board": "Half board", "terms": "on", "arrival": "2041-04-01"}, "Double · Half board"),
        ({}, ""),
    ],
)
def test_the_list_previews_words_and_no_account_number(postfach, more, shown):
    postfach.configure(category_field="topic")
    postfach.submit(BOOKING | more)
    page = Person.invited(postfach, "inbox").get("/admin/inbox").text
    assert re.findall(r'class="excerpt">([^<]*)', page) == [shown]


def test_the_tabs_count_what_passes_the_filter(postfach):
    for trap in ("", "x"):
        postfach.submit({"email": "grace@example.org", "_gotcha": trap})
    postfach.clock.sleep(2 * 86400)
    for number, trap in enumerate(["", "", "x"]):
        postfach.submit({"email": VISITOR, "n": number, "_gotcha": trap})
    office = Person.invited(postfach, "inbox")
    assert "Open 3 Done All Spam 2" in words(office.get("/admin/inbox"))
    assert "Open 2 Done All Spam 1" in words(office.get("/admin/inbox?since=2041-03-08"))
    assert "Open 1 Done All Spam 1" in words(office.get("/admin/inbox?email=grace@example.org"))
    assert "Open Done All Spam 1" in words(office.get("/admin/inbox?q=grace&show=all"))


@pytest.mark.parametrize("tab", ["", "done", "all", "spam"])
def test_the_export_offers_the_tab_that_is_open(postfach, tab):
    form = Person.invited(postfach, "inbox").open("/admin/export/workbook", on=f"/admin/inbox?show={tab}")
    assert form.values["tab"] == tab
