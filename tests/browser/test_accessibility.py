"""Every page of the admin under axe-core, filled with what a client in trouble would have."""

import re

import pytest

from functions.admin.routes import ROUTES
from tests.harness.browser.browsing import admin_of
from tests.harness.data.example import OWNER, SHOP, VISITOR
from tests.harness.users.admin import Person

PAGES = [
    "/clients",
    "/clients/new",
    "/overview",
    "/forms",
    "/settings",
    "/people",
    "/webhooks",
    "/webhooks/{webhook}",
    "/api-keys",
    "/domains",
    "/domains/{domain}",
    "/suppressions",
    "/audit",
    "/usage",
    "/inbox",
    "/inbox/{submission}",
    "/spam",
    "/blocks",
    "/mails",
    "/mails/{mail}",
    "/templates",
    "/templates/{template}",
    "/templates/{template}/html",
    "/templates/{template}/history",
    "/privacy",
]
# These redirect, or answer with a file or a mail.
NOT_PAGES = {"", "/switch", "/login", "/callback", "/language", "/static/*", "/inbox/*/files/*", "/mails/*/content"}
UNFOLD = "() => { for (const one of document.querySelectorAll('main details')) one.open = true }"


@pytest.fixture
def agency(postfach):
    # German has the longer words.
    return Person.invited(postfach, scope="system", language="de")


def test_the_list_of_pages_is_complete():
    served = {re.sub(r"<\w+>", "*", route.path) for route in ROUTES if route.method == "GET"}
    assert served - NOT_PAGES == {"/goodbye", *(re.sub(r"\{\w+\}", "*", path) for path in PAGES)}


def test_every_page_is_accessible_and_fits_a_phone(postfach, agency, hook, set_template, page, violations):
    postfach.configure(SHOP | {"routes": [{"field": "topic", "equals": "Jobs", "notify": ["jobs@example.com"]}]})
    receiver = hook("acme/www")
    receiver.answers = [500]
    submission = postfach.submit({"email": VISITOR, "message": "x" * 300})
    postfach.bounce(next(mail for mail in postfach.run() if mail.to == OWNER))
    postfach.submit({"message": "Casino", "_gotcha": "x"})
    for _ in range(3):
        postfach.post({"message": "From elsewhere"}, origin="https://new.example.com")
    postfach.compose(tags=[{"name": "kind", "value": "invoice"}])
    postfach.run()
    set_template("acme", "welcome", "Edited")
    postfach.cli("blocks", "add", "acme", "--word", "casino")
    postfach.cli("users", "invite", "reception@example.com", "--scope", "acme/www", "--role", "inbox")
    agency.post("/admin/domains", domain="shop.example.com")
    names = {"submission": submission, "webhook": receiver.id, "domain": "shop.example.com", "template": "welcome"}
    names["mail"] = postfach.mails()[0]["id"]
    found = {}
    with admin_of(agency) as url:
        for path in PAGES:
            answer = page.goto(address := f"{url}{path.format_map(names)}?scope=acme")
            assert answer.ok, path
            assert answer.url == address
            page.evaluate(UNFOLD)
            found[path] = violations()
    assert {path: faults for path, faults in found.items() if faults} == {}


def test_errors_a_secret_and_a_person_s_data_are_accessible_and_fit_a_phone(postfach, agency, page, violations):
    postfach.submit()
    postfach.run()
    with admin_of(agency) as url:
        for path, typed in [
            ("/settings", {"notify": "nobody"}),
            ("/api-keys", {"label": "Shop"}),
            ("/privacy", {"email": VISITOR}),
        ]:
            page.goto(f"{url}{path}?scope=acme")
            for name, text in typed.items():
                page.fill(f"main [name={name}]", text)
            with page.expect_event("load"):
                page.locator("main form button:not([type=button]):visible").last.click()
            assert violations() == [], path
