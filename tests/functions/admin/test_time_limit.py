"""Work on many things stops before its request must be answered, says so, and can go on."""

import pytest

from tests.bench.scale import store_submissions
from tests.harness.data.example import COMPOSED, SHOP, VISITOR
from tests.harness.users.admin import Person, words


@pytest.fixture
def agency(postfach):
    return Person.invited(postfach, scope="system")


def slow_down(postfach, operation):
    postfach.interceptors.append(lambda call, **_: postfach.clock.sleep(7 if call.operation == operation else 0))


def test_an_erasure_lists_what_is_left_and_goes_on_with_it(postfach, agency):
    postfach.configure(SHOP)
    postfach.emails([COMPOSED] * 60, "/batch")
    slow_down(postfach, "TransactWriteItems")
    page = words(agency.post("/admin/privacy/erase?scope=acme", email=VISITOR))
    assert "A part is erased" in page
    assert len(postfach.cli("privacy", "export", "acme", VISITOR)["events"]) == 10
    assert "A part is erased" not in words(agency.post("/admin/privacy/erase?scope=acme", email=VISITOR))
    assert VISITOR not in postfach.dump()


@pytest.mark.parametrize(
    ("path", "operation", "advice"),
    [("privacy/export", "PutItem", "has no limit"), ("export/workbook", "Query", "shorter period")],
)
def test_an_export_that_takes_too_long_names_another_way(postfach, agency, path, operation, advice):
    postfach.submit()
    slow_down(postfach, operation)
    assert advice in words(agency.post(f"/admin/{path}?scope=acme", email=VISITOR))


def test_an_action_on_a_selection_says_how_many_it_has_not_reached(postfach, agency):
    store_submissions(postfach, 3)
    chosen = [row["id"] for row in postfach.cli("submissions", "list", "acme")]
    slow_down(postfach, "TransactWriteItems")
    assert "not reached in time: 2." in agency.follow(
        agency.post("/admin/inbox?scope=acme", action="delete", id=chosen)
    )
    assert len(postfach.cli("submissions", "list", "acme")) == 2


def test_a_search_says_how_far_back_it_has_got(postfach, agency):
    store_submissions(postfach, 3)
    slow_down(postfach, "Query")
    assert "before=" in agency.get("/admin/inbox?scope=acme&show=all&q=nowhere").text
